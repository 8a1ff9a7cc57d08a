package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"benchline/internal/cli/inputs"
)

// sourceFlags says where files' metadata is found, for every command that reads files.
type sourceFlags struct{ inputs.Options }

func (s *sourceFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.FromPath, "from-path", nil, "take metadata from each path below the folder, by a `TEMPLATE` such as '{system}/ucx-{stack.ucx}/**'; repeatable")
	flags.StringArrayVar(&s.FromText, "from-text", nil, "take metadata from lines, by a `TEMPLATE` such as 'for nodes {host} {host}'; repeatable")
	flags.BoolVar(&s.ModTimes, "time-from-mtime", false, "give a file that has no other time that of its last change")
	flags.BoolVar(&s.DryRun, "dry-run", false, "list each file with its metadata, and those that the templates miss; do nothing else")
	flags.Func("time-zone", "the `zone` of times that state none: UTC, Europe/Berlin", func(name string) (err error) {
		if s.Zone, err = time.LoadLocation(name); err != nil {
			return fmt.Errorf("%w; name one such as UTC, Local or Europe/Berlin", err)
		}
		return nil
	})
}

// collect lists the files, and says what it left out. After a dry run its error ends the command with success.
func (s *sourceFlags) collect(cmd *cobra.Command, paths []string) ([]inputs.File, error) {
	listing, err := s.list(cmd, paths)
	if err != nil {
		return nil, err
	}
	return listing.Files, s.endIfDry(cmd, listing)
}

func (s *sourceFlags) list(cmd *cobra.Command, paths []string) (*inputs.Listing, error) {
	s.Stdin = cmd.InOrStdin()
	listing, err := s.List(paths)
	if err == nil {
		listing.Tell(cmd.ErrOrStderr())
	}
	return listing, err
}

// options is for a command that lists its paths one by one. After a dry run its error ends the command with success.
func (s *sourceFlags) options(cmd *cobra.Command, paths []string) (inputs.Options, error) {
	if !s.DryRun {
		return s.Options, nil
	}
	_, err := s.collect(cmd, paths)
	return s.Options, err
}

func (s *sourceFlags) endIfDry(cmd *cobra.Command, listing *inputs.Listing) error {
	if !s.DryRun {
		return nil
	}
	format, _ := cmd.Flags().GetString("format")
	return cmp.Or[error](listing.Write(cmd.OutOrStdout(), format == "json"), exitStatus(0))
}
