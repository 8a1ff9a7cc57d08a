package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// explainMistakes makes a command, and those under it, answer a wrong command
// line with its cure and the exit status of an error.
func explainMistakes(cmd *cobra.Command) {
	if !cmd.HasParent() {
		cmd.SetFlagErrorFunc(explainFlag)
	}
	if !cmd.Runnable() {
		// Left alone, cobra would answer a misspelt subcommand with help and success.
		cmd.Args = cobra.ArbitraryArgs
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, child := range cmd.Commands() {
				names = append(names, child.Name())
			}
			return fmt.Errorf("unknown command %q; %s%s --help lists the commands", args[0], didYouMean(args[0], "", names), cmd.CommandPath())
		}
	} else if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\nUsage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	for _, child := range cmd.Commands() {
		explainMistakes(child)
	}
}

func explainFlag(cmd *cobra.Command, err error) error {
	var hint string
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		typed := unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			typed, _, _ = strings.Cut(letters, "=")
		}
		if hint = didYouMean(typed, "--", names); typed == "token" {
			hint = "the token is read from $BENCHLINE_TOKEN, since others can see command lines; "
		}
	}
	return fmt.Errorf("%w; %s%s --help lists the flags", err, hint, cmd.CommandPath())
}

// didYouMean borrows cobra's search for near names.
func didYouMean(typed, prefix string, names []string) string {
	candidates := &cobra.Command{SuggestionsMinimumDistance: min(len(typed)/3+1, 2)}
	for _, name := range names {
		candidates.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	near := candidates.SuggestionsFor(typed)
	if len(near) == 0 {
		return ""
	}
	return "did you mean " + prefix + strings.Join(near, " or "+prefix) + "? "
}
