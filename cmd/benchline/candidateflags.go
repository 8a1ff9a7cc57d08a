package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"benchline/analysis"
	"benchline/internal/cli/gate"
)

// candidateFlags are those of the commands that take any number of candidates, from files or from a server.
type candidateFlags struct {
	remote
	verdict     verdictFlags
	metadata    metadataFlags
	sources     sourceFlags
	files       gate.Files
	by, plugins []string
	where       string
	server      gate.Check
	// unused are the flags of a verdict that mean nothing to the command.
	unused []string
	rules  *analysis.Rules
}

func (f *candidateFlags) addFlags(cmd *cobra.Command, unused ...string) {
	f.remote.addFlags(cmd)
	f.verdict.addFlags(cmd)
	f.metadata.addFlags(cmd, "system", "label", "benchmark", "size", "param", "parser")
	f.sources.addFlags(cmd)
	addPluginFlag(cmd, &f.plugins)
	flags := cmd.Flags()
	flags.Lookup("system").Usage = "take only the system with this `name`"
	flags.Lookup("label").Usage = "take only series with the label `KEY=VALUE`; repeatable"
	flags.Lookup("benchmark").Usage = "take only the benchmark with this `name`, and give it to output that states none"
	flags.StringArrayVar(&f.by, "by", nil, "rank the values of this `key`: a component, mpi, stack, system, labels, label.KEY or param.KEY; repeatable")
	flags.Func("only", "take only the values `KEY=A,B,C` of a key in --by; repeatable", f.verdict.list("only"))
	flags.Func("where", "take only the runs that this `selector` picks", oneSelector(&f.where))
	flags.BoolVar(&f.files.SkipUnparsed, "skip-unparsed", false, "leave out files that no parser knows")
	for _, name := range unused {
		flags.Lookup(name).Hidden = true
	}
	f.unused = unused
}

// prepare completes the query, and makes ready to read the paths, if there are any.
func (f *candidateFlags) prepare(cmd *cobra.Command, paths []string) error {
	for _, name := range f.unused {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("%s gives no verdict, so it takes no --%s", cmd.Name(), name)
		}
	}
	request, text, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	f.rules, f.server.Rules = request.Rules, text
	for key, value := range map[string]string{"by": strings.Join(f.by, ","), "where": f.where} {
		if value != "" {
			f.verdict.query.Set(key, value)
		}
	}
	for key, value := range f.metadata.entries {
		isFilter := key == "system" || strings.HasPrefix(key, "label.")
		if isFilter || key == "benchmark" {
			f.verdict.query.Set(key, value)
		} else if len(paths) == 0 {
			return errors.New("--size, --param and --parser describe files; on a server, narrow the runs as in --where param.ranks=64")
		}
		if !isFilter {
			_ = f.files.Hints.Set(key, value) // The flag has checked it.
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := gate.CheckReports(f.verdict.publication.Files, paths...); err != nil {
		return err
	}
	f.files.Stdin, f.files.Messages = cmd.InOrStdin(), cmd.ErrOrStderr()
	f.files.Sources, err = f.sources.options(cmd, paths)
	return err
}

// connect makes ready to ask a server, and links the report to the page that shows the same.
func (f *candidateFlags) connect(page string) (err error) {
	if f.server.Server, err = f.client(); err != nil {
		return fmt.Errorf("%w; or give files or folders", err)
	}
	f.server.Query, f.server.Reply = f.verdict.query, &f.verdict.publication.Reply
	f.verdict.publication.Link = strings.TrimSuffix(f.server.Server.URL()+page+"?"+f.verdict.query.Encode(), "?")
	return nil
}
