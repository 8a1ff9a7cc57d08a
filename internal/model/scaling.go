package model

// The counts that a benchmark can be laid out over.
const (
	OverRanks = "ranks"
	OverNodes = "nodes"
)

// Scale is the size of a job. A count that is not known is 0.
type Scale struct {
	Ranks int `json:"ranks,omitempty"`
	Nodes int `json:"nodes,omitempty"`
}

// Count returns the ranks or the nodes.
func (s Scale) Count(over string) int {
	if over == OverNodes {
		return s.Nodes
	}
	return s.Ranks
}

// ScalingTrend says how head's loss moves as the count rises.
type ScalingTrend string

// The trends. Flat means that neither of the others was shown.
const (
	Grows   ScalingTrend = "grows"
	Shrinks ScalingTrend = "shrinks"
	Flat    ScalingTrend = "flat"
)

// ComparedScaling is head against base in one benchmark, at each count that both ran. Its series is head's, without the counts.
type ComparedScaling struct {
	Series
	Stack  map[string]string `json:"stack"`
	Over   string            `json:"over"`
	Counts []int             `json:"counts"`
	// Scales give both the ranks and the nodes of each count.
	Scales []Scale `json:"scales"`
	// ChangePct is the geometric mean of head's median over base's, at Sizes:
	// those that changed at any count or, if none did, all.
	ChangePct []float64    `json:"change_pct"`
	Sizes     []Size       `json:"sizes"`
	Trend     ScalingTrend `json:"trend"`
	// Untested says that the launches are too few to show any trend.
	Untested bool `json:"untested"`
}

// Scaling lays benchmarks out against the number of ranks or nodes.
type Scaling struct {
	By     []string        `json:"by"`
	Series []SeriesScaling `json:"series"`
	Notes  []string        `json:"notes"`
}

// SeriesScaling is one benchmark in one setting. Its series and stack hold what all its lines share.
type SeriesScaling struct {
	Series
	Stack  map[string]string `json:"stack"`
	Over   string            `json:"over"`
	Counts []int             `json:"counts"`
	Sizes  []Size            `json:"sizes"`
	Lines  []ScalingLine     `json:"lines"`
	Notes  []string          `json:"notes"`
}

// ScalingLine is one version, system or setting, at the counts that it ran.
type ScalingLine struct {
	Name string `json:"name"`
	// Selector picks the line's runs from among those of its benchmark.
	Selector string            `json:"selector"`
	Stack    map[string]string `json:"stack"`
	Points   []ScalingPoint    `json:"points"`
}

// ScalingPoint sums up the launches at one count. Its figures follow the sizes, and are null at one that it lacks.
type ScalingPoint struct {
	Count int `json:"count"`
	Scale
	// Series is the id of the series at this count.
	Series   string     `json:"series"`
	Launches int        `json:"launches"`
	Median   []*float64 `json:"median"`
	Low      []*float64 `json:"low_quartile"`
	High     []*float64 `json:"high_quartile"`
}

// Median returns the line's median at a count, and at the size with the given index, or nil.
func (l *ScalingLine) Median(count, size int) *float64 {
	if point := l.At(count); point != nil {
		return point.Median[size]
	}
	return nil
}

// At returns the line's point at a count, or nil.
func (l *ScalingLine) At(count int) *ScalingPoint {
	for i := range l.Points {
		if l.Points[i].Count == count {
			return &l.Points[i]
		}
	}
	return nil
}
