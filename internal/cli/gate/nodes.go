package gate

import (
	"context"

	"benchline/analysis"
	"benchline/internal/cli/offline"
	"benchline/internal/model"
)

// Nodes parses some paths, and judges them as one sweep.
func (f *Files) Nodes(ctx context.Context, paths, plugins []string, request analysis.NodesRequest) (*model.Sweep, error) {
	files, err := f.list("the sweep", paths...)
	if err != nil {
		return nil, err
	}
	reader, err := offline.Open(ctx, plugins)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	runs, notes, err := f.read(ctx, reader, "the sweep", files)
	if err != nil {
		return nil, err
	}
	f.warnings.Finish(f.Messages)
	result, err := analysis.NodesOfRuns(ctx, runs, request)
	if err != nil {
		return nil, err
	}
	result.Notes = append(result.Notes, notes...)
	return result, nil
}

// Nodes asks a server about a sweep. The query holds the parameters of GET /nodes.
func (c Check) Nodes(ctx context.Context) (*model.Sweep, error) {
	return askFor[model.Sweep](ctx, c, "/nodes")
}
