package gate

import (
	"context"
	"fmt"

	"benchline/analysis"
	"benchline/internal/cli/offline"
	"benchline/internal/model"
	"benchline/internal/paste"
)

// ComparePaste judges the two variants in the one file that Base names.
func (f *Files) ComparePaste(ctx context.Context, plugins []string, request analysis.Request) (*model.Comparison, error) {
	files, err := f.list("the text", f.Base)
	if err != nil {
		return nil, err
	}
	if len(files) != 1 {
		return nil, model.Errorf(model.ErrInvalid, "%s holds %d files; give two paths, BASE and HEAD, or one file that holds both variants", f.Base, len(files))
	}
	file := files[0]
	raw, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	reader, err := offline.Open(ctx, plugins)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	read := func(text []byte) (*model.Run, error) { return reader.Read(ctx, text, file.Stated.Overlay(f.Hints)) }
	result, warnings, err := paste.Compare(ctx, read, raw, request)
	f.warnings.Write(f.Messages, file.Name, warnings)
	f.warnings.Finish(f.Messages)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	WarnOfSwap(result)
	return result, nil
}
