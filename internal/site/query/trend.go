package query

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"benchline/analysis"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/storage"
)

// ByTime is the TrendRequest.By of a trend over time.
const ByTime = "time"

const (
	defaultTrendLaunches = 2000
	maxTrendLaunches     = 20000
	maxTrendSizes        = 256
	timeSteps            = 60
)

// TrendRequest says how to lay out a series' history.
type TrendRequest struct {
	// By is a component or ByTime. Empty means the component with the most
	// versions, or time if no component has two.
	By string
	// Where picks the launches, as it would in a comparison.
	Where model.Selector
	// Branch, if set, is shown with all its commits, in place of the main line.
	Branch string
	// Sizes are those at which single launches are wanted. If there are none,
	// Pick of them are spread over the curve, or all if Pick is 0.
	Sizes []model.Size
	Pick  int
	// MaxLaunches is about how many launches to return.
	MaxLaunches int
}

// Trend is a series' history.
type Trend struct {
	Series model.Series `json:"series"`
	By     string       `json:"by"`
	// MPI is the implementation shown. Where several ran, they are not pooled: it is
	// By, or the last to run among the launches that were asked for.
	MPI string `json:"mpi,omitempty"`
	// Components are those that the history can be laid out by.
	Components []string `json:"components"`
	// Steps are the versions in order, or stretches of time. Their figures follow Sizes.
	Sizes []model.Size `json:"sizes"`
	Steps []Step       `json:"steps"`
	// Launches are in the order of their steps. Their values follow LaunchSizes.
	LaunchSizes []model.Size `json:"launch_sizes"`
	Launches    []Launch     `json:"launches"`
	// TotalLaunches is more than len(Launches) where the history was thinned.
	TotalLaunches int `json:"total_launches"`
	// Marks are the times at which a version first ran.
	Marks []Mark `json:"marks"`
}

// Step sums up the launches of one version, or of one stretch of time. A figure
// is null at a size that the step lacks.
type Step struct {
	Version  string     `json:"version,omitempty"`
	First    time.Time  `json:"first"`
	Last     time.Time  `json:"last"`
	Launches int        `json:"launches"`
	Median   []*float64 `json:"median"`
	Low      []*float64 `json:"low_quartile"`
	High     []*float64 `json:"high_quartile"`
}

// Launch is one launch in a trend.
type Launch struct {
	Run    string            `json:"run"`
	Time   time.Time         `json:"time"`
	Step   int               `json:"step"`
	Stack  map[string]string `json:"stack"`
	Values []*float64        `json:"values"`
}

// Mark is the first launch of one or more versions.
type Mark struct {
	Time     time.Time             `json:"time"`
	Versions []model.VersionChange `json:"versions"`
}

// ParseTrend reads a trend's layout from the parameters by, where, branch, sizes and max_launches.
func ParseTrend(values url.Values) (TrendRequest, error) {
	p := parameters{values: values}
	request := TrendRequest{By: model.CanonicalComponent(strings.TrimPrefix(values.Get("by"), "stack.")), Where: p.selector("where"), Branch: values.Get("branch")}
	if request.Sizes = p.sizes(); strings.Contains(request.By, ".") {
		request.By = values.Get("by") // A label's name keeps its case.
	}
	if text := values.Get("max_launches"); text != "" {
		var err error
		if request.MaxLaunches, err = strconv.Atoi(text); err != nil || request.MaxLaunches < 1 || request.MaxLaunches > maxTrendLaunches {
			p.fail("max_launches is %q; give a number from 1 to %d", text, maxTrendLaunches)
		}
	}
	return request, p.err
}

// Trend lays out a series' history.
func (s *Service) Trend(ctx context.Context, series *model.Series, request TrendRequest) (*Trend, error) {
	return limited(ctx, s, func(ctx context.Context) (*Trend, error) {
		curves, err := s.store.Curves(ctx, series.ID, storage.CurveFilter{Since: request.Where.Since, Until: request.Where.Until})
		if err != nil {
			return nil, err
		}
		mainLine := s.mainLine
		if request.Branch != "" && !mainLine.Has(request.Branch) {
			curves = slices.DeleteFunc(curves, func(c model.Curve) bool { return c.Branch != request.Branch })
			mainLine = model.MainLine{request.Branch}
		}
		curves = lineage.Select(series, curves, request.Where, mainLine)
		return layOut(series, analysis.Launches(curves), request)
	})
}

