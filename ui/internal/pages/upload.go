package pages

import (
	"net/url"
	"slices"
	"strings"

	"benchline/internal/model"
)

const (
	previewedFiles  = 10
	previewedTables = 3
)

type uploadPage struct {
	Systems  []string
	Preview  preview
	Receipts []receipt
}

// preview is what the parsers make of a form's files.
type preview struct {
	Readings  []reading
	MoreFiles int
	Problem   string
}

type reading struct {
	Name string
	*model.Run
	TableViews               []tableView
	Listed                   []model.Warning
	MoreTables, MoreWarnings int
	// Lines are those of the text that Listed speak of.
	Lines map[int]string
}

// receipt is what became of one file. Run is nil if it was refused.
type receipt struct {
	Name, Title string
	*model.Run
	Created bool
	Notes   []string
}

func (v *visit) uploadPage() error { return v.showUpload(uploadPage{}) }

func (v *visit) showUpload(page uploadPage) error {
	page.Systems = v.view.Systems
	if systems, err := v.view.ListSystems(v.ctx); err == nil && len(page.Systems) == 0 {
		for _, system := range systems {
			page.Systems = append(page.Systems, system.Name)
		}
	}
	return v.render("upload", "Upload", page)
}

func (v *visit) previewUpload() error {
	stated, err := v.statedMetadata()
	if err == nil {
		err = v.view.MayUpload(stated)
	}
	if err != nil {
		return v.showUpload(uploadPage{Preview: preview{Problem: v.explain(err)}})
	}
	return v.showUpload(uploadPage{Preview: v.preview(v.files, stated, nil)})
}

// preview is asked for as a visitor types, so what is wrong so far is part of it and not a failed request.
func (v *visit) preview(files []file, stated model.Metadata, wasm []byte) preview {
	var p preview
	files, p.MoreFiles = firstOf(files, previewedFiles)
	for _, file := range files {
		run, err := v.view.Preview(v.ctx, file.content, stated, wasm)
		if err != nil {
			return preview{Problem: v.explain(err)}
		}
		read := reading{Name: file.name, Run: run, Lines: map[int]string{}}
		read.Listed, read.MoreWarnings = firstOf(run.Warnings, listedWarnings)
		for _, line := range excerpt(file.content, nil, 1).Lines {
			read.Lines[line.Number] = line.Text
		}
		var tables []model.Table
		tables, read.MoreTables = firstOf(run.Tables, previewedTables)
		for _, table := range tables {
			read.TableViews = append(read.TableViews, viewTable(table, nil))
		}
		p.Readings = append(p.Readings, read)
	}
	return p
}

func (v *visit) upload() error {
	stated, err := v.statedMetadata()
	if err == nil {
		err = v.view.MayUpload(stated)
	}
	if err == nil && len(v.files) == 0 {
		err = model.Errorf(model.ErrInvalid, "there is nothing to upload; choose files, or paste a benchmark's output")
	}
	if err != nil {
		v.refuse(err)
		return v.uploadPage()
	}
	var page uploadPage
	for _, file := range v.files {
		stored, err := v.view.Upload(v.ctx, file.content, stated)
		if err != nil {
			v.refuse(err)
			page.Receipts = append(page.Receipts, receipt{Name: file.name, Notes: []string{v.problem}})
			v.problem = "not every file was stored; the list says why"
			continue
		}
		page.Receipts = append(page.Receipts, receipt{file.name, runTitle(stored.Run), stored.Run, stored.Created, stored.Notes})
	}
	if v.problem == "" {
		v.form.Del(pastedField)
	}
	return v.showUpload(page)
}

func (v *visit) statedMetadata() (model.Metadata, error) {
	values := url.Values{}
	if system := v.typed("system"); system != "" {
		values.Set("system", system)
	}
	// Versions hold no commas, so they may also be listed as in a selector. Labels often do.
	versions := strings.ReplaceAll(v.typed("stack"), ",", "\n")
	for _, box := range [][2]string{{versions, "stack."}, {v.typed("labels"), "label."}, {v.typed("other"), ""}} {
		entries, err := parseEntries(box[0], box[1])
		if err != nil {
			return model.Metadata{}, err
		}
		for key, given := range entries {
			values[key] = slices.Concat(values[key], given)
		}
	}
	return model.ParseMetadata(values)
}
