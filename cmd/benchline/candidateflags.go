package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"benchline/analysis"
)

// candidateFlags are those of the commands that take any number of candidates.
type candidateFlags struct {
	inputFlags
	verdict verdictFlags
	by      []string
	where   string
	// unused are the flags of a verdict that mean nothing to the command.
	unused []string
	rules  *analysis.Rules
}

func (f *candidateFlags) addFlags(cmd *cobra.Command, unused ...string) {
	f.inputFlags.addFlags(cmd)
	f.verdict.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.by, "by", nil, "rank the values of this `key`: a component, mpi, stack, system, labels, label.KEY or param.KEY; repeatable")
	flags.Func("only", "take only the values `KEY=A,B,C` of a key in --by; repeatable", f.verdict.list("only"))
	flags.Func("where", "take only the runs that this `selector` picks", oneSelector(&f.where))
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
	if len(paths) == 0 && slices.ContainsFunc([]string{"size", "param", "parser"}, cmd.Flags().Changed) {
		return errors.New("--size, --param and --parser describe files; on a server, narrow the runs as in --where param.ranks=64")
	}
	return f.inputFlags.prepare(cmd, paths, &f.verdict)
}
