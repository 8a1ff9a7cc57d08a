package backend

import (
	"benchline/internal/model"
	"benchline/storage/internal/codec"
)

// NewFinding returns the first revision of a finding, given its compressed JSON.
func NewFinding(f *model.Finding, doc []byte) *Finding {
	stored := &Finding{ID: f.ID, System: Name(f.System), Kind: string(f.Kind), State: string(f.State), Revision: 1, Doc: doc}
	if f.Severity != 0 { // Minus zero must sort as zero does.
		stored.Severity = f.Severity
	}
	return stored
}

// Decode returns the finding that was stored.
func (f *Finding) Decode() (*model.Finding, error) {
	finding := &model.Finding{Revision: f.Revision}
	if err := codec.DecodeJSON(f.Doc, finding); err != nil {
		return nil, Damaged("finding %s cannot be read, as %v", f.ID, err)
	}
	return finding, nil
}
