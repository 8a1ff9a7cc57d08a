package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
)

const sweepStatuses = "The exit status is 0 if nothing is found, 1 for a slow or failing node or link,\n2 for an error and 3 if more pairs must run."

// sweepVerdictFlags are those of the commands that judge a sweep.
type sweepVerdictFlags struct{ verdictFlags }

func (v *sweepVerdictFlags) addFlags(cmd *cobra.Command) {
	v.verdictFlags.addFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("threshold").Usage = "how much slower than its like a node or a link must be, in `percent` (default 20)"
	flags.Lookup("alpha").Usage = "the accepted `chance` that noise alone names a node or a link (default 0.01)"
	flags.Lookup("format").Usage = "text, json, markdown, junit, csv, html, or slurm for the host list that --exclude takes"
	flags.Lookup("rules").Usage = "a `file` whose thresholds, where higher, replace this one"
	flags.Lookup("require-sensitivity").Hidden = true
}

func (v *sweepVerdictFlags) prepare() (request analysis.NodesRequest, rules []byte, err error) {
	if v.query.Has("require_sensitivity") {
		return request, nil, errors.New("a sweep takes no --require-sensitivity; give --threshold")
	}
	// Only sweeps have this format.
	checked := v.verdictFlags
	if checked.publication.Format == report.SlurmFormat {
		checked.publication.Format = ""
	}
	prepared, rules, err := checked.prepare()
	if err == nil {
		request, err = query.ParseNodes(v.query)
		request.Rules = prepared.Rules
	}
	return request, rules, err
}

// conclude publishes the result, and returns its exit status.
func (v *sweepVerdictFlags) conclude(cmd *cobra.Command, result *model.Sweep) error {
	if err := v.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteSweep(w, result, options) }); err != nil {
		return err
	}
	return statusOf(result.Verdict)
}

type nodesFlags struct {
	inputFlags
	verdict sweepVerdictFlags
}

func nodesCommand() *cobra.Command {
	var f nodesFlags
	cmd := &cobra.Command{
		Use:   "nodes [PATH...]",
		Short: "Find slow nodes and links from launches between pairs of nodes",
		Long: `Name the slow nodes, the slow links, the nodes whose launches keep failing, and
the groups of nodes that are nearer to each other. The pairs may be all, a ring
or a sample. The paths are files, folders or spools, judged as one sweep. With
no path, a server is asked for a job or for its latest sweep.

` + sweepStatuses,
		Example: `  benchline nodes pingpongs/
  benchline nodes --from-text 'for nodes {host} {host}' sweep.log
  benchline nodes --system hb120 --job 81234 --report nodes.html
  sbatch --exclude="$(benchline nodes --format slurm pingpongs/)" job.sh`,
		RunE: f.run,
	}
	f.addFlags(cmd, "job")
	f.verdict.addFlags(cmd)
	cmd.Flags().Lookup("job").Usage = "judge the server's job with this `name`, and not its latest sweep"
	return cmd
}

func (f *nodesFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.prepare(cmd, paths, &f.verdict.verdictFlags); err != nil {
		return err
	}
	request, rules, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	var result *model.Sweep
	if f.server.Rules = rules; len(paths) > 0 {
		result, err = f.files.Nodes(cmd.Context(), paths, f.plugins, request)
	} else if err = f.connect("/nodes", &f.verdict.verdictFlags); err == nil {
		result, err = f.server.Nodes(cmd.Context())
	}
	if err != nil {
		return err
	}
	return f.verdict.conclude(cmd, result)
}
