package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"benchline/api/client"
	"benchline/internal/model"
	"benchline/internal/words"
)

func runsCommand() *cobra.Command {
	server := &remote{}
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List, correct, exclude, delete and re-parse stored runs",
		Example: `  benchline runs list --status unparsed
  benchline runs exclude 5d41402abc4b2a76b9719d91 --reason "node was draining"`,
	}
	server.addFlags(cmd)
	cmd.AddCommand(runsListCommand(server), runsShowCommand(server), runsCorrectCommand(server), runsExcludeCommand(server), runsReparseCommand(server),
		runsIncludeCommand(server),
		eachRunCommand(server, http.MethodDelete, "", nil, &cobra.Command{
			Use: "delete ID...", Short: "Delete runs and their raw bytes for good", Example: "  benchline runs delete 5d41402abc4b2a76b9719d91",
		}))
	return cmd
}

func runPath(id string) string { return "/runs/" + url.PathEscape(id) }

// eachRunCommand makes cmd send one request for each id that it is given.
func eachRunCommand(server *remote, method, action string, query func() url.Values, cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		for _, id := range ids {
			request := client.Request{Method: method, Path: runPath(id) + action}
			if query != nil {
				request.Query = query()
			}
			if err := server.call(cmd.Context(), request, nil); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%sed %s\n", strings.TrimSuffix(cmd.Name(), "e"), id)
		}
		return nil
	}
	return cmd
}

// runFilterFlags pick stored runs.
type runFilterFlags struct{ system, benchmark, status, where, search string }

func (f *runFilterFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.system, "system", "", "only the runs of this system")
	cmd.Flags().StringVar(&f.benchmark, "benchmark", "", "only the runs of this benchmark")
	cmd.Flags().StringVar(&f.status, "status", "", "only complete, partial, failed or unparsed runs")
	cmd.Flags().StringVar(&f.where, "where", "", "only the runs that match this `selector`, such as ucx=1.16.0")
	cmd.Flags().StringVar(&f.search, "search", "", "only the runs with these `words` in their file name or metadata")
}

func (f *runFilterFlags) query() url.Values {
	return url.Values{"system": {f.system}, "benchmark": {f.benchmark}, "status": {f.status}, "where": {f.where}, "search": {f.search}}
}

func runsListCommand(server *remote) *cobra.Command {
	var (
		filter runFilterFlags
		output listing
		limit  int
	)
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List runs, newest first",
		Example: "  benchline runs list --system cluster-a --where ucx=1.16.0",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			runs, err := fetchList[model.Run](cmd.Context(), server, "/runs", filter.query(), limit)
			if err != nil {
				return err
			}
			return printList(cmd, output, runs, []string{"ID", "TIME", "SYSTEM", "STATUS", "BENCHMARK", "STACK", "FILE"}, func(run model.Run) []string {
				status, benchmark := string(run.Status), run.Benchmark
				if run.Excluded != nil {
					status += ", excluded"
				}
				if len(run.Tables) > 0 {
					benchmark = run.Tables[0].Benchmark
				}
				if len(run.Tables) > 1 {
					benchmark += fmt.Sprintf(" and %d more", len(run.Tables)-1)
				}
				return []string{run.ID, run.Time.Format(time.RFC3339), run.System, status, benchmark, words.Stack(run.Stack), run.File}
			})
		},
	}
	filter.addFlags(cmd)
	output.addFlag(cmd)
	cmd.Flags().IntVar(&limit, "limit", 50, "the most runs to list; 0 lists all")
	return cmd
}

func runsShowCommand(server *remote) *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Print a run as JSON, or its raw text",
		Example: "  benchline runs show --raw 5d41402abc4b2a76b9719d91",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if raw {
				return showRaw(cmd, server, args[0])
			}
			var run json.RawMessage
			if err := server.call(cmd.Context(), client.Request{Path: runPath(args[0])}, &run); err != nil {
				return err
			}
			text, err := json.MarshalIndent(run, "", "  ")
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), words.PrintableJSON(string(text)))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&raw, "raw", false, "print what was uploaded, byte for byte unless to a terminal")
	return cmd
}

// showRaw keeps an upload from giving commands to a terminal.
func showRaw(cmd *cobra.Command, server *remote, id string) error {
	request := client.Request{Path: runPath(id) + "/raw"}
	if file, ok := cmd.OutOrStdout().(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return server.call(cmd.Context(), request, cmd.OutOrStdout())
	}
	var raw bytes.Buffer
	if err := server.call(cmd.Context(), request, &raw); err != nil {
		return err
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), indented("", model.DecodeText(raw.Bytes())))
	return err
}
