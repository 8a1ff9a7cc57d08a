package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"benchline/internal/cli/gate"
	"benchline/internal/model"
)

func compareCommand() *cobra.Command {
	var (
		verdict verdictFlags
		hints   metadataFlags
		sources sourceFlags
		files   gate.Files
		plugins []string
	)
	cmd := &cobra.Command{
		Use:   "compare BASE HEAD | compare FILE",
		Short: "Compare two files or folders of benchmark output, with no server",
		Long: `Say whether HEAD is slower than BASE, and at which sizes. Each is a file, a
folder, an archive or a spool of raw output; - is standard input. A file may hold many
launches. Five launches a side make a useful test, and ten a good one.

One FILE holds both variants, as people paste them: in turn, side by side, or a
column each. The first is the base, unless "before" and "after" say otherwise.

` + verdictStatuses,
		Example: `  benchline compare ucx-1.15/ ucx-1.16/
  benchline compare --threshold 10 --report report.html before.log after.log
  benchline compare --format markdown --rules rules.yaml base/ head/
  benchline compare bug-report.txt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 && len(args) != 2 {
				return fmt.Errorf("compare takes two paths, BASE and HEAD, or one file that holds both, and got %d; put each side's files in a folder of its own", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			request, _, err := verdict.prepare()
			if err != nil {
				return err
			}
			files.Base, files.Head, files.Stdin, files.Messages = args[0], args[len(args)-1], cmd.InOrStdin(), cmd.ErrOrStderr()
			if err := gate.CheckReports(verdict.publication.Files, args...); err != nil {
				return err
			}
			if files.Sources, err = sources.options(cmd, args); err != nil {
				return err
			}
			files.Hints = hints.over(model.Metadata{})
			request.Benchmark = files.Hints.Benchmark
			compare := files.Compare
			if len(args) == 1 {
				compare = files.ComparePaste
			}
			result, err := compare(cmd.Context(), plugins, request)
			if err != nil {
				return err
			}
			return verdict.conclude(cmd, result)
		},
	}
	verdict.addFlags(cmd)
	verdict.addCoverageFlags(cmd)
	hints.addFlags(cmd, "benchmark", "size", "param", "parser", "stack")
	cmd.Flags().Lookup("benchmark").Usage = "compare only the benchmark with this `name`, and give it to output that states none"
	sources.addFlags(cmd)
	addPluginFlag(cmd, &plugins)
	cmd.Flags().BoolVar(&files.SkipUnparsed, "skip-unparsed", false, "leave out files that no parser knows")
	return cmd
}

func addPluginFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVar(files, "plugin", nil, "also use the parsers of `FILE.wasm`; repeatable")
}
