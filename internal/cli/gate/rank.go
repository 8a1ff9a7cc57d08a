package gate

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"benchline/analysis"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/offline"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

// Rank parses each path and ranks them, or the values that the request's keys have in them all.
func (f *Files) Rank(ctx context.Context, paths, plugins []string, request analysis.RankRequest) (*model.Ranking, error) {
	if len(paths) < 2 && len(request.By) == 0 {
		return nil, model.Errorf(model.ErrInvalid, "one path is one candidate; give one for each, as in results/*, or name a key of their metadata, as in --by ucx")
	}
	candidates, notes, err := f.candidates(ctx, paths, plugins)
	if err != nil {
		return nil, err
	}
	result, err := analysis.RankRuns(ctx, candidates, request)
	if err == nil {
		result.Notes = append(result.Notes, notes...)
	}
	return result, err
}

// Scale parses each path, and lays its benchmarks out against ranks or nodes.
func (f *Files) Scale(ctx context.Context, paths, plugins []string, request analysis.ScalingRequest) (*model.Scaling, error) {
	candidates, notes, err := f.candidates(ctx, paths, plugins)
	if err != nil {
		return nil, err
	}
	result, err := analysis.ScaleRuns(ctx, candidates, request)
	if err == nil {
		result.Notes = append(result.Notes, notes...)
	}
	return result, err
}

func (f *Files) candidates(ctx context.Context, paths, plugins []string) (candidates []analysis.Candidate, notes []string, err error) {
	// A shell pattern over a spool names the metadata too.
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return len(paths) > 1 && strings.HasSuffix(path, spool.Suffix) })
	names, lists := candidateNames(paths), make([][]inputs.File, len(paths))
	owners := map[string]int{}
	for i, path := range paths {
		if lists[i], err = f.list(names[i], path); err != nil {
			return nil, nil, err
		}
		for _, file := range lists[i] {
			if owner, taken := owners[placeOf(file.Name)]; taken && owner != i {
				return nil, nil, model.Errorf(model.ErrInvalid, "%s is in both %s and %s; give paths of which none is inside another", file.Name, paths[owner], path)
			}
			owners[placeOf(file.Name)] = i
		}
	}
	reader, err := offline.Open(ctx, plugins)
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	candidates = make([]analysis.Candidate, len(paths))
	for i, name := range names {
		runs, own, err := f.read(ctx, reader, name, lists[i])
		if err != nil {
			return nil, nil, err
		}
		candidates[i], notes = analysis.Candidate{Name: name, Runs: runs}, slices.Concat(notes, own, repeatNotes(name, runs))
	}
	f.warnings.Finish(f.Messages)
	return candidates, notes, nil
}

// candidateNames names each path after its last part or, if two would then share a name, as it was given.
func candidateNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if names[i] = filepath.Base(path); slices.Contains(names[:i], names[i]) {
			return paths
		}
	}
	return names
}

// Rank asks a server for a ranking. The query holds the parameters of GET /ranking.
func (c Check) Rank(ctx context.Context) (*model.Ranking, error) {
	return askFor[model.Ranking](ctx, c, "/ranking")
}

// Scale asks a server for benchmarks against ranks or nodes. The query holds the parameters of GET /scaling.
func (c Check) Scale(ctx context.Context) (*model.Scaling, error) {
	return askFor[model.Scaling](ctx, c, "/scaling")
}
