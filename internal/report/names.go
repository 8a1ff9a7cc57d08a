package report

import (
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// setting is where and how a benchmark ran.
type setting struct {
	system                string
	params, labels, stack map[string]string
}

// settingOf is what both sides of a series share. The series itself is head's.
func settingOf(s *model.SeriesComparison) setting {
	own := setting{s.System, maps.Clone(s.Params), maps.Clone(s.Labels), s.Stack}
	for _, difference := range s.Differences {
		switch kind, name, _ := strings.Cut(difference.Key, "."); kind {
		case "system":
			own.system = ""
		case "param":
			delete(own.params, name)
		case "label":
			delete(own.labels, name)
		}
	}
	return own
}

func cellSetting(c model.Cell) setting {
	return setting{system: c.System, params: c.Params, labels: c.Labels}
}

func (s setting) String() string {
	var parts []string
	if s.system != "" && s.system != model.DefaultSystem {
		parts = append(parts, "system="+s.system)
	}
	parts = append(parts, model.DescribeSettings(s.params, s.labels), words.Stack(s.stack))
	return words.Join(", ", parts...)
}

// without leaves out what a reader has already been told.
func (s setting) without(known setting) setting {
	if s.system == known.system {
		s.system = ""
	}
	rest := func(entries, known map[string]string) map[string]string {
		entries = maps.Clone(entries)
		maps.DeleteFunc(entries, func(key, value string) bool { return known[key] == value })
		return entries
	}
	return setting{s.system, rest(s.params, known.params), rest(s.labels, known.labels), rest(s.stack, known.stack)}
}

// shared is what both have in common. Cells have no stack, and do not narrow it.
func (s setting) shared(other setting, withStack bool) setting {
	common := s.without(s.without(other))
	if !withStack {
		common.stack = s.stack
	}
	return common
}

// namer gives each series the shortest name that tells it from the others.
type namer struct {
	all         setting
	byBenchmark map[string]setting
}

func newNamer(c *model.Comparison) namer {
	n := namer{byBenchmark: map[string]setting{}}
	for i := range c.Series {
		s := settingOf(&c.Series[i])
		if i == 0 {
			n.all = s
		}
		n.all = n.all.shared(s, true)
		if common, seen := n.byBenchmark[c.Series[i].Benchmark]; seen {
			s = common.shared(s, true)
		}
		n.byBenchmark[c.Series[i].Benchmark] = s
	}
	for _, cell := range slices.Concat(c.Missing, c.Failed, c.New) {
		if common, compared := n.byBenchmark[cell.Benchmark]; compared {
			n.byBenchmark[cell.Benchmark] = common.shared(cellSetting(cell), false)
		}
	}
	return n
}

func (n namer) series(s *model.SeriesComparison) string {
	return titled(s, settingOf(s).without(n.byBenchmark[s.Benchmark]))
}

func (n namer) cell(c model.Cell) string {
	common, compared := n.byBenchmark[c.Benchmark]
	if !compared && c.Benchmark != "" {
		common = n.all
	}
	return cellSetting(c).without(common).String()
}

func titled(s *model.SeriesComparison, where setting) string {
	name := s.Benchmark
	if !s.Headline {
		name = words.Join(" ", name, s.Metric)
	}
	return qualified(name, where.String())
}

func qualified(name, detail string) string {
	if name == "" || detail == "" {
		return name + detail
	}
	return name + " (" + detail + ")"
}
