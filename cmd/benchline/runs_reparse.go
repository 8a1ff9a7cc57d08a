package main

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/ingest"
	"benchline/internal/words"
)

const reparsePage = 200

func runsReparseCommand(server *remote) *cobra.Command {
	var (
		filter runFilterFlags
		dryRun bool
		cursor string
	)
	cmd := &cobra.Command{
		Use:   "reparse",
		Short: "Parse stored runs again from their raw bytes",
		Long: `Parse stored runs again from their raw bytes, after a parser was fixed or installed, and list those that change.

Each run is replaced whole or not at all, so it is safe to interrupt this and start it again.
--resume skips what was done. Ids, exclusions, corrections and triage are kept.`,
		Example: `  benchline runs reparse --dry-run
  benchline runs reparse --system cluster-a --benchmark imb_pingpong`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			query := filter.query()
			query.Set("dry_run", strconv.FormatBool(dryRun))
			query.Set("limit", strconv.Itoa(reparsePage))
			var tally reparseTally
			for {
				query.Set("cursor", cursor)
				var page struct {
					Runs []ingest.Reparsed
					Next string
				}
				if err := server.call(cmd.Context(), client.Request{Method: http.MethodPost, Path: "/reparse", Query: query}, &page); err != nil {
					if cursor != "" {
						return fmt.Errorf("%w\nTo go on from here, add --resume=%s", err, cursor)
					}
					return err
				}
				tally.report(cmd, page.Runs, dryRun)
				if cursor = page.Next; cursor == "" {
					return tally.err()
				}
			}
		},
	}
	filter.addFlags(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what would change, and store nothing")
	cmd.Flags().StringVar(&cursor, "resume", "", "go on from the `cursor` that an interrupted re-parse printed")
	return cmd
}

type reparseTally struct{ read, changed, refused int }

func (t *reparseTally) report(cmd *cobra.Command, results []ingest.Reparsed, dryRun bool) {
	for _, result := range results {
		t.read++
		switch {
		case result.Error != "":
			t.refused++
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", result.Run, words.Printable(result.Error))
		case result.Change != "":
			t.changed++
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", result.Run, result.Change)
		}
	}
	outcome := "changed"
	if dryRun {
		outcome = "would change"
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%d read, %d %s\n", t.read, t.changed, outcome)
}

func (t *reparseTally) err() error {
	if t.refused > 0 {
		return fmt.Errorf("%d of the runs could not be parsed again, and were left as they are", t.refused)
	}
	return nil
}
