package model

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Series is the identity under which curves can be compared.
type Series struct {
	ID        string            `json:"id"`
	System    string            `json:"system"`
	Benchmark string            `json:"benchmark"`
	Params    map[string]string `json:"params"`
	Labels    map[string]string `json:"labels"`
	Metric    string            `json:"metric"`
	Unit      string            `json:"unit"`
	Better    Better            `json:"better"`
	Headline  bool              `json:"headline"`
	Axis      *Axis             `json:"axis,omitempty"`
}

// Hash computes the series' id. Unit and axis are part of it, so that a parser
// that changes either can never mix unlike numbers.
func (s *Series) Hash() string {
	identity := make([]byte, 0, 256)
	add := func(texts ...string) {
		for _, text := range texts {
			identity = append(append(identity, text...), 0)
		}
	}
	add(s.System, s.Benchmark, s.Metric, s.Unit)
	for _, entries := range []map[string]string{s.Params, s.Labels} {
		add(strconv.Itoa(len(entries)))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			add(key, entries[key])
		}
	}
	if s.Axis != nil {
		add(s.Axis.Name, s.Axis.Unit)
	}
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:10])
}

// Context is what a run says of itself that does not split a series. Many
// curves share one, so it must not be changed.
type Context struct {
	Stack  map[string]string `json:"stack,omitempty"`
	Branch string            `json:"branch,omitempty"`
	Commit string            `json:"commit,omitempty"`
	Job    string            `json:"job,omitempty"`
	Info   map[string]string `json:"info,omitempty"`
	// Internals is set for curves. A store keeps it apart, under InternalsID.
	Internals   *Internals `json:"-"`
	InternalsID string     `json:"internals,omitempty"`
}

// Curve is one metric of one table: a single launch's part of a series.
type Curve struct {
	Origin
	// Table is the table's ordinal in its run.
	Table int
	// Launch is empty for a curve that is a launch by itself. Otherwise the
	// curves of a series that share it, within a job and at about one time, are
	// views of one launch.
	Launch string
	// Sizes ascend. Curves may share the slice, so it must not be changed.
	Sizes  []Size
	Values []float64
}

// SeriesCurve is a curve with the series that it belongs to.
type SeriesCurve struct {
	Series *Series
	Curve
}

// RunFailure is a failure with the run that it happened in.
type RunFailure struct {
	Origin
	System string            `json:"system"`
	Labels map[string]string `json:"labels"`
	Status Status            `json:"status"`
	Failure
}

// Curves returns what the run adds to each series: nothing if it is excluded.
func (r *Run) Curves() []SeriesCurve {
	if r.Excluded != nil {
		return nil
	}
	var curves []SeriesCurve
	launches := launchNamer{run: r}
	for ordinal, table := range r.Tables {
		origin, labels := r.origin(table.facts()), r.LabelsOf(table.Labels)
		origin.Internals = r.Internals
		for _, metric := range table.Metrics {
			series := &Series{
				System: r.System, Benchmark: table.Benchmark, Params: OrEmpty(table.Params), Labels: labels,
				Metric: metric.Name, Unit: metric.Unit, Better: metric.Better, Headline: metric.Headline, Axis: table.Axis,
			}
			series.ID = series.Hash()
			curve := Curve{
				Origin: origin, Table: ordinal, Launch: launches.name(series.ID, table.Launch),
				Sizes: make([]Size, len(metric.Points)), Values: make([]float64, len(metric.Points)),
			}
			for i, point := range metric.Points {
				curve.Sizes[i], curve.Values[i] = point.Size, point.Value
			}
			curves = append(curves, SeriesCurve{series, curve})
		}
	}
	return curves
}

// RunFailures returns the run's failures: none if it is excluded.
func (r *Run) RunFailures() []RunFailure {
	if r.Excluded != nil {
		return nil
	}
	var failures []RunFailure
	for _, failure := range r.Failures {
		labels, origin := r.LabelsOf(failure.Labels), r.origin((&Table{Hosts: failure.Hosts}).facts())
		failure.Labels, failure.Hosts = nil, nil
		failures = append(failures, RunFailure{origin, r.System, labels, r.Status, failure})
	}
	return failures
}

// LabelsOf joins a table's or a failure's own labels to the run's, which win. The result must not be changed.
func (r *Run) LabelsOf(own map[string]string) map[string]string {
	if len(own) == 0 {
		return OrEmpty(r.Labels)
	}
	labels := maps.Clone(own)
	maps.Copy(labels, r.Labels)
	return labels
}

// facts is the table's info, with its hosts.
func (t *Table) facts() map[string]string {
	if len(t.Hosts) == 0 {
		return t.Info
	}
	info := OrEmpty(maps.Clone(t.Info))
	info["hosts"] = strings.Join(t.Hosts, ",")
	return info
}

func (r *Run) origin(tableInfo map[string]string) Origin {
	info := r.Info
	if len(tableInfo) > 0 {
		info = maps.Clone(tableInfo)
		maps.Copy(info, r.Info)
	}
	origin := r.Timing()
	origin.Context = &Context{Stack: r.Stack, Branch: r.Branch, Commit: r.Commit, Job: r.Job, Info: info}
	return origin
}

// launchNamer numbers a run's launches within each series, so that the nth
// launch in a server's log meets the nth in its client's.
type launchNamer struct {
	run     *Run
	counts  map[string]int
	numbers map[[2]string]int
}

func (n *launchNamer) name(series, tableLaunch string) string {
	if n.run.Launch == "" {
		if tableLaunch == "" {
			return ""
		}
		return n.run.ID + "/" + tableLaunch
	}
	if n.counts == nil {
		n.counts, n.numbers = map[string]int{}, map[[2]string]int{}
	}
	key := [2]string{series, tableLaunch}
	if tableLaunch == "" || n.numbers[key] == 0 {
		n.counts[series]++
		n.numbers[key] = n.counts[series]
	}
	return n.run.Launch + "#" + strconv.Itoa(n.numbers[key])
}

// OrEmpty returns an empty map for a nil one, which JSON would write as null.
func OrEmpty(entries map[string]string) map[string]string {
	if entries == nil {
		return map[string]string{}
	}
	return entries
}

// Title names the series within its system, as in "osu_allreduce (ranks=64, mode=Release)".
func (s *Series) Title() string {
	name := s.Benchmark
	if !s.Headline && s.Metric != "" {
		name += " " + s.Metric
	}
	if settings := DescribeSettings(s.Params, s.Labels); settings != "" {
		return name + " (" + settings + ")"
	}
	return name
}

// DescribeSettings lists each map's entries in order, as "ranks=64, mode=Release".
func DescribeSettings(settings ...map[string]string) string {
	var parts []string
	for _, entries := range settings {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			parts = append(parts, key+"="+entries[key])
		}
	}
	return strings.Join(parts, ", ")
}

// Concerns reports whether a failure, which may not know its benchmark or all its params, could be a series' own.
func (f RunFailure) Concerns(series *Series) bool {
	if f.System != series.System || f.Benchmark != "" && f.Benchmark != series.Benchmark {
		return false
	}
	for key, value := range f.Params {
		if known, has := series.Params[key]; has && known != value {
			return false
		}
	}
	return maps.Equal(f.Labels, series.Labels)
}

// AllSizes lists the sizes that any of the curves has, in order.
func AllSizes(curves []Curve) []Size {
	var sizes, previous []Size
	for _, curve := range curves {
		if !slices.Equal(curve.Sizes, previous) {
			sizes, previous = append(sizes, curve.Sizes...), curve.Sizes
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
