package general

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

// role is what a column holds.
type role uint8

const (
	setting role = iota // a param, unless its cells show otherwise
	ignored
	sizes
	measure
	benchmarkName
	component
	// hostNames names one or more of the hosts that a row was measured on.
	hostNames
	// These four make a long table, which has a row for each value.
	metricName
	values
	units
	direction
)

type column struct {
	role role
	// title is the header as written, and name the metric or param that it stands for.
	title, name string
	unit        unit
	// scale is the bytes in a unit of a size column.
	scale float64
}

func (c column) isMeasured() bool { return c.role == measure || c.role == values }

func columnOf(title string) column {
	label, unitText := splitHeader(title)
	c := column{title: title, name: lines.Slug(label), unit: unitOf(unitText)}
	words := strings.Split(c.name, "_")
	switch joined := strings.Join(words, ""); {
	case c.unit.name != "":
		if c.role = measure; joined == "value" {
			c.role = values
		}
	case isSize(joined):
		c.role, c.scale = sizes, bytesIn(unitText)
	case len(words) > 1 && isSize(strings.Join(words[:len(words)-1], "")) && bytesIn(words[len(words)-1]) > 0:
		c.role, c.scale = sizes, bytesIn(words[len(words)-1])
	default:
		c.role, c.name = roleOf(joined, words), paramName(joined, c.name)
	}
	return c
}

// splitHeader finds the unit in "Latency (us)", "latency [us]", "latency_us" and "latency in us".
func splitHeader(title string) (label, unit string) {
	title = strings.TrimLeft(title, "# ")
	if open := strings.LastIndexAny(title, "(["); open >= 0 {
		if inside, after, closed := strings.Cut(strings.ReplaceAll(title[open+1:], "]", ")"), ")"); closed {
			return title[:open] + after, inside
		}
	}
	for i := range min(len(title), 256) {
		if i > 0 && !strings.ContainsRune(" _-/,", rune(title[i-1])) {
			continue
		}
		tail := strings.TrimSpace(title[i:])
		if unitOf(tail).name != "" && (!strings.Contains(tail, " ") && !strings.Contains(tail, "_") || strings.Count(tail, "/") == 0) {
			// In "bw_mb_s" and "bw mb/s", the "s" is no time.
			if before := lines.Slug(title[:i]); unitOf(tail).better == sdk.Lower && (isRate(before) || strings.HasSuffix(before, "_per") || isAmbiguous(before[strings.LastIndex(before, "_")+1:])) {
				break
			}
			return strings.TrimSuffix(strings.TrimRight(title[:i], " _-/,"), " in"), tail
		}
	}
	return title, ""
}

func isSize(name string) bool {
	return slices.Contains([]string{"size", "bytes", "nbytes", "sizes", "messagesize", "msgsize", "msglen", "messagelength", "length", "payload", "payloadsize", "buffersize", "datasize"}, name)
}

func hasWord(name string, words ...string) bool {
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return slices.Contains(words, word) })
}

func isRate(name string) bool {
	return hasWord(name, "bandwidth", "bw", "busbw", "algbw", "throughput", "rate", "speed", "mbps", "gbps")
}

func isTime(name string) bool {
	return hasWord(name, "latency", "lat", "time", "duration", "elapsed", "runtime", "rtt")
}

func roleOf(joined string, words []string) role {
	switch joined {
	case "benchmark", "benchmarkname", "test", "testname", "name":
		return benchmarkName
	case "metric", "metricname":
		return metricName
	case "value", "result":
		return values
	case "unit", "units", "timeunit":
		return units
	case "better":
		return direction
	case "host", "hosts", "hostname", "hostnames", "nodelist", "nodename", "nodepair", "hostpair":
		return hostNames
	case "", "launch", "run", "runid", "trial", "repeat", "rep", "reps", "repetition", "repetitions", "iteration", "iterations", "iter", "iters",
		"sample", "samples", "count", "index", "id", "unnamed0", "job", "jobid", "date", "datetime", "timestamp", "commit",
		"note", "notes", "comment", "comments", "remark", "remarks", "description", "file", "line", "status", "parser", "headline":
		return ignored
	}
	switch name := strings.Join(words, "_"); {
	case slices.Contains([]string{"ucx", "ucc", "openmpi", "ompi", "mpich", "intelmpi", "libfabric", "nccl", "rccl"}, strings.TrimSuffix(joined, "version")):
		return component
	case isRate(name) || isTime(name):
		return measure
	}
	return setting
}

func paramName(joined, name string) string {
	if slices.Contains([]string{"np", "nranks", "nprocs", "procs", "processes", "ntasks"}, joined) {
		return "ranks"
	}
	return name
}

// nameFor names a metric whose column is only a unit, or only "value".
func nameFor(u unit) string {
	switch u.name {
	case "us":
		return "time"
	case "MB/s":
		return "bandwidth"
	}
	return "rate"
}

// betterFor is the direction of a metric, or "" if nothing shows it.
func betterFor(name string, u unit, stated string) sdk.Better {
	switch stated = strings.ToLower(stated); {
	case stated == "lower" || stated == "higher":
		return sdk.Better(stated)
	case u.better != "":
		return u.better
	case hasWord(name, "overlap", "efficiency") || isRate(name):
		return sdk.Higher
	case isTime(name):
		return sdk.Lower
	}
	return ""
}

// prominence orders metrics for the headline, whatever the order of their columns.
func prominence(name string, u unit) int {
	switch {
	case hasWord(name, "std", "stdev", "stddev", "sd", "err", "error"):
		return 0
	case hasWord(name, "min", "max", "peak", "p90", "p95", "p99", "cpu") || u.name == "%":
		return 1
	case u.name == "us":
		return 4
	case u.name == "MB/s":
		return 3
	}
	return 2
}
