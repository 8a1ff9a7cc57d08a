package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"

	"benchline/api/client"
	"benchline/internal/cli/experiment"
	"benchline/internal/cli/explain"
	"benchline/internal/model"
	"benchline/internal/report"
)

type explainFlags struct {
	labFlags
	server          remote
	verdict         verdictFlags
	options         explain.Options
	longer, finding string
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain --base LINE --head LINE",
		Short: "Find and prove the setting that makes head slower than base",
		Long: `Confirm that head is slower than base. Then give head the base's values of the
settings that differ, stated or default, and halve them down to the fewest that
remove the slowdown. Only fresh launches make a suspect a cause.

The result has the share that the cause explains, a workaround and its cost, and
whether the slowdown stays in a longer run. As Markdown it is a bug report for
UCX or Open MPI. No value is set that could widen a command's transports or devices.

` + verdictStatuses,
		Example: `  benchline explain --base 'module load ucx/1.15; mpirun -np 2 ./osu_latency' \
                    --head 'module load ucx/1.16; mpirun -np 2 ./osu_latency'
  benchline explain --base ./old.sh --head ./new.sh --budget 10m --report bug.md`,
		RunE: f.run,
	}
	f.addFlags(cmd)
	f.server.addFlags(cmd)
	f.verdict.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Base, "base", "", "the shell `command` of the reference")
	flags.StringVar(&f.options.Head, "head", "", "the shell `command` that is slower")
	flags.StringVar(&f.options.Longer.Flag, "iterations-flag", "", "the benchmark's `option` for its iterations, to multiply for a longer run")
	flags.StringVar(&f.longer, "longer", "", "all the benchmark's `arguments` for a longer run")
	flags.StringVar(&f.finding, "finding", "", "attach the report to the finding with this `id`")
	f.lab.Options.Protocols, flags.Lookup("protocols").DefValue = true, "true"
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return errors.New("there are words after the flags; put each whole command in quotes, after --base and --head")
	case f.options.Base == "" || f.options.Head == "":
		return errors.New("explain compares two commands; give them as --base and --head")
	case f.longer != "" && f.options.Longer.Flag != "":
		return errors.New("--longer and --iterations-flag both say how to run longer; keep one")
	}
	request, _, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	if f.options.Longer.Args, err = shell.Fields(f.longer, nil); err != nil {
		return fmt.Errorf("--longer: %w; check its quotes", err)
	}
	if len(f.options.Longer.Args) == 0 {
		f.options.Longer.Args = nil
	}
	var server *client.Client
	if f.finding != "" {
		// A wrong id or token should show before the launches.
		if server, err = f.server.client(); err == nil {
			err = server.Call(cmd.Context(), client.Request{Path: "/findings/" + url.PathEscape(f.finding)}, nil)
		}
		if err != nil {
			return fmt.Errorf("--finding: %w", err)
		}
	}
	f.options.Question = f.question(request)
	return f.experiment(cmd, func(ctx context.Context, lab *experiment.Lab) error {
		result, err := explain.Run(ctx, lab, f.options)
		if f.rescue(ctx); err != nil {
			return err
		}
		status := f.verdict.conclude(cmd, result)
		if server != nil && ctx.Err() == nil && result.Diagnosis.Outcome != model.NoSlowdown {
			var markdown bytes.Buffer
			err = cmp.Or(report.Write(&markdown, result, report.Options{Format: "markdown"}), attachReport(cmd, server, f.finding, markdown.Bytes()))
		}
		return cmp.Or(err, status)
	})
}

func attachReport(cmd *cobra.Command, server *client.Client, id string, markdown []byte) error {
	request := client.Request{Method: http.MethodPut, Path: "/findings/" + url.PathEscape(id) + "/diagnosis", Body: markdown}
	if err := server.Call(cmd.Context(), request, nil); err != nil {
		return fmt.Errorf("attach the report: %w", err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Attached the report to finding", id+".")
	return nil
}

func findingAttachCommand(server *remote) *cobra.Command {
	return &cobra.Command{
		Use:     "attach ID FILE.md",
		Short:   "Attach a report of benchline explain, so that the finding leads with its cause",
		Example: "  benchline finding attach 3f9a1c07b2d4 bug.md",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			markdown, err := os.ReadFile(args[1])
			if err != nil {
				return err
			}
			c, err := server.client()
			if err != nil {
				return err
			}
			return attachReport(cmd, c, args[0], markdown)
		},
	}
}
