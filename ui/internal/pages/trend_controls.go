package pages

import (
	"cmp"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/ui/internal/chart"
)

// optionLength is about what a closed list has room for.
const optionLength = 26

// trendControls are a trend's form, showing what was chosen or assumed.
type trendControls struct {
	By                      string
	Layouts, MPIs, Branches []choice
	Pins                    []pin
	Pooled                  []string
	// From and To are empty where the zoom is typed.
	From, To     []choice
	Sizes        []sizeChoice
	TooManySizes bool
	// Colours lets each line keep its colour while others come and go.
	Colours string
}

type pin struct {
	Component string
	Choices   []choice
}

type sizeChoice struct {
	choice
	Tone string
}

// focusRequest reads a trend's address. The request is good for laying out the form even if there is a mistake.
func (v *visit) focusRequest(series *model.SeriesSummary) (request query.FocusRequest, mistake error) {
	request.TrendRequest, mistake = query.ParseTrend(withPrintedTimes(v.query))
	request.MPI, request.Pins = v.query.Get("mpi"), map[string]string{}
	for key := range v.query {
		if component, isPin := strings.CutPrefix(key, "stack."); isPin {
			request.Pins[model.CanonicalComponent(component)] = v.query.Get(key)
		}
	}
	since, _, fromErr := readPeriod(v.query.Get("from"), series.Last)
	_, until, toErr := readPeriod(v.query.Get("to"), series.Last)
	if request.By == "" && cmp.Or(fromErr, toErr) == nil && (!since.IsZero() || !until.IsZero()) {
		request.By = query.ByTime
	}
	if request.By == query.ByTime {
		request.Where.Since, request.Where.Until = cmp.Or(since, request.Where.Since), cmp.Or(until, request.Where.Until)
		mistake = cmp.Or(mistake, inField("from", "From", fromErr), inField("to", "To", toErr))
	}
	return request, mistake
}

func (v *visit) trendControls(focus *query.Focus) trendControls {
	c := trendControls{By: focus.By}
	for _, by := range append(slices.Clone(focus.Components), query.ByTime) {
		kept := only(v.query, "sizes", "colours", "scale", "against", "branch", "mpi", "where")
		c.Layouts = append(c.Layouts, choice{v.PathPrefix + "/series/" + v.id() + queryString(edited(kept, "by", by)), words.Component(by), by == focus.By})
	}
	for _, mpi := range focus.MPIs {
		c.MPIs = append(c.MPIs, choice{mpi, words.Component(mpi), mpi == focus.MPI})
	}
	if len(focus.Branches) > 0 {
		c.Branches = choices("Main line", focus.Branches, focus.Branch)
	}
	for _, pinned := range focus.Pins {
		c.Pins = append(c.Pins, pin{pinned.Component, pinChoices(pinned)})
	}
	for _, component := range focus.Pooled {
		c.Pooled = append(c.Pooled, words.Component(component))
	}
	return c
}

func pinChoices(pinned query.Pin) []choice {
	versions, _ := firstOf(pinned.Versions, maxOffered)
	if !slices.Contains(versions, pinned.Chosen) && pinned.Chosen != query.AnyVersion && pinned.Chosen != query.NoVersion {
		versions = append(slices.Clone(versions), pinned.Chosen)
	}
	offered := append([]choice{{query.AnyVersion, "Any", pinned.Chosen == query.AnyVersion}}, versionChoices(versions, pinned.Chosen)...)
	if pinned.Optional || pinned.Chosen == query.NoVersion {
		offered = append(offered, choice{query.NoVersion, "None", pinned.Chosen == query.NoVersion})
	}
	return offered
}

func versionChoices(versions []string, chosen string) []choice {
	offered := make([]choice, len(versions))
	for i, label := range words.Distinguish(versions, optionLength) {
		offered[i] = choice{versions[i], label, versions[i] == chosen}
	}
	return offered
}

// zoomChoices offers an open end, which is chosen unless one of the versions is.
func zoomChoices(open string, versions []string, chosen int) []choice {
	offered := append([]choice{{Label: open}}, versionChoices(versions, "")...)
	offered[chosen+1].Chosen = true
	return offered
}

func sizeChoices(history chart.History) []sizeChoice {
	var offered []sizeChoice
	for _, size := range history.Sizes {
		one := sizeChoice{choice: choice{Value: size.Number(), Label: history.Series.Axis.Format(size)}}
		if slices.Contains(history.LaunchSizes, size) {
			one.Chosen, one.Tone = true, history.Palette.Tone(size)
		}
		if size != model.NoSize {
			offered = append(offered, one)
		}
	}
	return offered
}

// focusOnChange asks for the trend that shows a step of some versions, or a change in time, under a stack.
// The stack's other versions are pinned only if they held throughout.
func focusOnChange(versions []model.VersionChange, stack map[string]string, held bool) query.FocusRequest {
	request := query.FocusRequest{MPI: model.MPIOf(stack), Pins: map[string]string{}}
	if request.By = query.ByTime; len(versions) == 1 {
		request.By = versions[0].Component
	}
	for component, version := range stack {
		if held && !slices.ContainsFunc(versions, func(v model.VersionChange) bool { return v.Component == component }) {
			request.Pins[component] = model.TrimTag(version)
		}
	}
	return request
}

// trendOf leads from a comparison of two stacks to the trend that has them both.
func (v *visit) trendOf(series *model.SeriesComparison) string {
	versions := lineage.Changes(series.BaseStack, series.HeadStack)
	if len(versions) == 0 {
		return v.trendLink(series.ID, query.FocusRequest{MPI: model.MPIOf(series.HeadStack)})
	}
	return v.trendLink(series.ID, focusOnChange(versions, series.Stack, true))
}

func (v *visit) trendLink(seriesID string, request query.FocusRequest) string {
	if seriesID == "" {
		return ""
	}
	pairs := []string{"by", request.By, "mpi", request.MPI}
	for component, version := range request.Pins {
		pairs = append(pairs, "stack."+component, version)
	}
	return v.link("/series/"+seriesID, pairs...)
}
