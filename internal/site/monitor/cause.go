package monitor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// mostCauses bounds a system's register. The oldest are forgotten.
const mostCauses = 2000

// cause maps evidence to its finding. Each system has a register of them.
// It holds versions and times but no series, so that a finding and its triage outlive a re-parse.
type cause struct {
	Finding  string                `json:"finding"`
	Symptom  model.Symptom         `json:"symptom"`
	Versions []model.VersionChange `json:"versions,omitempty"`
	Onset    model.Window          `json:"onset"`
	Host     string                `json:"host,omitempty"`
	// MergedInto is the finding that took some of this one's evidence.
	MergedInto string `json:"merged_into,omitempty"`
}

func indexOf(causes []cause, finding string) int {
	return slices.IndexFunc(causes, func(k cause) bool { return k.Finding == finding })
}

// shared gives the ranges of versions that a cause and some evidence have in common.
// Series have different versions, so only the order of releases holds for all.
func (k cause) shared(e *model.Evidence) []model.VersionChange {
	return lineage.Order{}.Intersect(k.Versions, e.Versions)
}

// findingOf returns the id of the finding for some evidence, and registers its cause if that is new.
func (r *round) findingOf(ctx context.Context, e *model.Evidence, siblings []*model.Evidence) (id string, err error) {
	system := e.Series.System
	// Two steps of one series are two causes, even if one wide range of versions covers both.
	isTaken := func(finding string) bool {
		return e.Symptom == model.VersionStep && slices.ContainsFunc(siblings, func(other *model.Evidence) bool {
			return other.Finding == finding && other.Symptom == e.Symptom && !slices.Equal(other.Versions, e.Versions)
		})
	}
	register := func(causes *[]cause) error {
		index, err := r.choose(ctx, *causes, e, isTaken)
		if err != nil {
			return err
		}
		if index < 0 {
			entry := cause{Finding: newID(system, e, *causes), Symptom: e.Symptom, Versions: e.Versions, Onset: e.Onset, Host: e.Host}
			*causes = append((*causes)[max(len(*causes)+1-mostCauses, 0):], entry)
			index = len(*causes) - 1
		}
		id = (*causes)[index].Finding
		(*causes)[index].narrow(e)
		for _, former := range e.Former {
			if i := indexOf(*causes, former); i >= 0 && former != id {
				(*causes)[i].MergedInto = id
			}
		}
		return nil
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

// choose returns the index of the evidence's cause, or -1.
// Evidence whose versions have changed keeps its finding, unless other series still support the old versions.
func (r *round) choose(ctx context.Context, causes []cause, e *model.Evidence, isTaken func(string) bool) (int, error) {
	former, err := r.bestFormer(ctx, causes, slices.DeleteFunc(slices.Clone(e.Former), isTaken))
	if err != nil {
		return -1, err
	}
	if former >= 0 && (len(e.Versions) == 0 || len(causes[former].Versions) == 0 || len(causes[former].shared(e)) > 0) {
		return former, nil
	}
	index, err := r.match(ctx, causes, e, isTaken)
	if index >= 0 || former < 0 || err != nil {
		return index, err
	}
	parts, err := r.parts.All(ctx, causes[former].Finding+"/")
	if len(parts) > 1 || err != nil {
		return -1, err
	}
	causes[former].Versions = e.Versions
	return former, nil
}

// bestFormer picks among some findings the oldest that a person has triaged, or else the oldest. It returns -1 if none is registered.
func (r *round) bestFormer(ctx context.Context, causes []cause, findings []string) (best int, err error) {
	best = -1
	for i, known := range causes {
		if !slices.Contains(findings, known.Finding) {
			continue
		}
		finding, err := r.store.Finding(ctx, known.Finding)
		switch {
		case err != nil && !errors.Is(err, model.ErrNotFound):
			return -1, err
		case err == nil && slices.ContainsFunc(finding.History, func(e model.FindingEvent) bool { return e.By != "" }):
			return i, nil
		case best < 0:
			best = i
		}
	}
	return best, nil
}

// match finds the evidence's cause by its versions, or else by its time. It returns -1 if there is none.
func (r *round) match(ctx context.Context, causes []cause, e *model.Evidence, isTaken func(string) bool) (int, error) {
	for _, byVersions := range []bool{true, false} {
		for i, known := range slices.Backward(causes) {
			fits := byVersions && len(known.shared(e)) > 0 || !byVersions && known.coincides(e)
			if !fits || known.Host != e.Host || family(known.Symptom) != family(e.Symptom) || isTaken(known.Finding) {
				continue
			}
			if hides, err := r.wouldHide(ctx, known, e, byVersions); err != nil {
				return -1, err
			} else if !hides {
				return i, nil
			}
		}
	}
	return -1, nil
}

// wouldHide reports whether a lasting fault would join a closed finding that it merely overlaps.
// Nobody would be told of it there.
func (r *round) wouldHide(ctx context.Context, known cause, e *model.Evidence, byVersions bool) (bool, error) {
	sameTarget := slices.ContainsFunc(e.Versions, func(a model.VersionChange) bool {
		return slices.ContainsFunc(known.Versions, func(b model.VersionChange) bool { return a.Component == b.Component && a.To == b.To })
	})
	if e.Fix != nil || byVersions && sameTarget {
		return false, nil
	}
	finding, err := r.store.Finding(ctx, known.Finding)
	if errors.Is(err, model.ErrNotFound) {
		return false, nil
	}
	return err == nil && (finding.State == model.Resolved && !wasWithdrawn(finding) || finding.State == model.FalseAlarm && byVersions), err
}

// family groups the symptoms that one cause can have.
func family(s model.Symptom) model.Symptom {
	if s == model.Failing || s == model.Silent || s == model.SlowNode {
		return s
	}
	return model.VersionStep
}

// coincides reports whether time ties evidence to a cause. Two exact but different
// steps are two causes, whenever they ran; and creep spans too long a time to be tied to a step.
func (k cause) coincides(e *model.Evidence) bool {
	isExact := func(s model.Symptom, versions []model.VersionChange) bool {
		return len(versions) > 0 && s != model.LevelShift && s != model.Creep
	}
	known, found := isExact(k.Symptom, k.Versions), isExact(e.Symptom, e.Versions)
	return k.Onset.Overlaps(e.Onset) && (!known || !found) && (!known || e.Symptom != model.Creep) && (!found || k.Symptom != model.Creep)
}

// narrow keeps what a cause and its evidence agree on, so that a vague cause cannot gather unrelated ones.
func (k *cause) narrow(e *model.Evidence) {
	k.MergedInto = ""
	if k.Onset.Overlaps(e.Onset) {
		k.Onset = k.Onset.Intersect(e.Onset)
	}
	if common := k.shared(e); len(common) > 0 {
		k.Versions = common
	} else if len(k.Versions) == 0 {
		k.Versions = e.Versions
	}
	if k.Symptom == model.Creep {
		k.Symptom = e.Symptom
	}
}

// newID names a cause by its first evidence, so that the same runs give the same id on any site.
func newID(system string, e *model.Evidence, taken []cause) string {
	name := fmt.Sprintf("%q %s %q", system, family(e.Symptom), e.Versions)
	if len(e.Versions) == 0 {
		name += fmt.Sprint(e.Since.UnixMicro()) + e.Host
	}
	for ; ; name += "+" {
		id := fmt.Sprintf("%.6x", sha256.Sum256([]byte(name)))
		if !slices.ContainsFunc(taken, func(k cause) bool { return k.Finding == id }) {
			return id
		}
	}
}

// wasReparsed reports whether a finding already rests on the evidence's run, under
// another series. Such evidence has been raised once, and need only be kept.
func (r *round) wasReparsed(ctx context.Context, e *model.Evidence) (bool, error) {
	causes, err := r.causes.Get(ctx, e.Series.System)
	index := -1
	if err == nil {
		index, err = r.match(ctx, causes, e, func(string) bool { return false })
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
		if listed.Run == e.Series.Run && listed.ID != e.Series.ID && model.BandsOverlap(listed.Bands, e.Series.Bands) {
			if _, err := r.store.Series(ctx, listed.ID); errors.Is(err, model.ErrNotFound) {
				return true, nil
			} else if err != nil {
				return false, err
			}
		}
	}
	return false, nil
}
