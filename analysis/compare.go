package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// Compare judges the runs that request.Head selects against those of
// request.Base. That nothing matches is no error, but an inconclusive result.
func Compare(ctx context.Context, source Source, request Request) (*model.Comparison, error) {
	if request.Head.IsZero() {
		return nil, model.Errorf(model.ErrInvalid, "head is empty; say what to judge, as in ucx=1.16.0 or branch=my-fix")
	}
	if request.Base.String() == request.Head.String() {
		return nil, model.Errorf(model.ErrInvalid, "base and head are both %q; change one, or leave the base out for the default", request.Head)
	}
	if err := request.validate(); err != nil {
		return nil, err
	}
	var unmatched []string
	if request.SeriesID == "" {
		unmatched = request.rules().Unmatched(source.Series)
	}
	whole := source
	source = narrow(source, request)
	seen, err := survey(ctx, source, request.Base, request.Head)
	if err != nil {
		return nil, err
	}
	q, err := newQuestion(request, seen)
	if err != nil {
		return nil, err
	}
	result, err := q.answer(ctx, source)
	if err != nil {
		return nil, err
	}
	result.Notes = append(result.Notes, unmatched...)
	err = addBusBandwidth(result, request, func(bus Request) (*model.Comparison, error) { return Compare(ctx, whole, bus) })
	if err == nil && result.Verdict == model.Pass && q.distant != nil {
		err = q.noteCreep(ctx, source, result)
	}
	return result, err
}

// noteCreep looks further back than a default base, since losses that each pass can add up.
func (q *question) noteCreep(ctx context.Context, source Source, result *model.Comparison) error {
	distant := &question{Request: q.Request, head: q.head, base: q.distant, ignored: q.ignored, brief: true}
	answer, err := distant.answer(ctx, source)
	if err != nil || !slices.Contains(answer.Reasons, model.ReasonSlower) {
		return err
	}
	if worst, _ := mostChanged(answer); worst != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("Against the older %s, %s. Name that as the base to judge what has added up since.",
			answer.Base, describeSymptom([]model.AffectedSeries{*worst})))
	}
	return nil
}

// CompareRuns judges one set of runs against another, as when comparing files.
// The request's selectors, if any, narrow the sets. The result's Base and Head
// are left for the caller to name.
func CompareRuns(ctx context.Context, base, head []*model.Run, request Request) (*model.Comparison, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	q := &question{Request: request, ignored: request.ignoring(request.Base, request.Head), realIDs: map[string]string{}}
	var all []*model.Run
	sideOf := func(runs []*model.Run, selector model.Selector) *lineage.Selection {
		files := map[string]bool{}
		for _, file := range asFiles(runs, q.realIDs) {
			all, files[file.ID] = append(all, file), true
		}
		return lineage.SelectRuns(files, selector)
	}
	q.base, q.head = sideOf(lineage.ShareInternals(base), request.Base), sideOf(lineage.ShareInternals(head), request.Head)
	maps.Copy(q.ignored, opposedKeys(base, head))
	source := SourceOf(all)
	var names []string
	for _, series := range source.Series {
		names = append(names, series.Benchmark+" ("+series.Metric+")")
	}
	if slices.Sort(names); len(names) > 0 {
		q.contents = " The files hold " + listLast(slices.Compact(names)) + "."
	}
	result, err := q.answer(ctx, narrow(source, request))
	if err == nil {
		result.Notes = append(result.Notes, request.rules().Unmatched(source.Series)...)
		err = addBusBandwidth(result, request, func(bus Request) (*model.Comparison, error) { return CompareRuns(ctx, base, head, bus) })
	}
	return result, err
}

func (r Request) validate() error {
	return cmp.Or(r.Options.validate(), validateExpect(r.Expect))
}

// question is a request with its sides settled.
type question struct {
	Request
	seen       []lineage.Sighting
	base, head *lineage.Selection
	kind       baseKind
	// previous holds each system's version before head's, and under "" that of all systems.
	previous map[string]*lineage.Selection
	// distant is a version further back, if there is one.
	distant *lineage.Selection
	ignored keySet
	// realIDs is set when comparing files, whose runs are renamed.
	realIDs map[string]string
	// contents says what the files hold, for when nothing matches.
	contents string
	scope    *scope
	// brief leaves out what a matrix does not show: the differences and, unless allPoints, the points of a series without a band.
	brief, allPoints bool

	failures failures
	// ladderOf is by series id, and empty if brief.
	ladderOf map[string]string
}

func newQuestion(request Request, seen []lineage.Sighting) (*question, error) {
	q := &question{Request: request, seen: seen, ignored: request.ignoring(request.Base, request.Head)}
	q.head = lineage.NewSelection(request.Head, request.MainLine).Settle(seen, nil)
	if request.Base.IsZero() {
		return q, q.chooseDefaultBase()
	}
	q.base = lineage.NewSelection(request.Base, request.MainLine).Settle(seen, q.head)
	return q, nil
}

func (q *question) comparesFiles() bool { return q.realIDs != nil }

func (q *question) answer(ctx context.Context, source Source) (*model.Comparison, error) {
	answers, err := answerAll(ctx, source, []*question{q})
	if err != nil {
		return nil, err
	}
	return answers[0], nil
}

// answerAll loads each series once for all the questions, which must name the same keys.
func answerAll(ctx context.Context, source Source, questions []*question) ([]*model.Comparison, error) {
	families := questions[0].ignored.families(source.Series)
	outcomes := make([][]*outcome, len(questions))
	failed := index[model.RunFailure]{items: source.Failures, subject: func(f model.RunFailure) model.Subject { return lineage.SightingOfFailure(f).Subject }}
	for i, q := range questions {
		outcomes[i] = make([]*outcome, len(families))
		q.sortFailures(failed.within(q.scope))
		q.pickUnreadable(source.unreadable)
		if !q.brief {
			q.ladderOf = q.ladders(source.Series)
		}
	}
	err := inParallel(ctx, len(families), func(f int) (err error) {
		histories := make([]history, len(families[f]))
		for i, series := range families[f] {
			histories[i] = history{series: series}
			if histories[i].curves, err = source.Curves(series); err != nil {
				return err
			}
			histories[i].index = index[model.Curve]{items: histories[i].curves, subject: func(c model.Curve) model.Subject { return series.Subject(c.Origin) }}
		}
		for i, q := range questions {
			if outcomes[i][f], err = q.judgeFamily(ctx, histories); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	answers := make([]*model.Comparison, len(questions))
	for i, q := range questions {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		answers[i] = q.conclude(outcomes[i])
		q.explainUnreadable(answers[i])
	}
	return answers, nil
}
