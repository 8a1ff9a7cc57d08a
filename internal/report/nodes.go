package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/internal/words"
)

// SlurmFormat is the format that lists a sweep's slow and failing nodes, as Slurm's --exclude takes them.
const SlurmFormat = "slurm"

// WriteSweep renders what a sweep shows, in any format of Write's or in SlurmFormat.
func WriteSweep(w io.Writer, s *model.Sweep, options Options) error {
	if options.Format == SlurmFormat {
		_, err := fmt.Fprintln(w, words.Printable(strings.Join(s.Suspects(), ",")))
		return err
	}
	d := &digest{Comparison: &model.Comparison{Verdict: s.Verdict}, title: words.SweepVerdict(s), headline: words.SweepHeadline(s)}
	d.records = func() [][]string { return sweepRecords(s) }
	d.result = struct {
		*model.Sweep
		link
	}{s, link{options.Link}}
	d.maps = func(all bool) ([]pairMap, int) { return pairMaps(s, all) }
	for _, table := range words.FaultTables(s) {
		faults := section{Title: table.Title, Tone: bad, brief: 20, Wraps: true, Columns: []string{table.Subject, "Benchmark", "Change", "Sizes", "Where furthest apart", "Evidence"}}
		if !table.Settled {
			faults.Tone = doubtful
		}
		for _, line := range table.Lines {
			faults.add(line.Name, line.Benchmark, line.Change, line.Sizes, line.Values, line.Evidence)
		}
		d.sections = append(d.sections, faults.sorted())
	}
	if len(s.Next) > 0 {
		next := section{Title: "Run next", Tone: doubtful, brief: 10, Columns: []string{"Pair", "Why"}}
		for _, pair := range s.Next {
			next.add(words.Pair(pair.Hosts), pair.Reason)
		}
		d.sections = append(d.sections, next)
	}
	if len(s.Groups) > 1 {
		groups := section{Title: "Groups of nodes that are nearer to each other", Tone: neutral, brief: 10, Columns: []string{"Size", "Hosts"}}
		for _, group := range s.Groups {
			groups.add(words.Count(len(group), "node", "nodes"), words.Some(group, 16))
		}
		d.sections = append(d.sections, groups)
	}
	if crossing := words.Crossing(s); crossing != "" {
		d.notes = append(d.notes, crossing)
	}
	d.notes = append(d.notes, s.Notes...)

	var titles []string
	for i := range s.Series {
		titles = append(titles, words.SweptTitle(&s.Series[i]))
	}
	d.facts = withValues([]fact{
		{"System", s.System}, {"Job", s.Job}, {"Ended", endOf(s)}, {"Sweep", words.SweepExtent(s)}, {"Series", words.Some(titles, 3)},
		{"Test", fmt.Sprintf("threshold %g%%", s.ThresholdPct)},
	}...)
	return d.write(w, options)
}

// endOf is when a sweep ended, or empty if that is not known.
func endOf(s *model.Sweep) string {
	if s.Ended.IsZero() {
		return ""
	}
	return s.Ended.UTC().Format(time.RFC3339)
}

type pairMap struct {
	words.PairMap
	Name, Caption string
}

// pairMaps draws the first few series, and counts the rest.
func pairMaps(s *model.Sweep, all bool) (maps []pairMap, rest int) {
	const briefMaps = 6
	mapped, rest := first(s.Series, briefMaps, all)
	for i := range mapped {
		m := words.MapPairs(s, &mapped[i])
		maps = append(maps, pairMap{m, words.SweptTitle(&mapped[i]), words.PairMapCaption(s, &mapped[i], m)})
	}
	return maps, rest
}

// sweepRecords has a row for each measured or failed pair of each series, after the heading.
func sweepRecords(s *model.Sweep) [][]string {
	groups := map[string]string{}
	for i, group := range s.Groups {
		for _, host := range group {
			groups[host] = strconv.Itoa(i + 1)
		}
	}
	faults, linkFaults := map[string]string{}, map[[2]string]string{}
	for _, node := range s.Nodes {
		faults[node.Host] = string(node.Kind) + " node"
	}
	for _, link := range s.Links {
		linkFaults[link.Hosts] = string(link.Kind) + " link"
	}
	for _, link := range s.Undecided {
		linkFaults[link.Hosts] = "undecided"
	}
	optional := func(value *float64) string {
		if value == nil {
			return ""
		}
		return strconv.FormatFloat(*value, 'f', -1, 64)
	}
	records := [][]string{{"series", "host_a", "host_b", "group_a", "group_b", "size", "value", "unit", "change_pct", "launches", "failed", "fault", "run", "system", "job", "ended"}}
	ended := endOf(s)
	for i := range s.Series {
		series := &s.Series[i]
		title := words.SpreadsheetText(words.SweptTitle(series))
		for _, pair := range series.Pairs {
			a, b := pair.Hosts[0], pair.Hosts[1]
			records = append(records, []string{
				title, words.SpreadsheetText(a), words.SpreadsheetText(b), groups[a], groups[b], series.To.Number(), optional(pair.Value), words.SpreadsheetText(series.Unit),
				optional(pair.ChangePct), strconv.Itoa(pair.Launches), strconv.Itoa(pair.Failed), cmp.Or(faults[a], faults[b], linkFaults[pair.Hosts]), pair.Run,
				words.SpreadsheetText(s.System), words.SpreadsheetText(s.Job), ended,
			})
		}
	}
	return records
}
