package monitor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"benchline/internal/model"
)

// mostCauses bounds a system's register. The oldest are forgotten.
const mostCauses = 2000

// cause is an entry in a system's register, which gives claims their finding. It
// speaks of versions and times and never of series, so that a finding and its
// triage outlive a re-parse.
type cause struct {
	Finding  string                `json:"finding"`
	Symptom  symptom               `json:"symptom"`
	Versions []model.VersionChange `json:"versions,omitempty"`
	Onset    window                `json:"onset"`
}

// findingOf returns the id of the finding for a new claim's cause, and registers the cause if it is new too.
func (r *round) findingOf(ctx context.Context, c *claim) (id string, err error) {
	system := c.Series.System
	register := func(causes *[]cause) error {
		index, err := r.match(ctx, *causes, c)
		if index < 0 {
			id = newID(system, c, *causes)
			*causes = append((*causes)[max(len(*causes)+1-mostCauses, 0):], cause{id, c.Symptom, c.Versions, c.Onset})
		} else {
			id = (*causes)[index].Finding
			(*causes)[index].narrow(c)
		}
		return err
	}
	for {
		if _, err = r.causes.Update(ctx, system, register); !errors.Is(err, model.ErrNotFound) {
			return id, err
		}
		if err = r.causes.Create(ctx, system, []cause{}); err != nil && !errors.Is(err, model.ErrConflict) {
			return "", err
		}
	}
}

// match finds a claim's cause by its versions, or else by its time. It returns -1 if there is none.
func (r *round) match(ctx context.Context, causes []cause, c *claim) (int, error) {
	for _, byVersions := range []bool{true, false} {
		for i, known := range slices.Backward(causes) {
			if family(known.Symptom) != family(c.Symptom) || byVersions && !nested(known.Versions, c.Versions) || !byVersions && !known.coincides(c) {
				continue
			}
			if hides, err := r.wouldHide(ctx, known, c, byVersions); err != nil {
				return -1, err
			} else if !hides {
				return i, nil
			}
		}
	}
	return -1, nil
}

// wouldHide reports whether a fault that lasts would vanish into a finding that it
// merely overlaps, and that nobody looks at or would be told of again.
func (r *round) wouldHide(ctx context.Context, known cause, c *claim, byVersions bool) (bool, error) {
	sameTarget := slices.ContainsFunc(c.Versions, func(a model.VersionChange) bool {
		return slices.ContainsFunc(known.Versions, func(b model.VersionChange) bool { return a.Component == b.Component && a.To == b.To })
	})
	if c.Fix != nil || byVersions && sameTarget {
		return false, nil
	}
	finding, err := r.store.Finding(ctx, known.Finding)
	if errors.Is(err, model.ErrNotFound) {
		return false, nil
	}
	return err == nil && (finding.State == model.Resolved && !wasWithdrawn(finding) || finding.State == model.FalseAlarm && byVersions), err
}

// family groups the symptoms that one cause can have.
func family(s symptom) symptom {
	if s == failure || s == silence {
		return s
	}
	return step
}

// coincides reports whether time ties a claim to a cause. Two exact but different
// steps are two causes, whenever they ran; and creep spans too long a time to be tied to a step.
func (k cause) coincides(c *claim) bool {
	isExact := func(s symptom, versions []model.VersionChange) bool {
		return len(versions) > 0 && s != shift && s != creep
	}
	known, claimed := isExact(k.Symptom, k.Versions), isExact(c.Symptom, c.Versions)
	return k.Onset.overlaps(c.Onset) && (!known || !claimed) && (!known || c.Symptom != creep) && (!claimed || k.Symptom != creep)
}

// narrow keeps what a cause and a claim of it agree on, so that a vague cause cannot gather unrelated ones.
func (k *cause) narrow(c *claim) {
	if k.Onset.overlaps(c.Onset) {
		k.Onset = k.Onset.within(c.Onset)
	}
	if common := commonRanges(k.Versions, c.Versions); len(common) > 0 {
		k.Versions = common
	} else if len(k.Versions) == 0 {
		k.Versions = c.Versions
	}
	if k.Symptom == creep {
		k.Symptom = c.Symptom
	}
}

func nested(a, b []model.VersionChange) bool { return len(commonRanges(a, b)) > 0 }

// commonRanges gives, for each component whose change in one list lies within its change in the other, the inner one.
func commonRanges(a, b []model.VersionChange) (common []model.VersionChange) {
	for _, x := range a {
		for _, y := range b {
			switch {
			case x.Component != y.Component:
			case contains(x, y):
				common = append(common, y)
			case contains(y, x):
				common = append(common, x)
			}
		}
	}
	return common
}

func contains(outer, inner model.VersionChange) bool {
	inOrder := func(a, b string) bool {
		return a == b || model.IsRelease(a) && model.IsRelease(b) && model.CompareVersions(a, b) < 0
	}
	return outer.To == inner.To && !model.IsRelease(outer.To) || inOrder(outer.From, inner.From) && inOrder(inner.To, outer.To)
}

// newID names a cause by its first claim, so that the same runs give the same id on any site.
func newID(system string, c *claim, taken []cause) string {
	name := fmt.Sprintf("%q %s %q", system, family(c.Symptom), c.Versions)
	if len(c.Versions) == 0 {
		name += fmt.Sprint(c.Since.UnixMicro())
	}
	for ; ; name += "+" {
		id := fmt.Sprintf("%.6x", sha256.Sum256([]byte(name)))
		if !slices.ContainsFunc(taken, func(k cause) bool { return k.Finding == id }) {
			return id
		}
	}
}

// wasReparsed reports whether a finding already rests on the claim's run, under
// another series. Such a claim has been raised once, and need only be kept.
func (r *round) wasReparsed(ctx context.Context, c *claim) (bool, error) {
	causes, err := r.causes.Get(ctx, c.Series.System)
	index := -1
	if err == nil {
		index, err = r.match(ctx, causes, c)
	}
	var finding *model.Finding
	if index >= 0 {
		finding, err = r.store.Finding(ctx, causes[index].Finding)
	}
	if finding == nil {
		if errors.Is(err, model.ErrNotFound) {
			err = nil
		}
		return false, err
	}
	for _, listed := range finding.Series {
		if listed.Run == c.Series.Run && listed.ID != c.Series.ID && slices.ContainsFunc(listed.Bands, func(b model.Band) bool { return touches(b, c.Series.Bands) }) {
			if _, err := r.store.Series(ctx, listed.ID); errors.Is(err, model.ErrNotFound) {
				return true, nil
			} else if err != nil {
				return false, err
			}
		}
	}
	return false, nil
}
