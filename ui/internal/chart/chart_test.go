package chart

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/model"
	"benchline/internal/site/query"
)

func TestEverySizeHasAPlaceOfItsOwn(t *testing.T) {
	for _, c := range []struct {
		axis  *model.Axis
		sizes []model.Size
		want  []float64
	}{
		{nil, []model.Size{0, 4, 8, 1024}, []float64{1, 2, 3, 10}},
		{nil, []model.Size{model.NoSize}, []float64{0}},
		{nil, []model.Size{model.NoSize, 0, 1}, []float64{-2, -1, 0}},
		{&model.Axis{Name: "threads", Scale: "linear"}, []model.Size{0, 1, 16}, []float64{0, 1, 16}},
	} {
		var got []float64
		for _, step := range sizeSteps(c.axis, c.sizes) {
			got = append(got, step.At)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v stand at %v, want %v", c.sizes, got, c.want)
		}
	}
}

func TestAFallToZeroStaysOnTheChart(t *testing.T) {
	result := &model.SeriesComparison{Points: []model.ComparedPoint{
		{Size: 1, Base: new(5.0), Head: new(0.0), ChangePct: new(-100.0)},
		{Size: 2, Base: new(5.0)},
	}}
	curves, change := Curves(result), Change(result, 5)
	if curves.Y.Scale != "linear" || *change.Lines[0].Values[0] <= 0 || change.Lines[0].Values[1] != nil {
		t.Errorf("the curves are on a %s scale, and the change is %v", curves.Y.Scale, change.Lines[0].Values)
	}
	if _, err := json.Marshal([]any{curves, change, ChangeSpark(result)}); err != nil {
		t.Error(err)
	}
}

// history has one size, and a version for each median, whose quartiles lie spread to either side. A median of 0 is a gap.
func history(better model.Better, spread float64, medians ...float64) History {
	trend := &query.Trend{Series: model.Series{Unit: "us", Better: better}, By: "ucx", Sizes: []model.Size{8}}
	for i, median := range medians {
		step := query.Step{Version: strings.Repeat("i", i+1), Launches: 5, Median: []*float64{&median}, Low: []*float64{new(median - spread)}, High: []*float64{new(median + spread)}}
		if median == 0 {
			step.Median[0] = nil
		}
		trend.Steps = append(trend.Steps, step)
	}
	return History{Trend: trend}
}

func TestHeatIsColouredByWhatIsWorseForTheMetric(t *testing.T) {
	confirmed := history(model.Lower, 20, 100, 130)
	confirmed.Changes = []query.ShownChange{{ChangePoint: model.ChangePoint{Versions: []model.VersionChange{{Component: "ucx", From: "i", To: "ii"}}, Bands: []model.Band{{From: 8, To: 8}}}}}
	rolledBack := history(model.Lower, 1, 100, 130, 130)
	rolledBack.Changes = []query.ShownChange{{ChangePoint: model.ChangePoint{Versions: []model.VersionChange{{Component: "ucx", From: "iii", To: "ii"}}, Bands: []model.Band{{From: 8, To: 8}}}}}
	for name, c := range map[string]struct {
		history  History
		previous bool
		want     []string
	}{
		"latency":           {history(model.Lower, 1, 100, 104, 130, 40), false, []string{"100 µs", "+4%", "+30% worse depth3", "-60% better depth4"}},
		"bandwidth":         {history(model.Higher, 1, 100, 107, 85), false, []string{"100 µs", "+7% better depth1", "-15% worse depth2"}},
		"against previous":  {history(model.Lower, 1, 100, 300, 300), true, []string{"100 µs", "3× worse depth4", "0%"}},
		"across gaps":       {history(model.Lower, 1, 0, 100, 0, 120), true, []string{"gap", "100 µs", "gap", "+20% worse depth2"}},
		"within the spread": {history(model.Lower, 20, 100, 130), false, []string{"100 µs", "+30% worse depth3 unsure"}},
		"a change point":    {confirmed, false, []string{"100 µs", "+30% worse depth3 sure"}},
		"a step backwards":  {rolledBack, true, []string{"100 µs", "+30% worse depth3", "0%"}},
	} {
		var got []string
		for _, cell := range c.history.Heat(c.previous).Rows[0].Cells {
			got = append(got, strings.TrimSpace(cell.Text+" "+cell.Class))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