func layOut(series *model.Series, launches []model.Curve, request TrendRequest) (*Trend, error) {
	mpi, launches := keepOneMPI(launches, request.By)
	firstRuns, marks := versionHistory(launches)
	trend := &Trend{
		Series: *series, By: request.By, MPI: mpi, Components: append([]string{}, slices.Sorted(maps.Keys(firstRuns))...),
		Sizes: model.Spread(model.AllSizes(launches), maxTrendSizes), Steps: []Step{}, Launches: []Launch{}, Marks: marks,
	}
	if trend.By == "" {
		trend.By = busiestComponent(trend.Components, firstRuns)
	}
	if trend.By != ByTime && firstRuns[trend.By] == nil && len(launches) > 0 {
		if advice := acrossSeries(series, trend.By); advice != "" {
			return nil, model.Errorf(model.ErrInvalid, "a trend follows one series, and each value of %s is a series of its own; %s", trend.By, advice)
		}
		return nil, model.Errorf(model.ErrInvalid, "no launch of this trend has a version of %q; use one of: %s", trend.By, strings.Join(append(trend.Components, ByTime), ", "))
	}
	trend.LaunchSizes = model.Spread(request.Sizes, maxTrendSizes)
	if len(request.Sizes) == 0 {
		trend.LaunchSizes = model.Spread(trend.Sizes, cmp.Or(request.Pick, maxTrendSizes))
	}

	var versions []string
	var groups [][]model.Curve
	if trend.By == ByTime {
		groups = groupByTime(launches)
	} else {
		versions, groups = groupByVersion(launches, trend.By, firstRuns[trend.By])
	}
	for _, group := range groups {
		trend.TotalLaunches += len(group)
	}
	share := float64(cmp.Or(request.MaxLaunches, defaultTrendLaunches)) / float64(max(trend.TotalLaunches, 1))
	for i, group := range groups {
		step := summarise(group, trend.Sizes)
		if versions != nil {
			step.Version = versions[i]
		}
		trend.Steps = append(trend.Steps, step)
		for _, c := range thin(group, trend.LaunchSizes, int(share*float64(len(group)))) {
			trend.Launches = append(trend.Launches, Launch{c.Run, c.Time, i, model.OrEmpty(c.Stack), valuesAt(c, trend.LaunchSizes)})
		}
	}
	return trend, nil
}

// acrossSeries says where to lay a benchmark out by a key that tells series apart. It is empty for any other key.
func acrossSeries(series *model.Series, key string) string {
	kind, name, dotted := strings.Cut(key, ".")
	if !dotted {
		name = kind
	}
	values := url.Values{"benchmark": {series.Benchmark}, "metric": {series.Metric}, "system": {series.System}}
	switch {
	case name == model.OverNodes || name == model.OverRanks:
		values.Set("over", name)
		return "see the Scaling page, or GET /api/v1/scaling?" + values.Encode()
	case key == "system":
		values.Del("system")
	case kind != "label" && kind != "param":
		return ""
	}
	values.Set("by", key)
	return "see the Ranking page, or GET /api/v1/ranking?" + values.Encode()
}

func keepOneMPI(launches []model.Curve, by string) (mpi string, kept []model.Curve) {
	for i := len(launches) - 1; i >= 0 && mpi == ""; i-- {
		if stack := launches[i].Stack; !model.IsMPI(by) || stack[by] != "" {
			mpi = model.MPIOf(stack)
		}
	}
	return mpi, slices.DeleteFunc(launches, func(launch model.Curve) bool {
		own := model.MPIOf(launch.Stack)
		return mpi != "" && own != "" && own != mpi
	})
}

// versionHistory returns when each version of each component first ran.
func versionHistory(launches []model.Curve) (lineage.FirstRuns, []Mark) {
	firstRuns, marks := lineage.FirstRuns{}, []Mark{}
	latest := map[string]string{}
	for i, launch := range launches {
		if i > 0 && launch.Context == launches[i-1].Context {
			continue
		}
		var changes []model.VersionChange
		for component, version := range launch.Stack {
			version = model.TrimTag(version)
			if _, seen := firstRuns[component][version]; !seen && latest[component] != "" {
				changes = append(changes, model.VersionChange{Component: component, From: latest[component], To: version})
			}
			latest[component] = version
		}
		firstRuns.Add(launch.Stack, launch.Time)
		if changes != nil {
			slices.SortFunc(changes, func(a, b model.VersionChange) int { return strings.Compare(a.Component, b.Component) })
			marks = append(marks, Mark{launch.Time, changes})
		}
	}
	return firstRuns, marks
}

func busiestComponent(components []string, firstRuns lineage.FirstRuns) string {
	busiest, most := ByTime, 1
	for _, component := range components {
		if count := len(firstRuns[component]); count > most {
			busiest, most = component, count
		}
	}
	return busiest
}

func groupByVersion(launches []model.Curve, component string, firstRuns map[string]time.Time) ([]string, [][]model.Curve) {
	byVersion := map[string][]model.Curve{}
	for _, launch := range launches {
		version := model.TrimTag(launch.Stack[component])
		byVersion[version] = append(byVersion[version], launch)
	}
	versions := model.OrderVersions(firstRuns)
	groups := make([][]model.Curve, len(versions))
	for i, version := range versions {
		groups[i] = byVersion[version]
	}
	return versions, groups
}

// groupByTime cuts a history into stretches of about equal counts, and never inside a job.
func groupByTime(launches []model.Curve) [][]model.Curve {
	var groups [][]model.Curve
	length := (len(launches) + timeSteps - 1) / timeSteps
	for len(launches) > 0 {
		end := min(length, len(launches))
		for end < len(launches) && launches[end].Job != "" && launches[end].Job == launches[end-1].Job {
			end++
		}
		groups, launches = append(groups, launches[:end]), launches[end:]
	}
	return groups
}
