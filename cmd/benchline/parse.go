package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"benchline/internal/cli/inputs"
	"benchline/internal/cli/offline"
	"benchline/internal/model"
	"benchline/internal/site/points"
)

type parseFlags struct {
	format  string
	hints   metadataFlags
	sources sourceFlags
	plugins []string
}

func parseCommand() *cobra.Command {
	var flags parseFlags
	cmd := &cobra.Command{
		Use:   "parse FILE...",
		Short: "Show what Benchline reads from benchmark output, with no server",
		Long: `Parse files, folders or archives of raw benchmark output, and print their tables. "-" is
standard input. Times come out in microseconds and bandwidths in 10^6 bytes a second.

The exit status is 2 if a file cannot be read or no parser knows it. The output
of a launch that crashed is known: its status is partial or failed.`,
		Example: `  benchline parse slurm-4711.out
  mpirun -np 2 osu_latency | benchline parse --format json -
  benchline parse --param test=tag_lat --size 8 ucx_perftest.txt
  benchline parse --plugin mine.wasm results/`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return model.Errorf(model.ErrInvalid, "no file is named; give files, folders, or - for standard input")
			}
			return nil
		},
		RunE: flags.run,
	}
	flags.sources.addFlags(cmd)
	cmd.Flags().StringVar(&flags.format, "format", "text", "text, json for one line a file, or csv or jsonl for one row a value")
	addPluginFlag(cmd, &flags.plugins)
	flags.hints.addFlags(cmd, "benchmark", "size", "param", "parser", "stack")
	return cmd
}

func (f *parseFlags) run(cmd *cobra.Command, paths []string) error {
	var rows *parsedRuns
	switch f.format {
	case "text", "json":
	case "csv", "jsonl":
		var err error
		if rows, err = newParsedRuns(); err != nil {
			return err
		}
		defer rows.file.Close()
	default:
		return model.Errorf(model.ErrInvalid, "--format is %q; parse writes text, json, csv or jsonl", f.format)
	}
	files, err := f.sources.collect(cmd, paths)
	if err != nil {
		return err
	}
	reader, err := offline.Open(cmd.Context(), f.plugins)
	if err != nil {
		return err
	}
	defer reader.Close()

	var status error
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	for i, file := range files {
		run, err := f.read(cmd.Context(), reader, file)
		if cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		if err != nil || run.Status == model.Unparsed {
			status = exitError
		}
		if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "benchline:", err)
			continue
		}
		switch {
		case rows != nil:
			err = rows.add(file.Name, run)
		case f.format == "json":
			err = writeParsedJSON(out, file.Name, run)
		default:
			if i > 0 {
				fmt.Fprintln(out)
			}
			offline.WriteText(out, file.Name, run)
		}
		if err == nil {
			err = out.Flush()
		}
		if err != nil {
			return err
		}
		if f.format != "json" || run.Status == model.Unparsed {
			offline.WriteWarnings(cmd.ErrOrStderr(), file.Name, run)
		}
	}
	if rows != nil {
		return cmp.Or(rows.write(cmd.OutOrStdout(), points.Format(f.format)), status)
	}
	return status
}

func (f *parseFlags) read(ctx context.Context, reader *offline.Reader, file inputs.File) (*model.Run, error) {
	raw, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	run, err := reader.Read(ctx, raw, f.hints.over(file.Stated))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return run, nil
}

func writeParsedJSON(w io.Writer, name string, run *model.Run) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		File string `json:"file"`
		model.Metadata
		Status   model.Status      `json:"status"`
		Stack    map[string]string `json:"stack"`
		Failures []model.Failure   `json:"failures"`
		Warnings []model.Warning   `json:"warnings"`
		Tables   []model.Table     `json:"tables"`
	}{name, run.Stated, run.Status, run.Stack, run.Failures, run.Warnings, run.Tables})
}
