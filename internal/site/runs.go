package site

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"strings"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/site/auth"
	"benchline/storage"
)

func runSystem(run *model.Run) string { return run.System }

// Upload parses and stores raw output.
func (v *View) Upload(ctx context.Context, raw []byte, stated model.Metadata) (*ingest.Receipt, error) {
	if err := v.MayUpload(stated); err != nil {
		return nil, err
	}
	stated.File = model.FileName(stated.File)
	receipt, err := v.site.Ingest.Upload(ctx, raw, stated)
	if err != nil || v.Sees(receipt.System) {
		return receipt, err
	}
	// The run was stored before and moved out of reach, so the receipt holds only what was sent.
	sent, err := v.site.Ingest.Preview(ctx, raw, stated, nil)
	if err != nil {
		return nil, err
	}
	sent.Received, sent.Time = receipt.Received, cmp.Or(sent.Time, receipt.Received)
	return &ingest.Receipt{Run: sent, Notes: []string{"this run is already stored, and has been moved to a system that you may not see"}}, nil
}

// MayUpload fails unless the view may add a run with the metadata.
func (v *View) MayUpload(stated model.Metadata) error {
	return cmp.Or(v.Require(auth.Upload), v.mayWrite(stated), v.site.Limits.CheckMetadata(stated))
}

func (v *View) mayWrite(m model.Metadata) error {
	return cmp.Or(v.RequireSystem(cmp.Or(m.System, model.DefaultSystem)), v.RequireBranch(m.Branch, v.site.Query.MainLine()))
}

// Preview reads raw output and stores nothing. Only an admin may try a module with it.
func (v *View) Preview(ctx context.Context, raw []byte, stated model.Metadata, wasm []byte) (*model.Run, error) {
	scope := auth.Upload
	if len(wasm) > 0 {
		scope = auth.Admin
	}
	if err := v.Require(scope); err != nil {
		return nil, err
	}
	return v.site.Ingest.Preview(ctx, raw, stated, wasm)
}

// Runs lists runs, newest first.
func (v *View) Runs(ctx context.Context, filter storage.RunFilter, page storage.Page) (runs []*model.Run, next string, err error) {
	if filter.System, err = v.narrow(filter.System); err != nil {
		return nil, "", err
	}
	return visiblePage(v, page, runSystem, func(page storage.Page) ([]*model.Run, string, error) {
		return v.site.Store.Runs(ctx, filter, page)
	})
}

// AllRuns yields what Runs lists, and holds one page at a time.
func (v *View) AllRuns(ctx context.Context, filter storage.RunFilter) iter.Seq2[*model.Run, error] {
	return everyItem(500, func(page storage.Page) ([]*model.Run, string, error) { return v.Runs(ctx, filter, page) })
}

// Run returns one run.
func (v *View) Run(ctx context.Context, id string) (*model.Run, error) {
	return get(ctx, v, "run", id, runSystem, v.site.Store.Run)
}

// Raw returns a run with what was uploaded for it. The caller calls release when it is done with the bytes.
func (v *View) Raw(ctx context.Context, id string) (run *model.Run, raw []byte, release func(), err error) {
	if run, err = v.Run(ctx, id); err != nil {
		return nil, nil, nil, err
	}
	if release, err = v.site.Bodies.Reserve(ctx, int64(run.Bytes)); err != nil {
		return nil, nil, nil, err
	}
	if raw, err = v.site.Store.Raw(ctx, id); err != nil {
		release()
		return nil, nil, nil, err
	}
	return run, raw, release, nil
}

// editable returns a run that the view may change.
func (v *View) editable(ctx context.Context, id string) (*model.Run, error) {
	if err := v.Require(auth.Triage); err != nil {
		return nil, err
	}
	run, err := v.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	return run, v.mayWrite(run.Metadata)
}

// Correct changes a run's stated metadata, by flat keys. An empty value removes its key.
func (v *View) Correct(ctx context.Context, id string, changes url.Values) (*model.Run, error) {
	run, err := v.editable(ctx, id)
	if err != nil {
		return nil, err
	}
	target := run.Metadata
	for key, field := range map[string]*string{"system": &target.System, "branch": &target.Branch} {
		if changes.Has(key) {
			*field = strings.TrimSpace(changes.Get(key))
		}
	}
	if err := v.mayWrite(target); err != nil {
		return nil, err
	}
	return v.site.Ingest.Correct(ctx, id, v.Name, changes)
}

// Exclude keeps a run out of trends, verdicts and findings.
func (v *View) Exclude(ctx context.Context, id, reason string) (*model.Run, error) {
	if _, err := v.editable(ctx, id); err != nil {
		return nil, err
	}
	return v.site.Ingest.Exclude(ctx, id, v.Name, reason)
}

// Include undoes Exclude.
func (v *View) Include(ctx context.Context, id string) (*model.Run, error) {
	if _, err := v.editable(ctx, id); err != nil {
		return nil, err
	}
	return v.site.Ingest.Restore(ctx, id, v.Name)
}

// Reparse parses a run again from its raw bytes.
func (v *View) Reparse(ctx context.Context, id string) (*model.Run, error) {
	if _, err := v.editable(ctx, id); err != nil {
		return nil, err
	}
	return v.site.Ingest.Reparse(ctx, id)
}

// DeleteRun removes a run and its raw bytes for good.
func (v *View) DeleteRun(ctx context.Context, id string) error {
	if err := v.Require(auth.Admin); err != nil {
		return err
	}
	return v.site.Store.DeleteRun(ctx, id)
}
