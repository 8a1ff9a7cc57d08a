package site

import (
	"context"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/paste"
	"benchline/internal/site/auth"
)

// ComparePaste judges the two variants in a text. It stores nothing, and reads no system's data.
func (v *View) ComparePaste(ctx context.Context, text []byte, request analysis.Request) (*model.Comparison, []model.Warning, error) {
	if err := v.Require(auth.Read); err != nil {
		return nil, nil, err
	}
	read := func(text []byte) (*model.Run, error) { return v.site.Ingest.Preview(ctx, text, model.Metadata{}, nil) }
	return paste.Compare(ctx, read, text, request)
}
