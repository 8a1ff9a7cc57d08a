package model

import (
	"slices"
	"time"
)

// Sweep is what launches between pairs of nodes show of the nodes and their links.
type Sweep struct {
	// Verdict is a regression if a node or a link is named, and inconclusive if more pairs must run.
	Verdict      Verdict   `json:"verdict"`
	ThresholdPct float64   `json:"threshold_pct"`
	System       string    `json:"system,omitempty"`
	Job          string    `json:"job,omitempty"`
	Began        time.Time `json:"began,omitzero"`
	Ended        time.Time `json:"ended,omitzero"`
	PairCount    int       `json:"pair_count"`
	LaunchCount  int       `json:"launch_count"`

	// Nodes and Links have the worst first. The links of a named node are not listed again.
	Nodes []NodeFault `json:"nodes"`
	Links []LinkFault `json:"links"`
	// Undecided are slow or failed pairs whose cause the sweep cannot tell. Next are the pairs that would.
	Undecided []LinkFault `json:"undecided"`
	Next      []NextPair  `json:"next"`

	// The hosts of a group are nearer to each other than to the rest.
	Groups [][]string `json:"groups"`
	// Unplaced are the hosts in no group, for want of a measurement. With Groups, they hold every host once.
	Unplaced []string `json:"unplaced,omitempty"`
	// Crossing is what it costs to leave a group, if there are several.
	Crossing *Fault `json:"crossing,omitempty"`

	Series []SweptSeries `json:"series"`
	// Others are the system's sweeps, newest first. Files have none.
	Others []SweepSummary `json:"sweeps,omitempty"`
	Notes  []string       `json:"notes"`
}

// FaultKind says what is wrong with a node or a link.
type FaultKind string

// The kinds of fault.
const (
	SlowFault    FaultKind = "slow"
	FailingFault FaultKind = "failing"
)

// Fault is the figure and the evidence for a node or a link, from the series that shows it most.
type Fault struct {
	Kind      FaultKind `json:"kind,omitempty"`
	Benchmark string    `json:"benchmark"`
	// Slowness is nil for failures.
	*Slowness
	// Evidence is a phrase, such as "slow with 7 of 7 partners".
	Evidence string `json:"evidence"`
	// Runs are a few of those that show it.
	Runs []string `json:"runs"`
}

// Slowness is how some pairs differ from their like over a band of sizes.
type Slowness struct {
	// Series is an index into the sweep's.
	Series int  `json:"series"`
	From   Size `json:"from"`
	To     Size `json:"to"`
	// ChangePct is in the metric's own unit, so lost bandwidth is negative.
	ChangePct float64 `json:"change_pct"`
	// Value and Typical are medians at Size, where they are furthest apart.
	Size    Size    `json:"size"`
	Value   float64 `json:"value"`
	Typical float64 `json:"typical"`
}

// Band gives the sizes and the change as a band.
func (s *Slowness) Band() Band {
	return Band{Kind: Worse, From: s.From, To: s.To, ChangePct: s.ChangePct}
}

// NodeFault is a node that is slow, or whose launches keep failing.
type NodeFault struct {
	Host string `json:"host"`
	Fault
}

// LinkFault is a pair that is slow or fails.
type LinkFault struct {
	Hosts [2]string `json:"hosts"`
	Fault
}

// NextPair is a launch that would help to settle a doubt.
type NextPair struct {
	Hosts  [2]string `json:"hosts"`
	Reason string    `json:"reason"`
}

// SweptSeries is one series' pairs under one stack.
type SweptSeries struct {
	Series
	Stack map[string]string `json:"stack"`
	// From and To are the sizes that the pairs' figures cover: those that show most.
	From  Size        `json:"from"`
	To    Size        `json:"to"`
	Pairs []SweptPair `json:"pairs"`
}

// SweptPair is one pair of hosts in one series. Value and ChangePct are null if it has no result at the sizes.
type SweptPair struct {
	Hosts [2]string `json:"hosts"`
	// Value is at the series' largest covered size. ChangePct is against the typical pair within a group.
	Value     *float64 `json:"value"`
	ChangePct *float64 `json:"change_pct"`
	Launches  int      `json:"launches"`
	Failed    int      `json:"failed,omitempty"`
	// Run is the latest, and Table the ordinal of the pair's table in it.
	Run   string `json:"run"`
	Table int    `json:"table"`
}

// SweepSummary names a sweep: by its job or, without one, by when it ended.
type SweepSummary struct {
	Job      string    `json:"job,omitempty"`
	Ended    time.Time `json:"ended"`
	Launches int       `json:"launches"`
}

// Suspects lists the hosts that are slow or failing, once each.
func (s *Sweep) Suspects() []string {
	hosts := make([]string, len(s.Nodes))
	for i, node := range s.Nodes {
		hosts[i] = node.Host
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// SlowHosts are hosts whose launches a comparison left out, on both sides, for being slower than the others.
type SlowHosts struct {
	Hosts []string `json:"hosts"`
	// InBase and InHead say on which sides they were slow.
	InBase bool `json:"in_base"`
	InHead bool `json:"in_head"`
	// ChangePct is against the same side's other launches, at the sizes where it shows best.
	ChangePct    float64 `json:"change_pct"`
	BaseLaunches int     `json:"base_launches"`
	HeadLaunches int     `json:"head_launches"`
}
