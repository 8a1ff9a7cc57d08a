package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"benchline/internal/cli/inputs"
	"benchline/internal/cli/uploader"
	"benchline/internal/model"
	"benchline/internal/words"
)

type uploadFlags struct {
	remote
	metadata         metadataFlags
	sources          sourceFlags
	manifest, format string
	columns          map[string]string
	remove           bool
}

func uploadCommand() *cobra.Command {
	var f uploadFlags
	cmd := &cobra.Command{
		Use:   "upload FILE...",
		Short: "Send raw benchmark output to a server",
		Long: `Send files, folders, archives or spools of raw output to a server; - is standard input.
Sending the same thing again stores nothing new, so it is always safe to retry.

Flags apply to every file, and replace what a spool recorded. With --manifest, a
table gives each file its own metadata, and flags fill in what it leaves out.

The exit status is 2 if any file was not stored, or no parser knows it.`,
		Example: `  benchline upload --system hb120 --stack ucx=1.18.1 --label nodes=2 results/
  benchline upload --from-path '{system}/ucx-{stack.ucx}/**' --dry-run logs.tar.gz
  benchline upload --remove benchline-spool
  benchline upload --system vm --manifest runs/index.tsv --dry-run`,
		RunE: f.run,
	}
	f.addFlags(cmd)
	f.addRetryFlag(cmd)
	f.metadata.addFlags(cmd)
	f.metadata.addCIFlag(cmd)
	f.sources.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.manifest, "manifest", "", "take files and metadata from this CSV or TSV `table`, a row for each file")
	flags.StringToStringVar(&f.columns, "column", nil, "what a manifest's column means, as `HEADING=KEY`: mode=label.mode, notes=skip")
	flags.StringVar(&f.format, "format", "text", "text or json: a line for each file")
	flags.BoolVar(&f.remove, "remove", false, "delete each run from its spool once it is stored")
	return cmd
}

func (f *uploadFlags) run(cmd *cobra.Command, paths []string) error {
	if f.format != "text" && f.format != "json" {
		return fmt.Errorf("unknown format %q; use text or json", f.format)
	}
	listing, err := f.list(cmd, paths)
	if err != nil {
		return err
	}
	files := listing.Files
	if slices.ContainsFunc(files, func(file inputs.File) bool { return !isOffMainLine(file.Stated) }) {
		f.metadata.warnOfMainLine(cmd.ErrOrStderr())
	}
	if err := f.sources.endIfDry(cmd, listing); err != nil {
		return err
	}
	server, err := f.client()
	if err != nil {
		return err
	}
	options := uploader.Options{Results: cmd.OutOrStdout(), Messages: cmd.ErrOrStderr(), JSON: f.format == "json", Remove: f.remove}
	tally, err := uploader.Upload(cmd.Context(), server, files, options)
	if err != nil && tally == (uploader.Tally{}) {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), tally)
	switch {
	case err != nil:
		return fmt.Errorf("%w; then run this command again, which stores nothing twice", err)
	case tally.Problems() > 0:
		return exitError
	}
	return nil
}

func (f *uploadFlags) list(cmd *cobra.Command, paths []string) (*inputs.Listing, error) {
	if f.manifest != "" {
		if len(paths) > 0 {
			return nil, errors.New("both --manifest and files are given; the manifest names its files, so drop one or the other")
		}
		if len(f.sources.FromPath)+len(f.sources.FromText) > 0 || f.sources.ModTimes {
			return nil, errors.New("a manifest states each file's metadata, so --from-path, --from-text and --time-from-mtime do not go with it; name the folder instead")
		}
		files, err := f.manifestFiles(cmd.ErrOrStderr())
		return &inputs.Listing{Files: files}, err
	}
	f.sources.KeepEmpty = f.metadata.over(model.Metadata{}).ExitCode != 0
	listing, err := f.sources.list(cmd, paths)
	if err != nil {
		return nil, err
	}
	files := listing.Files
	if f.metadata.entries["launch"] != "" && len(files) > 2 {
		fmt.Fprintf(cmd.ErrOrStderr(), "--launch makes these %d files one launch of each benchmark; leave it out if they are repeats\n", len(files))
	}
	// Without its branch, a pull request's results would join the main line's baseline.
	revision := f.metadata.where().Revision()
	for i, file := range files {
		if !file.Spooled && !namesRevision(file.Stated) {
			files[i].Stated = revision.Overlay(file.Stated)
		}
	}
	f.warnOfEmptyValues(cmd.ErrOrStderr(), files)
	strays := 0
	for i, file := range files {
		if files[i].Stated = f.metadata.over(file.Stated); file.Spooled && !namesRevision(files[i].Stated) {
			strays++
		}
	}
	if strays > 0 && isOffMainLine(revision) {
		fmt.Fprintln(cmd.ErrOrStderr(), words.Printable(fmt.Sprintf(
			"spooled runs that name no branch, and so join the main line: %d; if they are this job's, give --branch %s --commit %s", strays, revision.Branch, revision.Commit)))
	}
	return listing, nil
}

func namesRevision(m model.Metadata) bool { return m.Branch != "" || m.Commit != "" }

func isOffMainLine(m model.Metadata) bool { return !(model.MainLine{}).Has(m.Branch) }

// warnOfEmptyValues catches an unset shell variable. An empty value is meant to drop an entry, so one that drops nothing is suspect.
func (f *uploadFlags) warnOfEmptyValues(messages io.Writer, files []inputs.File) {
	for _, key := range slices.Sorted(maps.Keys(f.metadata.entries)) {
		statesIt := func(file inputs.File) bool { return file.Stated.Flat()[key] != "" }
		if strings.TrimSpace(f.metadata.entries[key]) == "" && !slices.ContainsFunc(files, statesIt) {
			fmt.Fprintln(messages, words.Printable(key+" is empty, and so is left out; check the variable that should fill it"))
		}
	}
}

func (f *uploadFlags) manifestFiles(messages io.Writer) ([]inputs.File, error) {
	manifest, err := inputs.ReadManifest(f.manifest, inputs.ManifestOptions{Columns: f.columns, Zone: f.sources.Zone})
	if err != nil {
		return nil, err
	}
	if len(manifest.Guessed) > 0 {
		fmt.Fprintln(messages, words.Printable(fmt.Sprintf(
			"columns kept as info: %s; if one makes numbers incomparable or holds a version, say so with --column HEADING=label.KEY or HEADING=stack.NAME",
			strings.Join(manifest.Guessed, ", "))))
	}
	// On the main line a manifest is mostly of older runs, which the job's commit would store again each time.
	revision := f.metadata.where().Revision()
	f.warnOfEmptyValues(messages, []inputs.File{{Stated: revision}})
	for i, file := range manifest.Files {
		var common model.Metadata
		if isOffMainLine(revision) && !namesRevision(file.Stated) {
			common = revision
		}
		manifest.Files[i].Stated = f.metadata.over(common).Overlay(file.Stated)
	}
	return manifest.Files, nil
}
