package pages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/ui/internal/chart"
)

const (
	listedFaults     = 50
	listedNodeGroups = 20
)

type nodesPage struct {
	Systems, Sweeps []choice
	*model.Sweep
	Title, Headline, Extent, Exclude string
	Tables                           []faultTable
	NextPairs                        []model.NextPair
	ListedGroups                     [][]string
	CrossingText                     string
	Findings                         []findingCard
	// SeriesTabs choose what the map shows.
	SeriesTabs []choice
	Shown      *model.SweptSeries
	Heat       *chart.Heat
	Caption    string
}

type faultTable struct {
	words.FaultTable
	More int
}

func (v *visit) nodes() error {
	if v.query.Has("was") {
		return v.followSystem("until", "job")
	}
	var page nodesPage
	request, err := query.ParseNodes(withPrintedTimes(v.query))
	if err == nil {
		page.Sweep, err = v.view.Nodes(v.ctx, request)
	}
	switch {
	case err != nil && v.wantsReport():
		return err
	case err != nil:
		v.refuse(err)
	case v.wantsReport():
		name := words.FileName(report.Extension(v.query.Get("format")), page.System, "nodes", page.Ended.UTC().Format(time.DateOnly))
		if !page.Ended.IsZero() {
			// The report's link must open this sweep when it is no longer the latest.
			v.query = edited(v.query, "system", page.System, "until", page.Ended.UTC().Format(time.RFC3339Nano))
		}
		return sendReport(v, name, report.WriteSweep, page.Sweep, v.reportOptions())
	}
	if page.Systems, err = v.systemChoices(); err != nil {
		return err
	}
	page.Systems[0].Label = "The latest to be swept"
	if page.Sweep == nil {
		return v.render("nodes", "Nodes", page)
	}
	s := page.Sweep
	page.Title, page.Headline, page.Extent = words.SweepVerdict(s), words.SweepHeadline(s), words.SweepExtent(s)
	page.Sweeps, page.Exclude, page.CrossingText = sweepChoices(s, request.Until), strings.Join(s.Suspects(), ","), words.Crossing(s)
	page.NextPairs, _ = firstOf(s.Next, listedFaults)
	page.ListedGroups, _ = firstOf(s.Groups, listedNodeGroups)
	for _, table := range words.FaultTables(s) {
		shown := faultTable{FaultTable: table}
		shown.Lines, shown.More = firstOf(table.Lines, listedFaults)
		page.Tables = append(page.Tables, shown)
	}
	v.layOutPairs(&page)
	related, err := v.view.RelatedFindings(v.ctx, s.System, func(finding *model.Finding) bool {
		return finding.Kind == model.NodeFinding && finding.System == s.System && slices.Contains(s.Suspects(), finding.Host)
	})
	if err != nil {
		return err
	}
	page.Findings = relatedCards(related)
	return v.render("nodes", "Nodes", page)
}

// sweepChoices names each sweep by when it ended, which also serves for those without a job.
func sweepChoices(s *model.Sweep, until time.Time) []choice {
	offered := []choice{{"", "The latest", until.IsZero()}}
	for _, other := range s.Others {
		label := words.Join(", ", chart.Minute(other.Ended), other.Job, words.Count(other.Launches, "launch", "launches"))
		offered = append(offered, choice{other.Ended.UTC().Format(time.RFC3339Nano), label, !until.IsZero() && other.Ended.Equal(s.Ended)})
	}
	return offered
}

// layOutPairs maps the series that was asked for, or else that of the worst fault.
func (v *visit) layOutPairs(page *nodesPage) {
	s := page.Sweep
	if len(s.Series) == 0 {
		return
	}
	shown := 0
	for _, table := range slices.Backward(page.Tables) {
		if at := slices.IndexFunc(table.Lines, func(line words.FaultLine) bool { return line.Slowness != nil }); at >= 0 {
			shown = table.Lines[at].Series
		}
	}
	if asked, err := strconv.Atoi(v.query.Get("map")); err == nil && asked >= 0 && asked < len(s.Series) {
		shown = asked
	}
	benchmarks := map[string]int{}
	for _, series := range s.Series {
		benchmarks[series.Benchmark]++
	}
	for i := range s.Series[:min(len(s.Series), maxOffered)] {
		label := s.Series[i].Benchmark
		if benchmarks[label] > 1 {
			label = words.SweptTitle(&s.Series[i])
		}
		page.SeriesTabs = append(page.SeriesTabs, choice{v.with("map", strconv.Itoa(i)) + "#pairs", label, i == shown})
	}
	page.Shown = &s.Series[shown]
	pairs := words.MapPairs(s, page.Shown)
	page.Heat, page.Caption = chart.PairHeat(pairs, v.runLink), words.PairMapCaption(s, page.Shown, pairs)
}

// sweepLink opens the last sweep that showed a finding's node to be slow.
func (v *visit) sweepLink(finding *model.Finding) string {
	var until string
	if len(finding.Series) > 0 && !finding.Series[0].Swept.IsZero() {
		until = finding.Series[0].Swept.UTC().Format(time.RFC3339Nano)
	}
	return v.link("/nodes", "system", cmp.Or(finding.System, model.DefaultSystem), "until", until)
}
