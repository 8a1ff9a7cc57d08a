package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"benchline/internal/cli/pluginkit"
	"benchline/internal/model"
	"benchline/plugins"
)

// exitSamplesDiffer is the status of a plugin test that ran and failed.
const exitSamplesDiffer exitStatus = 1

func pluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plugin",
		Aliases: []string{"plugins"},
		Short:   "Write parsers for other benchmarks, and manage a server's parsers",
		Long: `A plugin is a WebAssembly module that reads one or more formats of benchmark
output. It runs in a sandbox, with no files or network.`,
		Example: `  benchline plugin new netpipe
  benchline plugin test netpipe
  benchline plugin install netpipe/netpipe.wasm`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(pluginNewCommand(), pluginBuildCommand(), pluginTestCommand(),
		pluginInstallCommand(), pluginListCommand(), pluginRemoveCommand(), pluginRestoreCommand())
	return cmd
}

// oneArgument says what is wanted, which cobra's own message does not.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
			return model.Errorf(model.ErrInvalid, "give %s, as in: %s", what, example)
		}
		return nil
	}
}

func folderArgument(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

func pluginNewCommand() *cobra.Command {
	var options plugins.ScaffoldOptions
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a parser in a new folder",
		Long: `Write a working parser to the folder NAME, with a sample, its expected result
and a README. The folder carries the SDK, so it builds with no network.`,
		Example: `  benchline plugin new netpipe
  benchline plugin new parsers/qperf --lang rust`,
		Args: oneArgument("the parser's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Dir = args[0]
			if err := plugins.Scaffold(options); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Its README.md says what to change; try it with: benchline plugin test %[1]s\n", args[0])
			return nil
		},
	}
	cmd.Flags().StringVar(&options.Language, "lang", "go", "the `language`: go, c or rust")
	return cmd
}

func pluginBuildCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "build [FOLDER]",
		Short: "Compile a parser's folder to a plugin",
		Long: `Compile the Go, C or Rust in FOLDER (the current one by default) to a .wasm
file in it, named after the folder, and print that file's path.`,
		Example: `  benchline plugin build netpipe
  benchline parse --plugin "$(benchline plugin build netpipe)" np.log`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := pluginkit.Build(cmd.Context(), folderArgument(args), cmd.ErrOrStderr())
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		},
	}
}

func pluginTestCommand() *cobra.Command {
	var options pluginkit.TestOptions
	cmd := &cobra.Command{
		Use:   "test [FOLDER]",
		Short: "Build a parser and run it in the sandbox against its samples",
		Long: `Build the parser in FOLDER (the current one by default), and read each file of
FOLDER/samples with it as a server would. The result for FILE must equal
FILE.expected. FILE.hints, if there is one, holds what an uploader would state,
as lines such as benchmark=mine, size=8 or param.ranks=2.

The exit status is 1 if a sample fails, and 2 if the plugin cannot be built or loaded.`,
		Example: `  benchline plugin test netpipe
  benchline plugin test --update
  benchline plugin test --plugin zig-out/bin/mine.wasm`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options.Dir, options.Report = folderArgument(args), cmd.OutOrStdout()
			if options.Plugin == "" {
				if options.Plugin, err = pluginkit.Build(cmd.Context(), options.Dir, cmd.ErrOrStderr()); err != nil {
					return err
				}
			}
			failed, err := pluginkit.Test(cmd.Context(), options)
			if err == nil && failed > 0 {
				return exitSamplesDiffer
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Update, "update", false, "write each result as the expected one")
	cmd.Flags().BoolVar(&options.ShowInput, "show-input", false, "print each sample as the parser receives it, after cleaning")
	cmd.Flags().StringVar(&options.Plugin, "plugin", "", "test `FILE.wasm`, built by other means, and build nothing")
	return cmd
}
