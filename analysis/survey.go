package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// narrow keeps the series and failures that a request is about, in a fixed order.
func narrow(source Source, request Request) Source {
	source.Series = slices.DeleteFunc(slices.Clone(source.Series), func(series *model.Series) bool {
		return !request.covers(series.System, series.Labels) ||
			request.Benchmark != "" && series.Benchmark != request.Benchmark ||
			request.SeriesID != "" && series.ID != request.SeriesID ||
			!request.judges(series) && len(request.rules().FloorsFor(series)) == 0
	})
	slices.SortFunc(source.Series, func(a, b *model.Series) int { return cmp.Compare(a.ID, b.ID) })
	isOutside := func(failure model.RunFailure) bool {
		return !request.covers(failure.System, failure.Labels) ||
			request.Benchmark != "" && failure.Benchmark != "" && failure.Benchmark != request.Benchmark ||
			request.SeriesID != "" && (len(source.Series) == 0 || !failure.Concerns(source.Series[0]))
	}
	failures := slices.DeleteFunc(slices.Concat(source.Failures, source.unreadable), isOutside)
	source.Failures, source.unreadable = nil, nil
	for _, failure := range failures {
		if failure.Context == nil {
			failure.Context = &model.Context{}
		}
		if failure.Unreadable {
			source.unreadable = append(source.unreadable, failure)
		} else {
			source.Failures = append(source.Failures, failure)
		}
	}
	slices.SortStableFunc(source.Failures, func(a, b model.RunFailure) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Run, b.Run))
	})
	return source
}

// survey learns what has run, oldest first.
func survey(ctx context.Context, source Source, selectors ...model.Selector) ([]lineage.Sighting, error) {
	all := lineage.NewSurvey(selectors...)
	err := inParallel(ctx, len(source.Series), func(i int) error {
		curves, err := source.Outline(source.Series[i])
		all.AddCurves(source.Series[i], curves)
		return err
	})
	for _, failure := range slices.Concat(source.Failures, source.unreadable) {
		all.Add(lineage.SightingOfFailure(failure))
	}
	return all.Sightings(), err
}

// whatExists helps a user whose selector matched nothing.
func whatExists(seen []lineage.Sighting, selector model.Selector) string {
	if len(seen) == 0 {
		return "There are no runs at all for this system, benchmark, metric and labels."
	}
	var facts []string
	for _, term := range selector.Terms {
		values := lineage.Values(seen, term.Key, func(lineage.Sighting) bool { return true })
		switch {
		case term.Value == "" || slices.ContainsFunc(values, term.Accepts):
		case len(values) == 0:
			facts = append(facts, fmt.Sprintf("No run states %s.", term.Key))
		default:
			facts = append(facts, fmt.Sprintf("Known values of %s: %s.", term.Key, listLast(values)))
		}
	}
	if len(facts) == 0 {
		return "No run meets all of it at once. Runs off the main line count only where a branch, commit, job or run is named."
	}
	return strings.Join(facts, " ")
}

// listLast joins the last few texts.
func listLast(texts []string) string {
	const most = 12
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[len(texts)-most:], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}
