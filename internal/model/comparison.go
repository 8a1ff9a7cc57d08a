package model

import "time"

// Verdict is the answer to "did it get slower?".
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Regression   Verdict = "regression"
	Inconclusive Verdict = "inconclusive"
)

// Comparison is the result of comparing a head with a base.
type Comparison struct {
	Verdict Verdict  `json:"verdict"`
	Reasons []string `json:"reasons"`
	// DetectablePct is the largest of the series', if any was tested: what a pass could have seen in them all.
	DetectablePct *float64 `json:"detectable_pct,omitempty"`
	ThresholdPct  float64  `json:"threshold_pct"`
	Alpha         float64  `json:"alpha"`
	// Base and Head say what was compared: resolved selectors, or file names.
	Base    string             `json:"base"`
	Head    string             `json:"head"`
	Missing []Cell             `json:"missing"`
	Failed  []Cell             `json:"failed"`
	New     []Cell             `json:"new"`
	Series  []SeriesComparison `json:"series"`
	// Scaling has an entry for each benchmark that both sides ran at three or more counts.
	Scaling []ComparedScaling `json:"scaling,omitempty"`
	Notes   []string          `json:"notes"`
	// Settings are the differences between the sides' effective configurations, the likeliest to matter first.
	Settings []SettingChange `json:"settings,omitempty"`
	// SlowHosts are those of all series.
	SlowHosts []string `json:"slow_hosts,omitempty"`
	// FailingHosts are those whose failed launches do not count against head.
	FailingHosts []string `json:"failing_hosts,omitempty"`
	// Causes and Diagnosis are set only by experiments.
	Causes    []Cause    `json:"causes,omitzero"`
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
}

// Cell is a benchmark, in one setting, that only one side measured.
type Cell struct {
	System    string            `json:"system"`
	Benchmark string            `json:"benchmark"`
	Params    map[string]string `json:"params"`
	Labels    map[string]string `json:"labels"`
	// Sizes is set where only these sizes are concerned.
	Sizes  []Size `json:"sizes,omitempty"`
	Reason string `json:"reason,omitempty"`
	Run    string `json:"run,omitempty"`
}

// SeriesComparison is the result for one series under one shared stack.
type SeriesComparison struct {
	Series
	Stack        map[string]string `json:"stack"`
	BaseStack    map[string]string `json:"base_stack"`
	HeadStack    map[string]string `json:"head_stack"`
	AlsoChanged  []string          `json:"also_changed"`
	Differences  []Difference      `json:"differences"`
	Verdict      Verdict           `json:"verdict"`
	BaseLaunches int               `json:"base_launches"`
	HeadLaunches int               `json:"head_launches"`
	// DetectablePct is null where there are too few launches for a test.
	DetectablePct *float64 `json:"detectable_pct"`
	// SingleJobs says that each side is one job of its own, and that nothing shows how much jobs differ.
	SingleJobs bool `json:"single_jobs,omitempty"`
	// LaunchesNeeded, a side, would probably settle an inconclusive result.
	LaunchesNeeded int             `json:"launches_needed,omitempty"`
	Bands          []Band          `json:"bands"`
	MissedFloors   []MissedFloor   `json:"missed_floors,omitempty"`
	Points         []ComparedPoint `json:"points"`
	// SlowHosts is set where the verdict is without some launches.
	SlowHosts *SlowHosts `json:"slow_hosts,omitempty"`
	// Command is head's command line, where it was recorded.
	Command string   `json:"command,omitempty"`
	Notes   []string `json:"notes"`
}

// Difference is a stack.NAME or info.KEY whose values differ between the sides.
type Difference struct {
	Key  string   `json:"key"`
	Base []string `json:"base"`
	Head []string `json:"head"`
}

// MissedFloor is an absolute limit from the rules that head does not reach.
type MissedFloor struct {
	Size  Size    `json:"size"`
	Limit float64 `json:"limit"`
	Value float64 `json:"value"`
}

// ComparedPoint holds both sides' medians at one size, each with its quartiles,
// and the change there with its interval. What a side lacks is null.
type ComparedPoint struct {
	Size       Size        `json:"size"`
	Base       *float64    `json:"base"`
	Head       *float64    `json:"head"`
	BaseSpread *[2]float64 `json:"base_spread,omitempty"`
	HeadSpread *[2]float64 `json:"head_spread,omitempty"`
	ChangePct  *float64    `json:"change_pct,omitempty"`
	LowPct     *float64    `json:"low_pct,omitempty"`
	HighPct    *float64    `json:"high_pct,omitempty"`
	// BaseBusBandwidth and HeadBusBandwidth are the medians, in MB/s, that go with a time of NCCL's.
	BaseBusBandwidth *float64 `json:"base_bus_bandwidth,omitempty"`
	HeadBusBandwidth *float64 `json:"head_bus_bandwidth,omitempty"`
}

// ChangePoint is a lasting step in a series' history.
type ChangePoint struct {
	// Time and Run are those of the first changed run.
	Time time.Time `json:"time"`
	Run  string    `json:"run"`
	// Cause is "version" where Versions changed at the step, and otherwise "drift".
	Cause    string          `json:"cause"`
	Versions []VersionChange `json:"versions"`
	// Bands has the leading one first.
	Bands []Band `json:"bands"`
	// Stacks are those in which the step shows.
	Stacks []map[string]string `json:"stacks"`
}

// VersionChange is one component's move from a version to another.
type VersionChange struct {
	Component string `json:"component"`
	From      string `json:"from"`
	To        string `json:"to"`
}

// The reasons for a verdict. The first three make a regression, and the others an inconclusive result.
const (
	ReasonSlower         = "slower"
	ReasonFloor          = "floor"
	ReasonFailed         = "failed"
	ReasonMissing        = "missing"
	ReasonTooFewLaunches = "too_few_launches"
	ReasonInsensitive    = "insensitive"
	ReasonNothingMatched = "nothing_matched"
)
