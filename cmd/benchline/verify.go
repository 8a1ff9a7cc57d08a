package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"benchline/internal/model"
	"benchline/internal/site/archive"
	"benchline/internal/words"
	"benchline/storage"
)

func verifyCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "verify [BACKUP]",
		Short: "Check a site, or a backup, for damage",
		Long: `Check every checksum of a site, and every index against the runs. Nothing is
changed. A folder's server must be stopped; servers on PostgreSQL may go on.
Given a backup, check that against its manifest.

The exit status is 0 if all is sound, and 2 if not.`,
		Example: `  benchline verify --data /var/lib/benchline
  benchline verify site.tar.gz`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return verifySite(cmd, store.site(cmd))
			}
			if cmd.Flags().Changed("data") || cmd.Flags().Changed("db") {
				return errors.New("both a backup and a site are named; verify one at a time")
			}
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
				return verifySite(cmd, storage.Options{Dir: args[0]})
			}
			return verifyArchive(cmd, args[0])
		},
	}
	store.addFlags(cmd)
	return cmd
}

func verifyArchive(cmd *cobra.Command, path string) error {
	file, err := openArchive(cmd, path)
	if err != nil {
		return err
	}
	defer file.Close()
	contents, err := archive.Verify(cmd.Context(), file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "No damage in %s: %s.\n", path, contents)
	return nil
}

func verifySite(cmd *cobra.Command, options storage.Options) error {
	report, err := storage.Verify(cmd.Context(), options)
	if errors.Is(err, model.ErrBusy) && options.URL == "" {
		return fmt.Errorf("%s is in use; stop its server first, or take a backup with `benchline backup`, which is verified", options.Dir)
	} else if err != nil {
		return err
	}
	printProblems(cmd.OutOrStdout(), report)
	const restore = "restore a backup into a new place with `benchline restore`"
	name, flag := siteName(options), "--data "+options.Dir
	if options.URL != "" {
		flag = "--db URL"
	}
	switch {
	case report.Lost > 0 && options.URL != "":
		return fmt.Errorf("%s is damaged; %s, or stop the servers, delete the rows named above and run `benchline compact %s`", name, restore, flag)
	case report.Lost > 0 && report.Runs == 0:
		return fmt.Errorf("%s is damaged, and no run can be read; %s", name, restore)
	case report.Lost > 0:
		return fmt.Errorf("%s is damaged; %s, or keep what can be read (runs: %d) with `benchline compact --salvage %s`", name, restore, report.Runs, flag)
	case report.Stale > 0:
		return fmt.Errorf("%s has a damaged index, but nothing is lost; with no server running, rebuild it with `benchline compact %s`", name, flag)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "No damage in %s: %s.\n", name, contentsOf(report))
	return nil
}

func contentsOf(report storage.Report) archive.Contents {
	return archive.Contents{Runs: report.Runs, Findings: report.Findings, Records: report.Records, Modules: report.Modules}
}

func printProblems(to io.Writer, report storage.Report) {
	for _, problem := range report.Problems {
		fmt.Fprintln(to, words.Printable(problem))
	}
	if more := report.Lost + report.Stale - len(report.Problems); more > 0 {
		fmt.Fprintf(to, "and %d more\n", more)
	}
}
