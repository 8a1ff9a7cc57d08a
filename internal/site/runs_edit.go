package site

import (
	"context"
	"errors"
	"net/url"

	"golang.org/x/sync/errgroup"

	"benchline/internal/model"
	"benchline/internal/site/auth"
)

// The actions of a RunEdit.
const (
	CorrectRuns = "correct"
	ExcludeRuns = "exclude"
	IncludeRuns = "include"
)

// editsAtOnce lets the store commit several edits together.
const editsAtOnce = 8

// RunEdit is one change to make to many runs.
type RunEdit struct {
	// Action is correct, exclude or include.
	Action string `json:"action"`
	// Set holds the flat keys to correct. An empty value removes its key.
	Set    map[string]string `json:"set,omitempty"`
	Reason string            `json:"reason,omitempty"`
	// DryRun checks that each run may be changed, and changes none.
	DryRun bool `json:"dry_run,omitempty"`
}

// EditedRun is what became of one run. One with an Error is as it was.
type EditedRun struct {
	Run   string `json:"run"`
	File  string `json:"file,omitempty"`
	Error string `json:"error,omitempty"`
}

// Check refuses an edit that could apply to no run.
func (e RunEdit) Check() error {
	switch {
	case e.Action != CorrectRuns && e.Action != ExcludeRuns && e.Action != IncludeRuns:
		return model.Errorf(model.ErrInvalid, "the action is %.40q; give correct, exclude or include", e.Action)
	case e.Action == CorrectRuns && len(e.Set) == 0:
		return model.Errorf(model.ErrInvalid, "there is nothing to correct; give a change, such as stack.ucx=1.16.0")
	case e.Action != CorrectRuns && len(e.Set) > 0:
		return model.Errorf(model.ErrInvalid, "set goes with the action correct, and not with %s", e.Action)
	}
	_, err := model.ParseMetadata(e.changes())
	return err
}

func (e RunEdit) changes() url.Values {
	changes := url.Values{}
	for key, value := range e.Set {
		changes.Set(key, value)
	}
	return changes
}

// EditRuns makes an edit to each run, whole or not at all, and goes on past those that refuse it.
// Repeating it changes nothing more, so it can be sent again after a failure.
func (v *View) EditRuns(ctx context.Context, ids []string, edit RunEdit) ([]EditedRun, error) {
	if err := errors.Join(v.Require(auth.Triage), edit.Check()); err != nil {
		return nil, err
	}
	edited := make([]EditedRun, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(editsAtOnce)
	for i, id := range ids {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = model.Bug(cause)
				}
			}()
			edited[i], err = v.editRun(ctx, id, edit)
			return err
		})
	}
	return edited, group.Wait()
}

// editRun fails only for what is not the run's own fault.
func (v *View) editRun(ctx context.Context, id string, edit RunEdit) (EditedRun, error) {
	edited := EditedRun{Run: id}
	run, err := v.editable(ctx, id)
	if run != nil {
		edited.File = run.File
	}
	switch {
	case err != nil || edit.DryRun:
	case edit.Action == CorrectRuns:
		_, err = v.Correct(ctx, id, edit.changes())
	case edit.Action == IncludeRuns:
		_, err = v.Include(ctx, id)
	case run.Excluded == nil: // An earlier exclusion keeps its author and its reason.
		_, err = v.Exclude(ctx, id, edit.Reason)
	}
	for _, kind := range []error{model.ErrInvalid, model.ErrForbidden, model.ErrNotFound, model.ErrConflict, model.ErrTooLarge} {
		if errors.Is(err, kind) {
			edited.Error, err = err.Error(), nil
		}
	}
	return edited, err
}
