package words

import (
	"cmp"
	"slices"
	"strings"

	"benchline/internal/model"
)

// SweepVerdict titles a sweep's verdict. A slow node is no regression of the software.
func SweepVerdict(s *model.Sweep) string {
	switch s.Verdict {
	case model.Pass:
		return "Pass"
	case model.Regression:
		return "Faults found"
	}
	return "Inconclusive"
}

// SweepHeadline says in one sentence what a sweep shows.
func SweepHeadline(s *model.Sweep) string {
	hosts := map[model.FaultKind][]string{}
	for _, node := range s.Nodes {
		hosts[node.Kind] = append(hosts[node.Kind], Clip(node.Host, 40))
	}
	links := map[model.FaultKind]int{}
	for _, link := range s.Links {
		links[link.Kind]++
	}
	var parts []string
	say := func(n int, subject, one, many string) {
		if n == 1 {
			parts = append(parts, subject+" "+one)
		} else if n > 1 {
			parts = append(parts, subject+" "+many)
		}
	}
	say(len(hosts[model.SlowFault]), Some(hosts[model.SlowFault], 3), "is slow", "are slow")
	say(len(hosts[model.FailingFault]), Some(hosts[model.FailingFault], 3), "keeps failing", "keep failing")
	say(links[model.SlowFault], Number(links[model.SlowFault]), "link is slow", "links are slow")
	say(links[model.FailingFault], Number(links[model.FailingFault]), "link keeps failing", "links keep failing")
	say(len(s.Undecided), Number(len(s.Undecided)), "pair is undecided", "pairs are undecided")
	switch {
	case s.Verdict == model.Pass:
		parts = append(parts, "no slow node or link among "+Number(SweepHosts(s))+" nodes")
	case len(parts) == 0:
		parts = append(parts, "too few results to judge every node")
	}
	if len(s.Groups) > 1 {
		parts = append(parts, "the nodes form "+Number(len(s.Groups))+" groups")
	}
	return Sentence(strings.Join(parts, "; "))
}

// SweepHosts counts a sweep's hosts.
func SweepHosts(s *model.Sweep) (hosts int) {
	for _, group := range s.Groups {
		hosts += len(group)
	}
	return hosts + len(s.Unplaced)
}

// SweepExtent gives "8 nodes, 28 pairs, 56 launches".
func SweepExtent(s *model.Sweep) string {
	return Join(", ", Count(SweepHosts(s), "node", "nodes"), Count(s.PairCount, "pair", "pairs"), Count(s.LaunchCount, "launch", "launches"))
}

// Pair writes "n01 ↔ n09".
func Pair(hosts [2]string) string { return Clip(hosts[0], 60) + " ↔ " + Clip(hosts[1], 60) }

// FaultLine is a node or a pair, and what is wrong with it, in parts.
type FaultLine struct {
	Name, Benchmark, Change, Sizes, Values string
	model.Fault
}

// faultLine words one of a sweep's faults.
func faultLine(s *model.Sweep, name string, f model.Fault) FaultLine {
	line := FaultLine{Name: name, Benchmark: cmp.Or(f.Benchmark, "a benchmark"), Change: "fails", Fault: f}
	if f.Slowness == nil {
		return line
	}
	series := &s.Series[f.Series].Series
	line.Change, line.Sizes = Change(series, f.Band()), Sizes(series.Axis, f.From, f.To)
	line.Values = Value(f.Value, "") + " against " + Value(f.Typical, series.Unit)
	if f.From != f.To {
		line.Values = Join(" ", line.Values, Sizes(series.Axis, f.Size, f.Size))
	}
	return line
}

// FaultTable is a titled list of faults.
type FaultTable struct {
	Title, Subject string
	// Settled is false for the pairs that are undecided.
	Settled bool
	Lines   []FaultLine
}

// FaultTables lists a sweep's nodes, links and undecided pairs, and leaves out the empty lists.
func FaultTables(s *model.Sweep) (tables []FaultTable) {
	nodes := FaultTable{Title: "Nodes", Subject: "Node", Settled: true}
	for _, node := range s.Nodes {
		nodes.Lines = append(nodes.Lines, faultLine(s, node.Host, node.Fault))
	}
	pairs := func(title string, settled bool, links []model.LinkFault) FaultTable {
		table := FaultTable{Title: title, Subject: "Pair", Settled: settled}
		for _, link := range links {
			table.Lines = append(table.Lines, faultLine(s, Pair(link.Hosts), link.Fault))
		}
		return table
	}
	for _, table := range []FaultTable{nodes, pairs("Links", true, s.Links), pairs("Undecided", false, s.Undecided)} {
		if len(table.Lines) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

// Crossing says what it costs to leave a group, or nothing if there is one group.
func Crossing(s *model.Sweep) string {
	if s.Crossing == nil {
		return ""
	}
	line := faultLine(s, "", *s.Crossing)
	return Join(" ", "Between groups,", line.Benchmark, "is", line.Change, line.Sizes) + " (" + line.Values + "; " + line.Evidence + "). That is no fault."
}

// SweptTitle names one of a sweep's series, with its versions if it has any.
func SweptTitle(s *model.SweptSeries) string { return Join(" with ", s.Title(), Stack(s.Stack)) }

// SlowHosts says first why a comparison left some launches out.
func SlowHosts(c *model.Comparison) string {
	hosts := Clip(Some(c.SlowHosts, 3), 120)
	isNew := slices.ContainsFunc(c.Series, func(s model.SeriesComparison) bool { return s.SlowHosts != nil && !s.SlowHosts.InBase })
	isElsewhere := slices.ContainsFunc(c.Series, func(s model.SeriesComparison) bool {
		return slices.ContainsFunc(s.Bands, func(b model.Band) bool { return b.Kind == model.Worse })
	})
	if isNew && !isElsewhere {
		return "the slowdown lies only in the launches on " + hosts
	}
	return "the launches on " + hosts + " are slower than the others"
}
