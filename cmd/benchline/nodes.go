package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"benchline/analysis"
	"benchline/internal/cli/gate"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
)

func init() { commands = append(commands, nodesCommand) }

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
	remote
	verdict  sweepVerdictFlags
	metadata metadataFlags
	sources  sourceFlags
	files    gate.Files
	plugins  []string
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
	f.addFlags(cmd)
	f.verdict.addFlags(cmd)
	f.sources.addFlags(cmd)
	f.metadata.addFlags(cmd, "system", "job", "label", "benchmark", "size", "param", "parser")
	addPluginFlag(cmd, &f.plugins)
	flags := cmd.Flags()
	flags.Lookup("system").Usage = "judge only the system with this `name`"
	flags.Lookup("job").Usage = "judge the server's job with this `name`, and not its latest sweep"
	flags.Lookup("label").Usage = "judge only series with the label `KEY=VALUE`; repeatable"
	flags.Lookup("benchmark").Usage = "judge only the benchmark with this `name`, and give it to output that states none"
	flags.BoolVar(&f.files.SkipUnparsed, "skip-unparsed", false, "leave out files that are empty or that no parser knows")
	return cmd
}

func (f *nodesFlags) run(cmd *cobra.Command, paths []string) error {
	values := f.verdict.query
	for key, value := range f.metadata.entries {
		isFilter := key == "system" || key == "job" || strings.HasPrefix(key, "label.")
		if isFilter || key == "benchmark" {
			values.Set(key, value)
		} else if len(paths) == 0 {
			return errors.New("--size, --param and --parser describe files; give some, or leave the flags out to ask a server")
		}
		if !isFilter {
			_ = f.files.Hints.Set(key, value) // The flag has checked it.
		}
	}
	request, rules, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	var result *model.Sweep
	switch {
	case len(paths) > 0:
		result, err = f.judgeFiles(cmd, paths, request)
	case f.address() == "":
		return errors.New("nothing is named to judge; give the sweep's files or folders, or a server's --url")
	default:
		check := gate.Check{Query: values, Rules: rules, Reply: &f.verdict.publication.Reply}
		if check.Server, err = f.client(); err != nil {
			return err
		}
		f.verdict.publication.Link = strings.TrimSuffix(check.Server.URL()+"/nodes?"+values.Encode(), "?")
		result, err = check.Nodes(cmd.Context())
	}
	if err != nil {
		return err
	}
	return f.verdict.conclude(cmd, result)
}

func (f *nodesFlags) judgeFiles(cmd *cobra.Command, paths []string, request analysis.NodesRequest) (*model.Sweep, error) {
	if err := gate.CheckReports(f.verdict.publication.Files, paths...); err != nil {
		return nil, err
	}
	files, err := f.sources.collect(cmd, paths)
	if err != nil {
		return nil, err
	}
	f.files.Messages = cmd.ErrOrStderr()
	return f.files.Nodes(cmd.Context(), files, f.plugins, request)
}
