package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"benchline/internal/cli/gate"
)

// inputFlags are those of the commands that judge any number of paths or, with none, ask a server.
type inputFlags struct {
	remote
	metadata metadataFlags
	sources  sourceFlags
	plugins  []string
	files    gate.Files
	server   gate.Check
}

// addFlags also adds the named flags of the metadata, which narrow the runs.
func (f *inputFlags) addFlags(cmd *cobra.Command, filters ...string) {
	f.remote.addFlags(cmd)
	f.metadata.addFlags(cmd, append(filters, "system", "label", "benchmark", "size", "param", "parser")...)
	f.sources.addFlags(cmd)
	addPluginFlag(cmd, &f.plugins)
	flags := cmd.Flags()
	flags.Lookup("system").Usage = "take only the system with this `name`"
	flags.Lookup("label").Usage = "take only series with the label `KEY=VALUE`; repeatable"
	flags.Lookup("benchmark").Usage = "take only the benchmark with this `name`, and give it to output that states none"
	flags.BoolVar(&f.files.SkipUnparsed, "skip-unparsed", false, "leave out files that are empty or that no parser knows")
}

// prepare adds the filters to the query, and makes ready to read the paths, if there are any.
func (f *inputFlags) prepare(cmd *cobra.Command, paths []string, verdict *verdictFlags) (err error) {
	for key, value := range f.metadata.entries {
		isFilter := key == "system" || key == "job" || strings.HasPrefix(key, "label.")
		if isFilter || key == "benchmark" {
			verdict.query.Set(key, value)
		} else if len(paths) == 0 {
			return errors.New("--size, --param and --parser describe files; give some, or leave the flags out to ask a server")
		}
		if !isFilter {
			_ = f.files.Hints.Set(key, value) // The flag has checked it.
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := gate.CheckReports(verdict.publication.Files, paths...); err != nil {
		return err
	}
	f.files.Stdin, f.files.Messages = cmd.InOrStdin(), cmd.ErrOrStderr()
	f.files.Sources, err = f.sources.options(cmd, paths)
	return err
}

// connect makes ready to ask a server, and links the report to the page that shows the same.
func (f *inputFlags) connect(page string, verdict *verdictFlags) (err error) {
	if f.server.Server, err = f.client(); err != nil {
		return fmt.Errorf("%w; or give files or folders", err)
	}
	f.server.Query, f.server.Reply = verdict.query, &verdict.publication.Reply
	verdict.publication.Link = strings.TrimSuffix(f.server.Server.URL()+page+"?"+verdict.query.Encode(), "?")
	return nil
}
