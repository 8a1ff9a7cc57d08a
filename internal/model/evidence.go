package model

import (
	"math"
	"time"
)

// Symptom says which check found some evidence. The values are stored.
type Symptom string

// The symptoms.
const (
	// VersionStep is a version that is slower than its predecessor.
	VersionStep Symptom = "step"
	// LevelShift is a change point in a sequence: within one stack, or among builds of few launches each.
	LevelShift Symptom = "shift"
	// Creep is a slowdown that built up with no step to show for it.
	Creep       Symptom = "creep"
	FloorMissed Symptom = "floor"
	Failing     Symptom = "failure"
	Silent      Symptom = "silence"
	// SlowNode is a host that is slow with its partners in a sweep.
	SlowNode Symptom = "node"
)

// WorstFactor bounds the factor of a slowdown, so that failures can come first.
const WorstFactor = 999

// RetiredAfter is how long the rest must run on without a stack or a series before it counts as given up.
const RetiredAfter = 14 * 24 * time.Hour

// Evidence is what one series shows of one cause. A finding is the sum of its evidence.
type Evidence struct {
	// Finding is empty until the cause has been looked up.
	Finding string `json:"finding"`
	// Former are the findings of the earlier evidence that this replaces, where the diagnosis changed.
	Former  []string       `json:"-"`
	Symptom Symptom        `json:"symptom"`
	Series  AffectedSeries `json:"series"`
	// Host is set for a SlowNode.
	Host string `json:"host,omitempty"`
	// Factor is how many times worse the series has become.
	Factor   float64         `json:"factor,omitempty"`
	Versions []VersionChange `json:"versions,omitempty"`
	// Together says that it takes all of Versions, and not just one of them.
	Together bool `json:"together,omitempty"`
	// Risk is how many of the system's series bimodal noise alone could be expected to give such evidence.
	Risk float64 `json:"luck,omitempty"`
	// Commit is the one that came with a shift, if one did.
	Commit string `json:"commit,omitempty"`
	// Onset brackets the moment at which the cause arose.
	Onset Window       `json:"onset"`
	Since time.Time    `json:"since"`
	Base  Side         `json:"base,omitzero"`
	Head  Side         `json:"head,omitzero"`
	Floor *MissedFloor `json:"floor,omitempty"`
	Fix   *Fix         `json:"fix,omitempty"`
}

// Side is one side of a comparison that shows some evidence.
type Side struct {
	Selector string `json:"selector,omitempty"`
}

// Fix is the first launch that showed a series to be well again.
type Fix struct {
	Time time.Time `json:"time"`
	// Versions are those that brought it, if any did.
	Versions []VersionChange `json:"versions,omitempty"`
}

// Kind is that of a finding which the evidence leads.
func (e *Evidence) Kind() FindingKind {
	switch {
	case e.Symptom == Failing:
		return FailureFinding
	case e.Symptom == Silent:
		return SilenceFinding
	case e.Symptom == SlowNode:
		return NodeFinding
	case e.Symptom == Creep || e.Symptom == LevelShift && len(e.Versions) == 0:
		return DriftFinding
	}
	return RegressionFinding
}

// Weight ranks evidence as its leading band does.
func (e *Evidence) Weight() float64 {
	if len(e.Series.Bands) == 0 {
		return math.Log(max(e.Factor, 1))
	}
	return e.Series.Bands[0].Weight(e.Series.Better)
}

// Window is a closed interval of time.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Overlaps reports whether two windows share a moment.
func (w Window) Overlaps(other Window) bool {
	return !w.To.Before(other.From) && !other.To.Before(w.From)
}

// Holds reports whether a moment is in the window.
func (w Window) Holds(moment time.Time) bool { return w.Overlaps(Window{moment, moment}) }

// Intersect returns what two overlapping windows share.
func (w Window) Intersect(other Window) Window {
	return Window{Later(w.From, other.From), Earlier(w.To, other.To)}
}

// Later is the max of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earlier is the min of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
