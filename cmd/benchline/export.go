package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/site/points"
)

func exportCommand() *cobra.Command {
	var (
		server         remote
		filter         runFilterFlags
		keys           metadataFlags
		format, metric string
		excluded       bool
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print a server's measured values as CSV or JSON Lines",
		Long: `Print a row for each measured value, newest run first, with a column for each key of the metadata.
pandas, R and DuckDB read it as it is. For files, use benchline parse --format csv.

Excluded runs are in it too, marked in the column "excluded", unless you give --excluded=false.
If the export is cut short, the exit status is 2.`,
		Example: `  benchline export --system cluster-a --benchmark osu_latency > latency.csv
  benchline export --where ucx=1.16.0,since=2026-03-01 --excluded=false --format jsonl`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := points.ParseFormat(format); err != nil {
				return err
			}
			query := filter.query()
			for key, value := range keys.entries {
				query.Set(key, value)
			}
			query.Set("format", format)
			query.Set("metric", metric)
			if cmd.Flags().Changed("excluded") {
				query.Set("excluded", strconv.FormatBool(excluded))
			}
			return server.call(cmd.Context(), client.Request{Path: "/points", Query: query}, cmd.OutOrStdout())
		},
	}
	server.addFlags(cmd)
	filter.addFlags(cmd)
	flags := cmd.Flags()
	keys.addFlags(cmd, "stack", "label", "param", "branch", "commit", "job")
	for name, what := range map[string]string{
		"stack": "version, as `NAME=VERSION`", "label": "label, as `KEY=VALUE`", "param": "param, as `KEY=VALUE`",
		"branch": "`branch`", "commit": "`commit`", "job": "`job`",
	} {
		flags.Lookup(name).Usage = "only the runs with this " + what
	}
	flags.StringVar(&format, "format", "csv", "csv or jsonl")
	flags.StringVar(&metric, "metric", "", "only the values of this metric")
	flags.BoolVar(&excluded, "excluded", false, "only excluded runs, or with =false, only the others")
	return cmd
}
