package general

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

const (
	longestName  = 256
	mostWarnings = 10
	// These two keep within a plugin's memory. The second is past the host's default limit.
	mostTables = 1 << 17
	mostPoints = 1<<20 + 1<<18
)

type metric struct {
	name   string
	unit   unit
	better sdk.Better
}

// group is the launches of one benchmark with one set of params and hosts. The nth value
// of a metric at a size belongs to the nth launch.
type group struct {
	benchmark string
	params    [][2]string
	hosts     []string
	metrics   []metric
	launches  []*launch
	// seen counts the values of each metric and size, once sizes have stopped ascending.
	seen map[place]int32
	// largest is each metric's largest size so far.
	largest []float64
}

type place struct {
	metric int
	size   float64
}

type launch struct {
	line   int
	points []point
}

type point struct {
	place
	value float64
}

// results is all that an upload holds.
type results struct {
	in     *sdk.Input
	out    *sdk.Output
	report *table.Report

	groups map[string]*group
	order  []*group
	// versions holds the one version in each component's column, or "" if there are several.
	versions map[string]string

	tables, points, warnings int
	failure                  string
	refused                  bool
}

func (r *results) warn(line int, text string) {
	if r.warnings++; r.warnings <= mostWarnings {
		r.out.Warning(line, text)
	} else {
		r.report.WarnOnce(0, "more cells are left out than are named here")
	}
}

// refuse gives up on the whole upload: to keep only the values that happen to be clear would bend a curve.
func (r *results) refuse(line int, why string) {
	if !r.refused {
		r.out.Warning(line, why)
	}
	r.refused = true
}

func (r *results) noteVersion(column, version string) {
	if r.versions == nil {
		r.versions = map[string]string{}
	}
	if before, known := r.versions[column]; known && before != version {
		version = ""
	}
	r.versions[column] = version
}

func (r *results) groupOf(benchmark string, params [][2]string, hosts []string, line int) *group {
	if len(benchmark) > longestName || isMissing(benchmark) {
		benchmark = ""
	}
	key := strings.ToLower(strings.TrimSuffix(benchmark, "."))
	for _, param := range params {
		key += "\x00" + param[0] + "\x00" + param[1]
	}
	for _, host := range hosts {
		key += "\x01" + host
	}
	g := r.groups[key]
	if g != nil && g.benchmark != benchmark {
		r.report.WarnOnce(line, lines.Quote(benchmark)+" is taken for "+lines.Quote(g.benchmark)+"; spell a benchmark's name one way")
	}
	if g == nil {
		if g = (&group{benchmark: benchmark, params: params, hosts: hosts}); !r.refused {
			r.groups[key], r.order = g, append(r.order, g)
		}
	}
	return g
}

func (r *results) add(g *group, m metric, size, value float64, line, headerLine int) {
	if r.points++; r.points > mostPoints || r.tables > mostTables {
		r.refuse(line, "the file has too many rows or tables to read; split it")
	}
	index := slices.IndexFunc(g.metrics, func(known metric) bool { return known.name == m.name })
	switch {
	case r.refused:
		return
	case index < 0 && len(g.metrics) < table.MostColumns:
		index, g.metrics, g.largest = len(g.metrics), append(g.metrics, m), append(g.largest, sdk.NoSize-1)
	case index >= 0 && math.IsNaN(value):
	case index >= 0 && g.metrics[index].unit.name == "":
		g.metrics[index] = m
	case index < 0 || g.metrics[index].unit.name != m.unit.name || g.metrics[index].better != m.better:
		r.warn(line, "a value of "+lines.Quote(m.name)+" is of another kind than those before it, and is left out")
		return
	}
	at := place{index, size}
	n := g.count(at)
	if n == len(g.launches) {
		if r.tables++; r.tables == 1 {
			line = headerLine
		}
		g.launches = append(g.launches, &launch{line: line})
	}
	g.launches[n].points = append(g.launches[n].points, point{at, value})
}

// count returns how many values a place has had, and notes one more.
func (g *group) count(at place) int {
	if g.seen == nil {
		if at.size > g.largest[at.metric] {
			g.largest[at.metric] = at.size
			return 0
		}
		g.seen = map[place]int32{}
		for _, p := range g.launches[0].points {
			g.seen[p.place] = 1
		}
	}
	g.seen[at]++
	return int(g.seen[at] - 1)
}

func (r *results) write() {
	if r.refused {
		return
	}
	written := false
	for _, g := range r.order {
		for _, l := range g.launches {
			if l.points = slices.DeleteFunc(l.points, func(p point) bool { return math.IsNaN(p.value) }); len(l.points) > 0 {
				r.writeTable(g, l)
				written = true
			}
		}
	}
	if r.failure != "" && written {
		r.out.Unreadable(r.failure)
	}
}

func (r *results) writeTable(g *group, l *launch) {
	benchmark := cmp.Or(g.benchmark, r.in.Hint("benchmark"))
	if benchmark == "" {
		benchmark = "unnamed"
		r.report.WarnOnce(l.line, "nothing names the benchmark, so all such tables would share a series; add a column named benchmark, or --benchmark NAME")
	}
	r.out.Table(benchmark, l.line)
	for _, param := range g.params {
		version, isComponent := r.versions[param[0]]
		component := strings.TrimSuffix(strings.ReplaceAll(param[0], "_", ""), "version")
		if version != "" {
			r.out.Stack(component, version)
			continue
		}
		if isComponent {
			r.report.WarnOnce(l.line, "a run has one version of "+component+" and this file has several, so they are kept apart as a param and not compared; upload a file for each version")
		}
		r.out.Param(param[0], param[1])
	}
	for _, host := range g.hosts {
		r.out.Host(host)
	}
	metrics := slices.DeleteFunc(slices.Clone(g.metrics), func(m metric) bool { return m.unit.name == "" })
	headline := slices.MaxFunc(metrics, func(a, b metric) int {
		return cmp.Or(cmp.Compare(prominence(a.name, a.unit), prominence(b.name, b.unit)), cmp.Compare(len(b.name), len(a.name)), cmp.Compare(b.name, a.name))
	})
	r.out.Headline(headline.name, headline.unit.name, headline.better)
	for _, m := range slices.SortedFunc(slices.Values(metrics), func(a, b metric) int { return cmp.Compare(a.name, b.name) }) {
		if m.name != headline.name {
			r.out.Metric(m.name, m.unit.name, m.better)
		}
	}
	for _, p := range l.points {
		r.out.Point(g.metrics[p.metric].name, p.size, p.value)
	}
}
