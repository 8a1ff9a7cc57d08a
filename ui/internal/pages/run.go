package pages

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/ui/internal/chart"
)

const (
	tablesPerPage = 8
	// listedWarnings bounds the list above the raw text. Every warning is also at its line.
	listedWarnings = 20
)

type runPage struct {
	runRow
	TableViews   []tableView
	TablePager   pager
	Listed       []model.Warning
	MoreWarnings int
	Raw          rawText
	// Fields are what can be corrected.
	Fields []field
	// Libraries includes what the run's attachments say.
	Libraries *model.Internals
}

// field is a stated value, and what holds while none is stated.
type field struct{ Key, Stated, Fallback string }

func (v *visit) run() error {
	run, raw, release, err := v.view.Raw(v.ctx, v.id())
	if err != nil {
		return err
	}
	defer release()
	page := runPage{runRow: v.runRow(run), Fields: fieldsOf(run)}
	if page.Libraries, err = v.view.Internals(v.ctx, run.ID); err != nil {
		return err
	}
	line, _ := strconv.Atoi(v.query.Get("line"))
	page.Listed, page.MoreWarnings = firstOf(run.Warnings, listedWarnings)

	shown := *run
	shown.Tables, page.TablePager = numberedPage(v, "tables", run.Tables, tablesPerPage)
	if at, err := strconv.Atoi(v.query.Get("table")); err == nil && at >= 0 && at < len(run.Tables) {
		shown.Tables, line = run.Tables[at:at+1], cmp.Or(line, run.Tables[at].Line)
		page.TablePager = pager{Position: fmt.Sprintf("table %d of %d", at+1, len(run.Tables)), First: v.with("table", "")}
	}
	page.Raw = excerpt(raw, run.Warnings, line)
	seriesIDs := make([][]string, len(shown.Tables))
	for _, curve := range shown.Curves() {
		seriesIDs[curve.Table] = append(seriesIDs[curve.Table], curve.Series.ID)
	}
	for i, table := range shown.Tables {
		view := viewTable(table, seriesIDs[i])
		view.Plot = chart.Launch(table)
		page.TableViews = append(page.TableViews, view)
	}
	return v.render("run", page.Title, page)
}

func fieldsOf(run *model.Run) []field {
	stated, all := run.Stated.Values(), run.Values()
	for _, key := range append(sortedKeys(stated), "branch") {
		all.Set(key, all.Get(key))
	}
	var fields []field
	for _, key := range sortedKeys(all) {
		fields = append(fields, field{key, stated.Get(key), all.Get(key)})
	}
	return fields
}

// downloadRaw never lets a browser show the bytes as anything of its own choosing.
func (v *visit) downloadRaw() error {
	run, raw, release, err := v.view.Raw(v.ctx, v.id())
	if err != nil {
		return err
	}
	defer release()
	name := "run-" + run.ID + ".txt"
	if run.File != "" {
		// What is stored is unpacked. The extension keeps a stranger's name from choosing the program that opens it.
		name = strings.TrimSuffix(strings.TrimSuffix(path.Base(run.File), ".gz"), ".txt") + ".txt"
	}
	return v.download(name, "application/octet-stream", raw)
}

func (v *visit) backToRun(err error, done string) error {
	return v.conclude(err, v.run, v.link("/runs/"+v.id(), "done", done))
}

func (v *visit) exclude() error {
	_, err := v.view.Exclude(v.ctx, v.id(), v.typed("reason"))
	return v.backToRun(err, "exclude")
}

func (v *visit) include() error {
	_, err := v.view.Include(v.ctx, v.id())
	return v.backToRun(err, "include")
}

func (v *visit) reparse() error {
	_, err := v.view.Reparse(v.ctx, v.id())
	return v.backToRun(err, "reparse")
}

func (v *visit) deleteRun() error {
	return v.conclude(v.view.DeleteRun(v.ctx, v.id()), v.run, v.link("/runs", "done", "delete"))
}

// oneLine is what a browser makes of a value in a text field.
var oneLine = strings.NewReplacer("\r", "", "\n", "")

// correct sends only the fields that the visitor changed.
func (v *visit) correct() error {
	changes, err := parseEntries(v.typed("added"), "")
	err = inField("added", "Add", err)
	for name := range v.form {
		if key, isField := strings.CutPrefix(name, "now."); isField && oneLine.Replace(v.form.Get(name)) != oneLine.Replace(v.form.Get("was."+key)) {
			if changes.Set(key, v.form.Get(name)); key == "time" {
				changes.Set(key, exactTime(v.typed(name)))
			}
			err = cmp.Or(err, inField(name, key, new(model.Metadata).Set(key, changes.Get(key))))
		}
	}
	if err == nil && len(changes) == 0 {
		err = model.Errorf(model.ErrInvalid, "no field was changed; edit a value, empty it to remove it, or add a line such as label.nodes=2")
	}
	if err == nil {
		_, err = v.view.Correct(v.ctx, v.id(), changes)
	}
	return v.backToRun(err, "correct")
}
