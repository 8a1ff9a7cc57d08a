package gate

import (
	"context"
	"net/http"

	"benchline/analysis"
	"benchline/api/client"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/offline"
	"benchline/internal/model"
)

// Nodes parses some files, and judges them as one sweep.
func (f *Files) Nodes(ctx context.Context, files []inputs.File, plugins []string, request analysis.NodesRequest) (*model.Sweep, error) {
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
	request := client.Request{Path: "/nodes", Query: c.Query}
	if len(c.Rules) > 0 {
		request.Method, request.Body, request.ContentType = http.MethodPost, c.Rules, "application/yaml"
	}
	var result model.Sweep
	return &result, c.Server.Call(ctx, request, &result)
}
