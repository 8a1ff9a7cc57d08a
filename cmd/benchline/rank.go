package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
)

func rankCommand() *cobra.Command {
	var f candidateFlags
	cmd := &cobra.Command{
		Use:   "rank [PATH...]",
		Short: "Say which of any number of versions, settings or systems is best at each size",
		Long: `Rank candidates, and say for each band of sizes which are best and which cannot
be told from the best. Each PATH is a candidate: a file, a folder or a spool.
With --by, the candidates are the values of a key, in all the paths or, if there
are none, on a server.

The exit status is 0 unless there is an error.`,
		Example: `  benchline rank openmpi/ mpich/ intelmpi/
  benchline rank --by label.UCX_RNDV_THRESH --report ranking.html spool/
  benchline rank --by mpi --system hb120 --benchmark osu_allreduce
  benchline rank --by system --ignore param.ranks --where label.nodes=32`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 && len(f.by) == 0 {
				return errors.New("nothing is named to rank; give a file or folder for each candidate, or ask a server, as in --by ucx")
			}
			if err := f.prepare(cmd, paths); err != nil {
				return err
			}
			request, err := query.ParseRanking(f.verdict.query)
			if err != nil {
				return err
			}
			var result *model.Ranking
			if request.Rules = f.rules; len(paths) > 0 {
				result, err = f.files.Rank(cmd.Context(), paths, f.plugins, request)
			} else if err = f.connect("/rank", &f.verdict); err == nil {
				result, err = f.server.Rank(cmd.Context())
			}
			if err != nil {
				return err
			}
			return f.verdict.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteRanking(w, result, options) })
		},
	}
	f.addFlags(cmd, "require-sensitivity")
	cmd.Flags().Lookup("alpha").Usage = "the accepted `chance` that the whole ranking drops a truly best candidate (default 0.01)"
	return cmd
}
