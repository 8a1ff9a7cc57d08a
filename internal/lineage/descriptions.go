package lineage

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"benchline/internal/model"
)

// completer adds descriptions to launches' own accounts. Equal sums are one value.
type completer map[[2]*model.Internals]*model.Internals

// add prefers a launch's own settings and tables to those of another process.
func (c completer) add(own, extra *model.Internals) *model.Internals {
	key := [2]*model.Internals{own, extra}
	if c[key] == nil {
		if own != nil && len(own.Choices) > 0 && len(extra.Choices) > 0 {
			extra = &model.Internals{Settings: extra.Settings, Choices: slices.DeleteFunc(slices.Clone(extra.Choices), func(choice model.LibraryChoice) bool {
				return slices.ContainsFunc(own.Choices, func(other model.LibraryChoice) bool { return other.Kind == choice.Kind })
			})}
		}
		c[key] = own.With(extra)
	}
	return c[key]
}

// ShareInternals lets a file that only describes the libraries, such as ucx_info's output, speak for the launches beside it.
func ShareInternals(runs []*model.Run) []*model.Run {
	shared, sums := slices.Clone(runs), completer{}
	for _, source := range runs {
		if !source.OnlyDescribes() {
			continue
		}
		for i, run := range shared {
			if len(run.Tables) > 0 && Agree(run.Stack, source.Stack) {
				completed := *run
				completed.Internals = sums.add(run.Internals, source.Internals)
				shared[i] = &completed
			}
		}
	}
	return shared
}

// Described wraps a loader of curves, so that runs that only describe the libraries speak for the launches of their job or stack.
// Those are loaded once, if needed.
func Described(curvesOf func(*model.Series) ([]model.Curve, error), load func() ([]model.Description, error)) func(*model.Series) ([]model.Curve, error) {
	once := sync.OnceValues(func() (*descriptions, error) {
		all, err := load()
		return indexDescriptions(all), err
	})
	return func(series *model.Series) ([]model.Curve, error) {
		curves, err := curvesOf(series)
		known, notLoaded := once()
		if err = cmp.Or(err, notLoaded); err != nil || len(known.byJob)+len(known.ofStacks) == 0 {
			return curves, err
		}
		return known.complete(series, curves), nil
	}
}

// descriptions has the latest first. One that every job repeats is in ofStacks once.
type descriptions struct {
	byJob    map[string][]model.Description
	ofStacks []model.Description
}

func indexDescriptions(all []model.Description) *descriptions {
	known, seen := &descriptions{byJob: map[string][]model.Description{}}, map[string]bool{}
	slices.SortStableFunc(all, func(a, b model.Description) int { return b.Time.Compare(a.Time) })
	for _, d := range all {
		if d.Job != "" {
			known.byJob[d.Job] = append(known.byJob[d.Job], d)
		}
		if key := fmt.Sprintf("%q %q %q %q %p", d.System, d.Labels, d.Stack, d.Commit, d.Internals); len(d.Stack) > 0 && !seen[key] {
			known.ofStacks, seen[key] = append(known.ofStacks, d), true
		}
	}
	return known
}

// complete gives each launch the descriptions of its job, and then those that name its versions.
func (known *descriptions) complete(series *model.Series, curves []model.Curve) []model.Curve {
	// There is room for each output of ucx_info and ompi_info. Every sum copies the settings.
	const most = 8
	curves, sums, contexts := slices.Clone(curves), completer{}, map[*model.Context]*model.Context{}
	for i, curve := range curves {
		if curve.Context != nil && contexts[curve.Context] == nil {
			completed, added := *curve.Context, 0
			add := func(d model.Description, fits bool) {
				if fits && added < most && d.System == series.System && isPartOf(d.Labels, series.Labels) && (d.Commit == "" || d.Commit == curve.Commit) {
					completed.Internals, added = sums.add(completed.Internals, d.Internals), added+1
				}
			}
			for _, d := range known.byJob[curve.Job] {
				add(d, Agree(d.Stack, curve.Stack))
			}
			for _, d := range known.ofStacks {
				add(d, isPartOf(d.Stack, curve.Stack))
			}
			contexts[curve.Context] = &completed
		}
		curves[i].Context = contexts[curve.Context]
	}
	return curves
}

func isPartOf(part, whole map[string]string) bool {
	for key, value := range part {
		if other, has := whole[key]; !has || model.TrimTag(other) != model.TrimTag(value) {
			return false
		}
	}
	return true
}
