package main

import (
	"io"

	"github.com/spf13/cobra"

	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
)

func scalingCommand() *cobra.Command {
	var f candidateFlags
	cmd := &cobra.Command{
		Use:   "scaling [PATH...]",
		Short: "Lay benchmarks out against the number of ranks or nodes",
		Long: `Show each benchmark that ran at several counts, with a line for each PATH, system
and stack. With no PATH, ask a server. The HTML report has the charts and the
heat maps. To test whether a loss grows with the count, use compare or check.

The exit status is 0 unless there is an error.`,
		Example: `  benchline scaling --report scaling.html old/ new/
  benchline scaling --from-path '{system}/{label.nodes}-nodes/**' archive/
  benchline scaling --benchmark osu_allreduce --over nodes --sizes 8,1MiB`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := f.prepare(cmd, paths); err != nil {
				return err
			}
			request, err := query.ParseScaling(f.verdict.query)
			if err != nil {
				return err
			}
			var result *model.Scaling
			if len(paths) > 0 {
				result, err = f.files.Scale(cmd.Context(), paths, f.plugins, request)
			} else if err = f.connect("/scaling", &f.verdict); err == nil {
				result, err = f.server.Scale(cmd.Context())
			}
			if err != nil {
				return err
			}
			return f.verdict.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteScaling(w, result, options) })
		},
	}
	f.addFlags(cmd, "require-sensitivity", "alpha", "threshold", "rules")
	flags := cmd.Flags()
	flags.Lookup("by").Usage = "also give a line to each value of this `key`, such as label.KEY; repeatable"
	flags.Func("over", "the `count` on the axis: ranks or nodes (default: nodes, where they vary)", f.verdict.text("over"))
	flags.Func("sizes", "show only these `sizes`, such as 8,4KiB,1MiB", f.verdict.text("sizes"))
	return cmd
}
