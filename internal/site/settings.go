package site

import (
	"context"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/site/auth"
	"benchline/internal/site/query"
)

// Rules returns the site's rules that can apply to the view's systems.
func (v *View) Rules(ctx context.Context) (query.Rules, error) {
	if err := v.Require(auth.Read); err != nil {
		return query.Rules{}, err
	}
	return v.site.Query.Within(v.Systems).CheckedRules(ctx)
}

// MainLine returns the branches that count in trends, baselines and findings.
func (v *View) MainLine() model.MainLine { return v.site.Query.MainLine() }

// Notes returns the release notes of a component, or of all if it is empty.
func (v *View) Notes(ctx context.Context, component string) ([]model.ReleaseNote, error) {
	notes, err := v.site.Notes.List(ctx, component)
	if err != nil {
		return nil, err
	}
	return v.visibleNotes(ctx, notes)
}

// NotesBetween returns the release notes of what some changes bring.
func (v *View) NotesBetween(ctx context.Context, changes []model.VersionChange) ([]model.ReleaseNote, error) {
	notes, err := v.site.Notes.Between(ctx, changes)
	if err != nil {
		return nil, err
	}
	return v.visibleNotes(ctx, notes)
}

// visibleNotes keeps, for a view of some systems, the notes of the versions that they ran.
// It also keeps the versions that they skipped, unless another system ran those.
func (v *View) visibleNotes(ctx context.Context, notes []model.ReleaseNote) ([]model.ReleaseNote, error) {
	if err := v.Require(auth.Read); err != nil {
		return nil, err
	}
	if len(v.Systems) == 0 || len(notes) == 0 {
		return notes, nil
	}
	own, err := v.Stacks(ctx, "")
	if err != nil {
		return nil, err
	}
	all, err := v.site.Store.Stacks(ctx, "")
	return slices.DeleteFunc(notes, func(note model.ReleaseNote) bool {
		ran := func(stacks []model.StackSummary, passes func(version string) bool) bool {
			return slices.ContainsFunc(stacks, func(s model.StackSummary) bool { return passes(s.Stack[note.Component]) })
		}
		isNoted := model.Term{Key: "stack." + note.Component, Value: note.Version}.Accepts
		isOlder := func(version string) bool { return lineage.Order{}.Before(note.Component, version, note.Version) }
		isNewer := func(version string) bool { return lineage.Order{}.Before(note.Component, note.Version, version) }
		return !ran(own, isNoted) && (ran(all, isNoted) || !ran(own, isOlder) || !ran(own, isNewer))
	}), err
}
