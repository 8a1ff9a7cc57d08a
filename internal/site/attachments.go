package site

import (
	"context"

	"benchline/internal/model"
	"benchline/internal/site/auth"
)

// AddAttachment stores a text that runs may name. It belongs to no system: its id is its hash, and only a run's reader sees it.
func (v *View) AddAttachment(ctx context.Context, text []byte) (*model.Attachment, error) {
	if err := v.Require(auth.Upload); err != nil {
		return nil, err
	}
	return v.site.Ingest.Attach(ctx, text)
}

// Internals returns what a run's text and attachments say of its libraries, or nil.
func (v *View) Internals(ctx context.Context, id string) (*model.Internals, error) {
	run, err := v.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	return v.site.Store.Internals(ctx, run)
}
