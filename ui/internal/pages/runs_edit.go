package pages

import (
	"context"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/words"
)

const (
	// mostEdited bounds the runs that one form changes.
	mostEdited = 5000
	// sampledRuns is how many runs a confirmation shows.
	sampledRuns = 10
)

// editPage asks before an edit of all the runs that match a filter.
type editPage struct {
	Edit   site.RunEdit
	Count  int
	IDs    string
	Sample []runRow
	Kept   map[string][]string
}

// editRuns changes the ticked runs. For all that match, it first shows how many they are.
func (v *visit) editRuns() error {
	edit, err := v.runEdit()
	ids := strings.Fields(strings.Join(v.form["id"], " "))
	switch {
	case err != nil:
	case v.form.Get("which") == "all":
		err = v.confirmEdit(edit)
	case len(ids) == 0:
		err = inField("which", "Runs", model.Errorf(model.ErrInvalid, "none is ticked; tick some, or choose all that match"))
	case len(ids) > mostEdited:
		err = tooManyRuns()
	default:
		err = v.applyEdit(ids, edit)
	}
	if err != nil {
		v.refuse(err)
		return v.runs()
	}
	return nil
}

func tooManyRuns() error {
	return model.Errorf(model.ErrTooLarge, "nothing was changed: there are more than %s runs; narrow the list, or use benchline runs", words.Number(mostEdited))
}

func (v *visit) runEdit() (site.RunEdit, error) {
	edit := site.RunEdit{Action: v.form.Get("action")}
	switch edit.Action {
	case site.ExcludeRuns:
		if edit.Reason = v.typed("reason"); edit.Reason == "" {
			return edit, inField("reason", "Reason", model.Errorf(model.ErrInvalid, "it is empty; say why, for whoever looks later"))
		}
	case site.CorrectRuns:
		changes, err := v.readBoxes(versionsBox, otherBox)
		if err != nil {
			return edit, err
		}
		edit.Set = map[string]string{}
		for key := range changes {
			edit.Set[key] = changes.Get(key)
		}
	}
	return edit, edit.Check()
}

func (v *visit) confirmEdit(edit site.RunEdit) error {
	filter, err := v.runFilter()
	if err != nil {
		return err
	}
	page := editPage{Edit: edit, Kept: only(v.form, "action", "reason", versionsBox.field, otherBox.field)}
	var ids []string
	for run, err := range v.view.AllRuns(v.ctx, filter) {
		if err != nil {
			return err
		}
		if ids = append(ids, run.ID); len(ids) <= sampledRuns {
			page.Sample = append(page.Sample, v.runRow(run))
		}
		if len(ids) > mostEdited {
			return tooManyRuns()
		}
	}
	if len(ids) == 0 {
		return model.Errorf(model.ErrInvalid, "nothing was changed: no run matches")
	}
	page.Count, page.IDs = len(ids), strings.Join(ids, " ")
	return v.render("runs-edit", "Change "+words.Count(page.Count, "run", "runs"), page)
}

func (v *visit) applyEdit(ids []string, edit site.RunEdit) error {
	// Leaving the page must not leave the runs half changed.
	edited, err := v.view.EditRuns(context.WithoutCancel(v.ctx), ids, edit)
	if err != nil {
		return err
	}
	refused := slices.DeleteFunc(edited, func(run site.EditedRun) bool { return run.Error == "" })
	if len(refused) > 0 {
		return model.Errorf(model.ErrConflict, "%s of %s could not be changed, and the rest were. Run %.40s: %s",
			words.Number(len(refused)), words.Count(len(ids), "run", "runs"), refused[0].Run, refused[0].Error)
	}
	return v.redirect(v.with("cursor", "", "done", edit.Action+"-many"))
}
