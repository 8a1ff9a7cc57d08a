package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"benchline/internal/cli/gate"
	"benchline/internal/model"
	"benchline/internal/site/query"
)

func init() { commands = append(commands, rankCommand) }

type rankFlags struct {
	remote
	verdict     verdictFlags
	metadata    metadataFlags
	sources     sourceFlags
	files       gate.Files
	by, plugins []string
	where       string
}

func rankCommand() *cobra.Command {
	var f rankFlags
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
		RunE: f.run,
	}
	f.addFlags(cmd)
	f.verdict.addFlags(cmd)
	f.verdict.addIgnoreFlag(cmd)
	f.metadata.addFlags(cmd, "system", "label", "benchmark", "size", "param", "parser")
	f.sources.addFlags(cmd)
	addPluginFlag(cmd, &f.plugins)
	flags := cmd.Flags()
	flags.Lookup("system").Usage = "rank only on the system with this `name`"
	flags.Lookup("label").Usage = "rank only series with the label `KEY=VALUE`; repeatable"
	flags.Lookup("benchmark").Usage = "rank only the benchmark with this `name`, and give it to output that states none"
	flags.Lookup("alpha").Usage = "the accepted `chance` that the whole ranking drops a truly best candidate (default 0.01)"
	flags.Lookup("require-sensitivity").Hidden = true
	flags.StringArrayVar(&f.by, "by", nil, "rank the values of this `key`: a component, mpi, stack, system, label.KEY or param.KEY; repeatable")
	flags.Func("only", "rank only the values `KEY=A,B,C`; repeatable", func(text string) error {
		f.verdict.query.Add("only", text)
		return nil
	})
	flags.Func("where", "rank only the runs that this `selector` picks", oneSelector(&f.where))
	flags.BoolVar(&f.files.SkipUnparsed, "skip-unparsed", false, "leave out files that no parser knows")
	return cmd
}

func (f *rankFlags) run(cmd *cobra.Command, paths []string) error {
	prepared, rules, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	values, hints := f.verdict.query, model.Metadata{}
	if values.Has("require_sensitivity") {
		return errors.New("a ranking has no pass, so it takes no --require-sensitivity")
	}
	for key, value := range map[string]string{"by": strings.Join(f.by, ","), "where": f.where} {
		if value != "" {
			values.Set(key, value)
		}
	}
	for key, value := range f.metadata.entries {
		isFilter := key == "system" || strings.HasPrefix(key, "label.")
		if isFilter || key == "benchmark" {
			values.Set(key, value)
		} else if len(paths) == 0 {
			return errors.New("--size, --param and --parser describe files; on a server, narrow the runs as in --where param.ranks=64")
		}
		if !isFilter {
			_ = hints.Set(key, value) // The flag has checked it.
		}
	}
	request, err := query.ParseRanking(values)
	if err != nil {
		return err
	}
	var result *model.Ranking
	switch publication := &f.verdict.publication; {
	case len(paths) > 0:
		if err := gate.CheckReports(publication.Files, paths...); err != nil {
			return err
		}
		if f.files.Sources, err = f.sources.options(cmd, paths); err != nil {
			return err
		}
		request.Rules, f.files.Hints, f.files.Stdin, f.files.Messages = prepared.Rules, hints, cmd.InOrStdin(), cmd.ErrOrStderr()
		result, err = f.files.Rank(cmd.Context(), paths, f.plugins, request)
	case len(request.By) == 0:
		return errors.New("nothing is named to rank; give a file or folder for each candidate, or ask a server, as in --by ucx")
	default:
		check := gate.Check{Query: values, Rules: rules, Reply: &publication.Reply}
		if check.Server, err = f.client(); err != nil {
			return err
		}
		publication.Link = check.Server.URL() + "/rank?" + values.Encode()
		result, err = check.Rank(cmd.Context())
	}
	if err != nil {
		return err
	}
	f.verdict.publication.StepSummary = os.Getenv("GITHUB_STEP_SUMMARY")
	return f.verdict.publication.PublishRanking(cmd.OutOrStdout(), cmd.ErrOrStderr(), result)
}
