package launch

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Name is the program's, or that of the module that Python runs.
func (c *Call) Name() string {
	if len(c.Args) > 1 && c.Args[0] == "-m" && strings.HasPrefix(path.Base(c.Program), "python") {
		return c.Args[1]
	}
	if c.Program == "" {
		return path.Base(c.Launcher)
	}
	return path.Base(c.Program)
}

// verbsTransport is rc for ibv_rc_pingpong, whose output does not say.
func (c *Call) verbsTransport() string {
	if words := strings.Split(c.Name(), "_"); len(words) == 3 && words[0] == "ibv" && words[2] == "pingpong" {
		return words[1]
	}
	return ""
}

func (c *Call) isPerftest() bool { return familyOfProgram(c.Name()) == "ib" }

// Benchmark is the name that a parser would give the program's tables, if it is certain.
func (c *Call) Benchmark() string {
	switch name := c.Name(); {
	case name == "mpi4py.bench" && len(c.Args) > 2:
		return "mpi4py_" + c.Args[2]
	case strings.Contains(name, "."):
	case strings.HasPrefix(name, "osu_"), c.isPerftest(), name == "ucx_perftest", name == "ucc_perftest", name == "fi_pingpong":
		return name
	case c.verbsTransport() != "":
		return "ibv_pingpong"
	case strings.HasSuffix(name, "_perf"):
		return "nccl_perf"
	case strings.HasPrefix(name, "IMB-") && len(c.Args) > 0 && c.Args[0] != "" && !strings.HasPrefix(c.Args[0], "-") && (len(c.Args) == 1 || strings.HasPrefix(c.Args[1], "-")):
		return "imb_" + strings.ToLower(c.Args[0])
	}
	return ""
}

// twoSided describes the options of a tool that is run as a server and a client.
type twoSided struct {
	// addressing options take a value that varies by job, and named ones a value that is a word.
	addressing, named []string
	// format is a switch that only changes how the figures are printed.
	format string
}

func (c *Call) twoSided() (twoSided, bool) {
	ports := []string{"-p", "--port"}
	switch {
	case c.verbsTransport() != "":
		return twoSided{addressing: ports, named: []string{"-d", "--ib-dev"}}, true
	case c.isPerftest():
		return twoSided{
			addressing: append(ports, "--source_ip", "--out_json_file"),
			named:      []string{"-d", "--ib-dev", "-c", "--connection", "-A", "--atomic_type", "--output", "--rate_units", "--rate_limit_type"},
		}, true
	case c.Name() == "ucx_perftest":
		return twoSided{addressing: ports, named: []string{"-t", "-d", "-x", "-D", "-m", "-b", "-M", "-A", "-E"}}, true
	case c.Name() == "fi_pingpong":
		return twoSided{addressing: []string{"-B", "-P", "-s"}, named: []string{"-p", "-e", "-d", "-f", "-m", "-S"}}, true
	case familyOfProgram(c.Name()) == "fi" && !c.isFirst:
		return twoSided{addressing: []string{"-B", "-P", "-s", "-C"}, named: []string{"-p", "-e", "-d", "-f", "-o", "-S", "-D", "-t", "-c", "-M"}, format: "-m"}, true
	}
	return twoSided{}, false
}

// tuning returns the arguments that shape the measurement. Peers, ports and
// folders differ from job to job, and would start a new series each time.
func (c *Call) tuning() (args, peers []string) {
	tool, paired := c.twoSided()
	rest := c.Args
	if c.Name() != path.Base(c.Program) && len(rest) > 1 {
		rest = rest[2:]
	}
	for i := 0; i < len(rest); i++ {
		word, previous := rest[i], ""
		if i > 0 {
			previous = rest[i-1]
		}
		name, _, joined := strings.Cut(word, "=")
		_, err := netip.ParseAddr(word)
		isValue := slices.Contains(tool.named, previous) || strings.HasPrefix(previous, "-") && strings.IndexAny(word, "0123456789") == 0
		switch {
		case slices.Contains(tool.addressing, name):
			if !joined {
				i++
			}
		case len(word) > 2 && slices.Contains(tool.addressing, word[:2]), word != "" && word == tool.format:
		case err == nil, paired && !isValue && !strings.HasPrefix(word, "-"):
			peers = append(peers, word)
		case i == 1 && !c.isFirst && IsShellScript(c.Line()):
			script := strings.Fields(word)
			for j := range script {
				script[j] = withoutFolder(script[j])
			}
			args = append(args, strings.Join(script, " "))
		default:
			args = append(args, withoutFolder(word))
		}
	}
	return args, peers
}

// withoutFolder shortens a path, or the path in name=path, to its last element.
func withoutFolder(word string) string {
	name, value := "", word
	if i := strings.IndexByte(word, '='); i >= 0 {
		name, value = word[:i+1], word[i+1:]
	}
	if path.IsAbs(value) || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") {
		return name + path.Base(value)
	}
	return word
}

var programName = regexp.MustCompile(`^(?:(osu)_\w+|(ib)_\w+_(?:bw|lat)|(ibv)_\w+_pingpong|(ucx|ucc)_perftest|(fi)_(?:\w+_)?(?:pingpong|bw)|(mpi4py)\.bench|(IMB)-\w+|\w+_(perf)(?:_mpi)?)$`)

// familyOfProgram is what the names of a well-known program's benchmarks start with, or "".
func familyOfProgram(word string) string {
	name := path.Base(word)
	// Most words are told apart without the pattern.
	if name != "mpi4py.bench" && (strings.Contains(name, ".") || !strings.Contains(name, "_") && !strings.HasPrefix(name, "IMB-")) {
		return ""
	}
	groups := programName.FindStringSubmatch(name)
	if groups == nil {
		return ""
	}
	return strings.Replace(strings.ToLower(strings.Join(groups[1:], "")), "perf", "nccl", 1)
}

// tool is the well-known program that the call runs, perhaps through a script or a container, or "".
func (c *Call) tool() string {
	for _, word := range c.Line() {
		if familyOfProgram(word) != "" {
			return path.Base(word)
		}
	}
	return ""
}

// IsSpeltOut reports whether the call shows its launch. One that does not may be a script that starts anything.
func (c *Call) IsSpeltOut() bool { return c.Launcher != "" || c.tool() != "" }

// SideOf reports whether a program with its arguments is one that is run twice, and if so whether as the client.
func SideOf(line string) (isPaired, isClient bool) {
	if !strings.Contains(line, "_") {
		return false, false
	}
	e := echo{words: slices.Concat(split(line, nil)...)}
	return e.isServer() || e.isClient(), e.isClient()
}

// IsOfCommand reports whether a label is one that the command of a server or a client gives.
func IsOfCommand(label string) bool {
	return label == "args" || isTuning(label) || slices.Contains(binders, label)
}
