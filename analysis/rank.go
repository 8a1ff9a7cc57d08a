package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// mostCandidates bounds the work of one ranking.
const mostCandidates = 1000

// RankRequest asks which candidates are best. Its Head, if any, narrows the runs,
// and its Expect lists the only values of a key to rank.
type RankRequest struct {
	Request
	// By holds the full keys whose values are the candidates.
	// "mpi" stands for the MPI implementation with its version, "stack" for the whole stack, and "labels" for all labels.
	By []string
}

// Candidate is a named set of runs.
type Candidate struct {
	Name string
	Runs []*model.Run
}

// Rank ranks the values of the request's keys. That nothing matches is no error: a note says why.
func Rank(ctx context.Context, source Source, request RankRequest) (*model.Ranking, error) {
	if len(request.By) == 0 {
		return nil, model.Errorf(model.ErrInvalid, "by is missing; name the key whose values to rank, such as ucx, mpi, system or label.UCX_TLS")
	}
	c, err := rankerOfStore(ctx, source, request)
	if err != nil {
		return nil, err
	}
	return c.rank(ctx, source)
}

// RankRuns ranks runs that are in memory, on any branch. If the request has keys,
// their values are the candidates, and the given names count for nothing.
func RankRuns(ctx context.Context, candidates []Candidate, request RankRequest) (*model.Ranking, error) {
	c, source := rankerOfRuns(candidates, request)
	return c.rank(ctx, source)
}

// rankerOfStore selects from the main line, unless the request names or ranks something off it.
func rankerOfStore(ctx context.Context, source Source, request RankRequest) (*ranker, error) {
	c := newRanker(request)
	seen, err := survey(ctx, narrow(source, request.Request), request.Head)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(request.By, func(key string) bool { return slices.Contains([]string{"branch", "commit", "job", "run"}, key) }) {
		c.selection = lineage.SelectRuns(nil, request.Head)
	} else {
		c.selection = lineage.NewSelection(request.Head, request.MainLine).Settle(seen, nil)
	}
	if !slices.ContainsFunc(seen, c.selection.Picks) {
		c.notes = append(c.notes, "No run matches. "+whatExists(seen, request.Head))
	}
	return c, nil
}

func rankerOfRuns(candidates []Candidate, request RankRequest) (*ranker, Source) {
	c := newRanker(request)
	c.selection, c.files, c.realIDs = lineage.SelectRuns(nil, request.Head), map[string]string{}, map[string]string{}
	var all []*model.Run
	var sets [][]*model.Run
	for _, candidate := range candidates {
		for _, file := range asFiles(candidate.Runs, c.realIDs) {
			all, c.files[file.ID] = append(all, file), candidate.Name
		}
		if len(request.By) == 0 {
			c.names, sets = append(c.names, candidate.Name), append(sets, candidate.Runs)
		}
	}
	maps.Copy(c.ignored, distinguishingKeys(sets...))
	return c, SourceOf(all)
}

// ranker sorts launches into candidates, for a ranking or for scaling.
type ranker struct {
	RankRequest
	selection *lineage.Selection
	// ignored holds the keys in which candidates may differ and still meet.
	ignored keySet
	// Runs in memory are renamed. files gives their candidates, and realIDs their own ids.
	files, realIDs map[string]string
	// names lists the candidates in order, and order gives each one's place.
	names []string
	order map[string]int
	notes []string
}

func newRanker(request RankRequest) *ranker {
	c := &ranker{RankRequest: request, ignored: request.ignoring()}
	for _, key := range request.By {
		c.ignored[key] = true
	}
	return c
}

// families groups the series in which candidates may meet.
func (c *ranker) families(source Source) [][]*model.Series {
	judged := slices.DeleteFunc(slices.Clone(source.Series), func(series *model.Series) bool { return !c.judges(series) })
	for _, series := range judged {
		for name := range lineage.WithoutCounts(series).Labels {
			c.ignored["label."+name] = c.ignored["label."+name] || c.ignored[model.ByLabels]
		}
	}
	return c.ignored.families(judged)
}

