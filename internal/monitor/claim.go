package monitor

import (
	"cmp"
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

func (c *claim) isTimed() bool { return c.Symptom == shift || c.Symptom == creep }

// setBands records the slowed bands, worst first.
func (c *claim) setBands(bands []model.Band) {
	better := c.Series.Better
	c.Series.Bands = slices.SortedStableFunc(slices.Values(bands), func(a, b model.Band) int {
		return cmp.Compare(b.Slowdown(better), a.Slowdown(better))
	})
	c.Factor = c.Series.Bands[0].Slowdown(better)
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
