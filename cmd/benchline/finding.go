package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/cli/reply"
	"benchline/internal/model"
	"benchline/internal/words"
)

func findingCommand() *cobra.Command {
	var server remote
	cmd := &cobra.Command{
		Use:     "finding",
		Aliases: []string{"findings"},
		Short:   "List, show and triage what the server has found",
		Long:    "List, show and triage the regressions, drifts, failures, silences and slow nodes that the server has found by itself.",
		Example: "  benchline finding list",
	}
	server.addFlags(cmd)
	cmd.AddCommand(findingListCommand(&server), findingShowCommand(&server), findingTriageCommand(&server), findingAttachCommand(&server))
	return cmd
}

func findingListCommand(server *remote) *cobra.Command {
	var (
		output       listing
		system, kind string
		states       []string
		all          bool
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the open and acknowledged findings, worst first",
		Example: `  benchline finding list --system cluster-a
  benchline finding list --all --kind regression --format json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if all {
				states = nil
			}
			filter := url.Values{}
			for key, value := range map[string]string{"system": system, "kind": kind, "state": strings.Join(states, ",")} {
				if value != "" {
					filter.Set(key, value)
				}
			}
			findings, err := fetchList[model.Finding](cmd.Context(), server, "/findings", filter, 0)
			if err != nil {
				return err
			}
			return printList(cmd, output, findings, []string{"ID", "KIND", "STATE", "SYSTEM", "SERIES", "FINDING"}, func(f model.Finding) []string {
				return []string{f.ID, string(f.Kind), string(f.State), f.System, strconv.Itoa(f.SeriesCount), f.Title}
			})
		},
	}
	output.addFlag(cmd)
	cmd.Flags().StringVar(&system, "system", "", "only this system's")
	cmd.Flags().StringVar(&kind, "kind", "", "only regression, drift, failure, silence or node")
	cmd.Flags().StringSliceVar(&states, "state", []string{"open", "acknowledged"}, "only those that are open, acknowledged, expected, false or resolved")
	cmd.Flags().BoolVar(&all, "all", false, "findings in every state")
	cmd.MarkFlagsMutuallyExclusive("all", "state")
	return cmd
}

type shownFinding struct {
	model.Finding
	ReleaseNotes []model.ReleaseNote `json:"release_notes"`
}

func findingShowCommand(server *remote) *cobra.Command {
	var output listing
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a finding, with its series, history and release notes",
		Example: "  benchline finding show 3f9a1c07b2d4",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			api, err := server.client()
			if err != nil {
				return err
			}
			var finding reply.Of[shownFinding]
			if err := api.Call(cmd.Context(), client.Request{Path: "/findings/" + url.PathEscape(args[0])}, &finding); err != nil {
				return err
			}
			if output.json {
				return finding.Print(cmd.OutOrStdout())
			}
			return finding.Value.write(cmd.OutOrStdout(), api.URL())
		},
	}
	output.addFlag(cmd)
	return cmd
}

func (f shownFinding) write(w io.Writer, serverURL string) error {
	var text strings.Builder
	text.WriteString(words.Printable(f.Title) + "\n\n")
	if d := f.Diagnosis; d != nil {
		text.WriteString(words.Printable(words.Join(" Workaround: ", d.Summary, d.Workaround)) + "\n\n")
	}
	for _, fact := range [][2]string{
		{"Kind", string(f.Kind)}, {"State", string(f.State)}, {"System", f.System}, {"Since", f.Since.Format(time.RFC3339)},
		{"Base", f.Base}, {"Head", f.Head}, {"Fixed in", f.FixedIn}, {"Bug", f.Link}, {"Page", serverURL + "/findings/" + f.ID},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&text, "%-9s %s\n", fact[0], words.Printable(fact[1]))
		}
	}
	text.WriteString("\nSeries\n")
	for _, series := range f.Series {
		line := words.Affected(series)
		if series.Recovered {
			line += " (recovered)"
		}
		text.WriteString("  " + words.Printable(line) + "\n")
	}
	if more := f.SeriesCount - len(f.Series); more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	text.WriteString("\nHistory\n")
	for _, event := range f.History {
		heading := strings.Join([]string{event.Time.Format(time.RFC3339), cmp.Or(event.By, "server"), string(event.State), event.Link}, "  ")
		text.WriteString(indented("  ", heading) + indented("    ", event.Note))
	}
	for _, note := range f.ReleaseNotes {
		text.WriteString("\n" + noteText(note))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// indented makes users' lines safe to print, each under an indent.
func indented(indent, text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(strings.TrimRight(indent+words.Printable(line), " ") + "\n")
	}
	return lines.String()
}

func findingTriageCommand(server *remote) *cobra.Command {
	var state, note, link string
	cmd := &cobra.Command{
		Use:   "triage ID",
		Short: "Set a finding's state, add a note, or link a bug report",
		Long: `Set a finding's state, add a note to its history, or link a bug report.

  open          nobody has looked yet
  acknowledged  it is real, and someone is on it
  expected      it is real, and accepted
  false         it is a false alarm

Only the runs resolve a finding. The token needs the scope triage.`,
		Example: `  benchline finding triage 3f9a1c07b2d4 --state acknowledged --link https://bugs.example.org/1234
  benchline finding triage 3f9a1c07b2d4 --state expected --note "The price of the new flow control"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			change := map[string]string{"state": state, "note": note}
			if cmd.Flags().Changed("link") {
				change["link"] = link
			}
			var finding model.Finding
			if err := server.sendJSON(cmd.Context(), http.MethodPatch, "/findings/"+url.PathEscape(args[0]), change, &finding); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), words.Printable(fmt.Sprintf("%s is %s: %s", finding.ID, finding.State, finding.Title)))
			return err
		},
	}
	cmd.Flags().StringVar(&state, "state", "", "open, acknowledged, expected or false")
	cmd.Flags().StringVar(&note, "note", "", "a note for the finding's history")
	cmd.Flags().StringVar(&link, "link", "", "the `address` of a bug report; an empty one removes it")
	cmd.MarkFlagsOneRequired("state", "note", "link")
	return cmd
}