func (c *ranker) rank(ctx context.Context, whole Source) (*model.Ranking, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	source := narrow(whole, c.Request)
	families := c.families(source)
	// Alpha is shared out before any test, so a first pass only counts.
	outlines := make([]*entries, len(families))
	err := inParallel(ctx, len(families), func(f int) (err error) {
		outlines[f], err = c.enter(families[f], source.Outline)
		return err
	})
	if err != nil {
		return nil, err
	}
	failed := c.failures(source.Failures)
	if c.listCandidates(outlines, failed); len(c.names) > mostCandidates {
		return nil, model.Errorf(model.ErrInvalid, "there are %d candidates, and a ranking takes %d; list some, as in ucx=1.15.0,1.16.0, or narrow the runs", len(c.names), mostCandidates)
	}
	var share alphaShare
	isRanked := make([]bool, len(families))
	for f, outline := range outlines {
		for _, l := range c.lineUp(outline) {
			share.add(len(l.entrants))
			isRanked[f] = true
		}
	}
	tested := make([][]*rankedLineup, len(families))
	err = inParallel(ctx, len(families), func(f int) error {
		if !isRanked[f] {
			return nil
		}
		all, err := c.enter(families[f], source.Curves)
		if err != nil {
			return err
		}
		for _, l := range c.lineUp(all) {
			tested[f] = append(tested[f], c.testPairs(ctx, l, share))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result := &model.Ranking{
		By: append([]string{}, c.By...), Candidates: append([]string{}, c.names...), ThresholdPct: c.threshold(), Alpha: c.alpha(),
		Series: c.settle(slices.Concat(tested...), share), Failed: c.failedCells(failed),
	}
	c.accountFor(result, outlines)
	if c.SeriesID == "" {
		result.Notes = append(result.Notes, c.rules().Unmatched(whole.Series)...)
	}
	return result, nil
}

// accountFor names all that was measured and could not be ranked.
func (c *ranker) accountFor(result *model.Ranking, outlines []*entries) {
	result.Unranked, result.Notes = []model.CandidateCell{}, append([]string{}, c.notes...)
	var unstated, onlyDefault int
	for _, outline := range outlines {
		unstated += outline.unstated
		for _, group := range c.groups(outline) {
			if hasRivals(group) {
				continue
			}
			if group[0].isDefault {
				onlyDefault++
				continue
			}
			result.Unranked = append(result.Unranked, model.CandidateCell{Candidate: group[0].name, Cell: cellOf(group[0].series, "no other candidate has it")})
		}
	}
	slices.SortStableFunc(result.Unranked, func(a, b model.CandidateCell) int {
		return cmp.Or(cmp.Compare(c.order[a.Candidate], c.order[b.Candidate]), cmp.Compare(a.Benchmark, b.Benchmark))
	})
	note := func(format string, args ...any) { result.Notes = append(result.Notes, fmt.Sprintf(format, args...)) }
	switch {
	case len(result.Series) > 0 || len(c.notes) > 0:
	case len(c.names) == 1:
		note("There is only one candidate, %s. A ranking needs two or more.", c.names[0])
	case len(result.Unranked)+onlyDefault == 0:
		note("The candidates hold no measurement of the benchmark and metric asked for.")
	default:
		note("%s", words.Join(" ", "No two candidates have a benchmark in common with the same params, labels, system and MPI.", c.obstacle(outlines)))
	}
	if unstated > 0 {
		note("%s left out for stating no %s.", words.Count(unstated, "launch was", "launches were"), c.describeKeys())
	}
	if onlyDefault > 0 && len(result.Series) > 0 {
		note("%s ran with no %s only, and so had nothing to be ranked against.", words.Count(onlyDefault, "series", "series"), c.describeKeys())
	}
}

// obstacle names the keys that keep the first candidate that has any series from meeting the others.
func (c *ranker) obstacle(outlines []*entries) string {
	var own, others []*model.Series
	var first string
	for _, outline := range outlines {
		for _, e := range outline.entrants {
			if first = cmp.Or(first, e.name); e.name == first {
				own = append(own, e.series)
			} else {
				others = append(others, e.series)
			}
		}
	}
	return c.ignored.obstacle(own, others)
}

// failedEntry is a failure with its candidate.
type failedEntry struct {
	model.RunFailure
	label
}

func (c *ranker) failures(all []model.RunFailure) (failed []failedEntry) {
	for _, failure := range all {
		one := lineage.SightingOfFailure(failure)
		if l, named := c.labelOf(one.Subject); named && c.selection.Picks(one) {
			failed = append(failed, failedEntry{failure, l})
		}
	}
	return failed
}

// failedCells gives each candidate's latest failure in each benchmark and setting.
func (c *ranker) failedCells(failed []failedEntry) []model.CandidateCell {
	cells, listed := []model.CandidateCell{}, map[[4]string]bool{}
	for _, f := range slices.Backward(failed) {
		key := [4]string{f.name, f.System, f.Benchmark, model.DescribeSettings(f.Params, f.Labels)}
		if listed[key] {
			continue
		}
		listed[key] = true
		cells = append(cells, model.CandidateCell{Candidate: f.name, Cell: model.Cell{
			System: f.System, Benchmark: f.Benchmark, Params: model.OrEmpty(f.Params), Labels: model.OrEmpty(f.Labels),
			Reason: f.Reason, Run: cmp.Or(c.realIDs[f.Run], f.Run),
		}})
	}
	slices.SortStableFunc(cells, func(a, b model.CandidateCell) int {
		return cmp.Or(cmp.Compare(c.order[a.Candidate], c.order[b.Candidate]), cmp.Compare(a.Benchmark, b.Benchmark))
	})
	return cells
}
