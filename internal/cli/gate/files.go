// Package gate gets a verdict for the command line, from files or from a server,
// and publishes it where CI systems show it.
package gate

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"benchline/analysis"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/offline"
	"benchline/internal/cli/spool"
	"benchline/internal/launch"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Files is a comparison of two files or folders.
type Files struct {
	Base, Head string
	Stdin      io.Reader
	// Sources says where the files' metadata is found.
	Sources inputs.Options
	// Hints complete each file's metadata.
	Hints model.Metadata
	// SkipUnparsed leaves out the files that are empty or that no parser knows, which are otherwise errors.
	SkipUnparsed bool
	// Messages gets the warnings.
	Messages io.Writer

	warnings inputs.Warnings
}

// Compare parses both sides and judges them.
func (f *Files) Compare(ctx context.Context, plugins []string, request analysis.Request) (*model.Comparison, error) {
	base, err := f.list("base", f.Base)
	if err != nil {
		return nil, err
	}
	head, err := f.list("head", f.Head)
	if err != nil {
		return nil, err
	}
	if name := firstShared(base, head); name != "" {
		return nil, model.Errorf(model.ErrInvalid, "%s is in both base and head; give two files, or two folders with neither inside the other", name)
	}
	var stated []*model.Metadata
	for _, side := range [][]inputs.File{base, head} {
		for i := range side {
			stated = append(stated, &side[i].Stated)
		}
	}
	launch.AssumeAmong(stated)
	reader, err := offline.Open(ctx, plugins)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	baseRuns, baseNotes, err := f.read(ctx, reader, "base", base)
	if err != nil {
		return nil, err
	}
	headRuns, headNotes, err := f.read(ctx, reader, "head", head)
	if err != nil {
		return nil, err
	}
	f.warnings.Finish(f.Messages)
	result, err := analysis.CompareRuns(ctx, baseRuns, headRuns, request)
	if err != nil {
		return nil, err
	}
	result.Base, result.Head = f.Base, f.Head
	result.Notes = slices.Concat(result.Notes, copyNotes(baseRuns, headRuns), repeatNotes("base", baseRuns), repeatNotes("head", headRuns), baseNotes, headNotes)
	WarnOfSwap(result)
	return result, nil
}

func (f *Files) list(side string, paths ...string) ([]inputs.File, error) {
	f.Sources.Stdin = f.Stdin
	listing, err := f.Sources.List(paths)
	path := paths[0]
	if selector, notOne := model.ParseSelector(path); err != nil && notOne == nil && !selector.IsZero() && filepath.Base(path) == path {
		return nil, fmt.Errorf("%s: %w; to compare versions that a server holds, use `benchline check --base SELECTOR --head SELECTOR`", side, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", side, err)
	}
	listing.Tell(f.Messages)
	return listing.Files, nil
}

// placeOf gives a file one name, whatever links lead to it. Only its folder need exist.
func placeOf(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

// CheckReports refuses a report that would replace a launch, or be read as one the next time.
func CheckReports(reports []string, paths ...string) error {
	for _, name := range reports {
		for _, side := range paths {
			within, err := filepath.Rel(placeOf(side), placeOf(name))
			switch format := formatOf(name); {
			case err != nil || !filepath.IsLocal(within):
			case within == ".":
				return model.Errorf(model.ErrInvalid, "the report %s would replace a file that is being compared; give it another name", name)
			case format != "markdown" && format != "html": // A folder's scan skips those.
				return model.Errorf(model.ErrInvalid, "the report %s would be taken for benchmark output in %s; write it outside that folder", name, side)
			}
		}
	}
	return nil
}

func firstShared(base, head []inputs.File) string {
	inBase := map[string]bool{}
	for _, file := range base {
		inBase[placeOf(file.Name)] = true
	}
	if i := slices.IndexFunc(head, func(file inputs.File) bool { return inBase[placeOf(file.Name)] }); i >= 0 {
		return head[i].Name
	}
	return ""
}

func (f *Files) read(ctx context.Context, reader *offline.Reader, side string, files []inputs.File) (runs []*model.Run, notes []string, err error) {
	all := make([]*model.Run, len(files))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			raw, err := file.Bytes()
			if err != nil {
				return err
			}
			if all[i], err = reader.ReadLaunch(running, raw, file.Stated.Overlay(f.Hints)); err != nil {
				return fmt.Errorf("%s: %w", file.Name, err)
			}
			return reader.Attach(running, all[i], func(id string) []byte { return spool.Attachment(file.Name, id) })
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	lineage.JoinEnds(all)
	var unparsed []string
	for i, run := range all {
		if run.Status == model.Unparsed {
			unparsed = append(unparsed, files[i].Name+": "+offline.WhyUnparsed(run))
			continue
		}
		runs = append(runs, run)
		f.warnings.Write(f.Messages, files[i].Name, run.Warnings)
	}
	switch {
	case len(runs) == 0:
		return nil, nil, model.Errorf(model.ErrInvalid, "%s: %s", side, words.Printable(unparsed[0]))
	case len(unparsed) > 0 && !f.SkipUnparsed:
		return nil, nil, model.Errorf(model.ErrInvalid, "%s: %s\n%d of its %d files cannot be read; move them away, or give --skip-unparsed if they are not launches",
			side, words.Printable(unparsed[0]), len(unparsed), len(files))
	case len(unparsed) > 0:
		first := files[slices.IndexFunc(all, func(run *model.Run) bool { return run.Status == model.Unparsed })].Name
		notes = append(notes, fmt.Sprintf("No parser knows %d of %s's files, such as %s; they were left out.", len(unparsed), side, first))
	}
	return runs, notes, nil
}

// copyNotes catches files copied to both sides, which can only agree.
func copyNotes(base, head []*model.Run) []string {
	inBase, copies := map[string]bool{}, 0
	for _, run := range base {
		inBase[run.ID] = len(run.Tables) > 0
	}
	for _, run := range head {
		if inBase[run.ID] {
			copies++
		}
	}
	if copies == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of head's %d files equal one of base's byte for byte; check that they are not copies.", copies, len(head))}
}

// repeatNotes catches copies within a side, which would pass for launches that agree.
func repeatNotes(side string, runs []*model.Run) []string {
	seen, repeats := map[string]bool{}, 0
	for _, run := range runs {
		if seen[run.ID] {
			repeats++
		}
		seen[run.ID] = len(run.Tables) > 0
	}
	if repeats == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %s's %d files repeat another of them byte for byte. Each counts as a launch, so remove them if they are copies.", repeats, side, len(runs))}
}
