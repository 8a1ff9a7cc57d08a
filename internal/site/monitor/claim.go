package monitor

import (
	"cmp"
	"math"
	"slices"
	"time"

	"benchline/internal/model"
)

// symptom says which check made a claim.
type symptom string

const (
	// step is a version that is slower than the one before.
	step symptom = "step"
	// shift is a change point in time: within one stack, or among builds too short-lived for a step.
	shift symptom = "shift"
	// creep is a slowdown that built up with no step or shift to show for it.
	creep   symptom = "creep"
	floor   symptom = "floor"
	failure symptom = "failure"
	silence symptom = "silence"
)

// claim is one series' evidence of one cause. A finding is the sum of its claims.
type claim struct {
	Finding string               `json:"finding"`
	Symptom symptom              `json:"symptom"`
	Series  model.AffectedSeries `json:"series"`
	// Factor is how many times worse the series has become.
	Factor   float64               `json:"factor,omitempty"`
	Versions []model.VersionChange `json:"versions,omitempty"`
	// Luck is how many of the system's series luck alone could be expected to give such a claim.
	Luck float64 `json:"luck,omitempty"`
	// Commit is the one that came with a shift, if one did.
	Commit string `json:"commit,omitempty"`
	// Onset brackets the moment at which the cause arose.
	Onset window    `json:"onset"`
	Since time.Time `json:"since"`
	Base  side      `json:"base,omitzero"`
	Head  side      `json:"head,omitzero"`
	Fix   *fix      `json:"fix,omitempty"`
}

// side records what a claim compared, so that it can be checked again.
type side struct {
	Selector string   `json:"selector,omitempty"`
	Track    string   `json:"track,omitempty"`
	Launches []string `json:"launches,omitempty"`
}

// fix is the first launch that showed a series to be well again.
type fix struct {
	Launch string    `json:"launch,omitempty"`
	Time   time.Time `json:"time"`
	// In names the versions that brought it, if any did.
	In string `json:"in,omitempty"`
}

type window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (w window) overlaps(other window) bool {
	return !w.To.Before(other.From) && !other.To.Before(w.From)
}

func (w window) holds(moment time.Time) bool { return w.overlaps(window{moment, moment}) }

func (w window) within(other window) window {
	return window{later(w.From, other.From), earlier(w.To, other.To)}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func (c *claim) kind() model.FindingKind {
	switch {
	case c.Symptom == failure:
		return model.FailureFinding
	case c.Symptom == silence:
		return model.SilenceFinding
	case c.Symptom == creep || c.Symptom == shift && len(c.Versions) == 0:
		return model.DriftFinding
	}
	return model.RegressionFinding
}

// isTentative reports whether the claim needs others, or more launches, to raise a finding.
func (c *claim) isTentative() bool { return c.Luck > luckBudget }

func (c *claim) isTimed() bool { return c.Symptom == shift || c.Symptom == creep }

// setBands records the slowed bands, worst first.
func (c *claim) setBands(bands []model.Band) {
	better := c.Series.Better
	c.Series.Bands = slices.SortedStableFunc(slices.Values(bands), func(a, b model.Band) int {
		return cmp.Compare(weight(b, better), weight(a, better))
	})
	c.Factor = c.Series.Bands[0].Slowdown(better)
}

// weight ranks bands, so that a wide one comes before a slightly steeper spike.
func weight(band model.Band, better model.Better) float64 {
	octaves := 1 + math.Log2(float64(max(band.To, 1)/max(band.From, 1)))
	return math.Log(band.Slowdown(better)) * math.Sqrt(octaves)
}

func (c *claim) weight() float64 {
	if len(c.Series.Bands) == 0 {
		return math.Log(max(c.Factor, 1))
	}
	return weight(c.Series.Bands[0], c.Series.Better)
}

// sharesSizes reports whether two claims of a series concern some of the same sizes.
func (c *claim) sharesSizes(other *claim) bool {
	return slices.ContainsFunc(c.Series.Bands, func(band model.Band) bool { return touches(band, other.Series.Bands) })
}

func touches(band model.Band, others []model.Band) bool {
	return slices.ContainsFunc(others, func(other model.Band) bool { return band.From <= other.To && other.From <= band.To })
}

func findClaim(claims []*claim, matches func(*claim) bool) *claim {
	if i := slices.IndexFunc(claims, matches); i >= 0 {
		return claims[i]
	}
	return nil
}
