package pages

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
)

const (
	previewedFiles  = 10
	previewedTables = 3
)

type uploadPage struct {
	Systems []string
	Preview preview
	Receipt *receipt
	// Largest is the size of the largest file that the server takes.
	Largest int64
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

func (v *visit) uploadPage() error { return v.showUpload(uploadPage{}) }

func (v *visit) showUpload(page uploadPage) error {
	page.Systems, page.Largest = v.view.Systems, v.Site.Limits.UploadBytes
	if systems, err := v.view.ListSystems(v.ctx); err == nil && len(page.Systems) == 0 {
		for _, system := range systems {
			page.Systems = append(page.Systems, system.Name)
		}
	}
	return v.render("upload", "Upload", page)
}

func (v *visit) previewUpload() error {
	stated, err := v.prepareFiles()
	if err != nil {
		return v.showUpload(uploadPage{Preview: preview{Problem: v.explain(err)}})
	}
	shown := v.preview(slices.DeleteFunc(v.files, isStray), stated, nil)
	if unsent, _ := strconv.Atoi(v.form.Get("unsent")); unsent > 0 && shown.Problem == "" {
		shown.MoreFiles += unsent
	}
	return v.showUpload(uploadPage{Preview: shown})
}

// preview is asked for as a visitor types, so what is wrong so far is part of it and not a failed request.
func (v *visit) preview(files []file, stated model.Metadata, wasm []byte) preview {
	var p preview
	files, p.MoreFiles = firstOf(files, previewedFiles)
	for _, file := range files {
		if file.refusal != "" {
			return preview{Problem: file.name + ": " + file.refusal}
		}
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
	stated, err := v.prepareFiles()
	if err == nil && len(v.files) == 0 && !v.form.Has("oversize") {
		err = inField(pastedField, "Files or text", model.Errorf(model.ErrInvalid, "there is nothing to upload; choose files, or paste a benchmark's output"))
	}
	var page uploadPage
	if err == nil {
		page.Receipt, err = v.earlierReceipt()
	}
	if err == nil {
		err = v.store(stated, page.Receipt)
	}
	if err != nil {
		v.refuse(err)
		return v.uploadPage()
	}
	if page.Receipt.Refused > 0 {
		v.problem = "not every file was stored; the list says why"
		return v.showUpload(page)
	}
	// What describes these files alone must not pass to the next ones unseen.
	for _, field := range []string{pastedField, versionsBox.field, otherBox.field} {
		v.form.Del(field)
	}
	return v.showUpload(page)
}

// store goes on past a file that is refused, and stops at an error that every file would meet.
func (v *visit) store(stated model.Metadata, r *receipt) error {
	for _, name := range v.form["oversize"] {
		if isStray(file{name: name}) {
			r.skip(name)
		} else {
			r.refuse(name, "it is larger than the limit of "+model.Size(v.Site.Limits.UploadBytes).String()+"; split it between launches")
		}
	}
	for _, file := range v.files {
		if isStray(file) {
			r.skip(file.name)
			continue
		}
		if file.refusal != "" {
			r.refuse(file.name, file.refusal)
			continue
		}
		if stated.File = file.name; file.field == pastedField {
			stated.File = ""
		}
		switch stored, err := v.view.Upload(v.ctx, file.content, stated); {
		case len(file.content) == 0 && err != nil:
			r.refuse(file.name, "it is empty; check that the benchmark ran")
		case errors.Is(err, model.ErrInvalid) || errors.Is(err, model.ErrTooLarge):
			r.refuse(file.name, v.explain(err))
		case err != nil:
			return err
		default:
			r.add(model.FileName(file.name), stored)
		}
	}
	return nil
}

// isStray holds only for files in a folder. One that is chosen by itself is always read.
func isStray(f file) bool {
	folder, name := path.Split(f.name)
	return folder != "" && (model.IsStrayFile(name) || strings.Contains("/"+folder, "/__MACOSX/"))
}

// prepareFiles unpacks the form's archives. It returns what the form says of its files, if the visitor may store that.
func (v *visit) prepareFiles() (model.Metadata, error) {
	if err := v.unpackArchives(); err != nil {
		return model.Metadata{}, err
	}
	if slices.ContainsFunc(v.files, func(f file) bool { return strings.HasSuffix(f.name, model.SpoolSuffix) }) {
		return model.Metadata{}, model.Errorf(model.ErrInvalid, "these files are a spool, in which each has its own metadata; send it with benchline upload")
	}
	values, err := v.readBoxes(systemBox, versionsBox, labelsBox, otherBox)
	if err != nil {
		return model.Metadata{}, err
	}
	stated, err := model.ParseMetadata(values)
	return stated, cmp.Or(err, v.view.MayUpload(stated))
}
