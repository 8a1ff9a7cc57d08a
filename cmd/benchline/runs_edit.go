package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/site"
	"benchline/internal/words"
)

const pickingRuns = `Name the runs by id, or pick them with the filters of "runs list". --dry-run lists them first.`

func runsCorrectCommand(server *remote) *cobra.Command {
	var settings []string
	changes, edit := url.Values{}, &site.RunEdit{Action: site.CorrectRuns, Set: map[string]string{}}
	cmd := editRunsCommand(server, edit, eachRunCommand(server, http.MethodPatch, "", func() url.Values { return changes }, &cobra.Command{
		Use:   "correct [ID...] --set KEY=VALUE",
		Short: "Correct metadata that was sent by mistake",
		Long: `Correct metadata that was sent by mistake. Each run is parsed again, and keeps its id and a record of the change.

The keys are those of an upload: system, stack.NAME, label.KEY, param.KEY, info.KEY, branch, time and so on.
` + pickingRuns,
		Example: `  benchline runs correct 5d41402abc4b2a76b9719d91 --set stack.ucx=1.16.0 --set label.mode=
  benchline runs correct --where ucx=1.15.0 --search second-folder/ --set stack.ucx=1.16.0`,
		PreRunE: func(*cobra.Command, []string) error {
			for _, setting := range settings {
				key, value, found := strings.Cut(setting, "=")
				if !found {
					return fmt.Errorf("--set %q has no \"=\"; write KEY=VALUE, as in --set stack.ucx=1.16.0", setting)
				}
				if changes.Has(key) && changes.Get(key) != value {
					return fmt.Errorf("--set gives %s twice, with different values; keep one", key)
				}
				changes.Set(key, value)
				edit.Set[key] = value
			}
			return nil
		},
	}))
	cmd.Flags().StringArrayVar(&settings, "set", nil, "a change, as `KEY=VALUE`; an empty value removes the key (repeatable)")
	_ = cmd.MarkFlagRequired("set") // the flag exists
	return cmd
}

func runsExcludeCommand(server *remote) *cobra.Command {
	edit := &site.RunEdit{Action: site.ExcludeRuns}
	cmd := editRunsCommand(server, edit, eachRunCommand(server, http.MethodPost, "/exclude", func() url.Values { return url.Values{"reason": {edit.Reason}} }, &cobra.Command{
		Use:   "exclude [ID...]",
		Short: "Keep runs out of trends, verdicts and findings",
		Long:  "Keep runs out of trends, verdicts and findings.\n\n" + pickingRuns,
		Example: `  benchline runs exclude 5d41402abc4b2a76b9719d91 --reason "node was draining"
  benchline runs exclude --where job=81532 --reason "node was draining"`,
	}))
	cmd.Flags().StringVar(&edit.Reason, "reason", "", "why, for whoever looks later")
	return cmd
}

func runsIncludeCommand(server *remote) *cobra.Command {
	return editRunsCommand(server, &site.RunEdit{Action: site.IncludeRuns}, eachRunCommand(server, http.MethodPost, "/include", nil, &cobra.Command{
		Use:     "include [ID...]",
		Short:   "Bring excluded runs back",
		Long:    "Bring excluded runs back.\n\n" + pickingRuns,
		Example: "  benchline runs include 5d41402abc4b2a76b9719d91",
	}))
}

// editRunsCommand lets a command that takes ids take filters instead.
func editRunsCommand(server *remote, edit *site.RunEdit, cmd *cobra.Command) *cobra.Command {
	var filter runFilterFlags
	filter.addFlags(cmd)
	cmd.Flags().BoolVar(&edit.DryRun, "dry-run", false, "list the runs, and change nothing")
	byID := cmd.RunE
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		switch {
		case (len(ids) == 0) == (filter == runFilterFlags{}):
			return errors.New("name the runs in one way: by their ids, or by filters such as --where ucx=1.16.0")
		case len(ids) > 0 && !edit.DryRun:
			return byID(cmd, ids)
		}
		return editRuns(cmd, server, *edit, ids, filter.query())
	}
	return cmd
}

func editRuns(cmd *cobra.Command, server *remote, edit site.RunEdit, ids []string, query url.Values) error {
	body, err := json.Marshal(struct {
		site.RunEdit
		IDs []string `json:"ids"`
	}{edit, ids})
	if err != nil {
		return err
	}
	outcome := strings.TrimSuffix(edit.Action, "e") + "ed"
	if edit.DryRun {
		outcome = "would " + edit.Action
	}
	var picked, refused int
	for {
		var page struct {
			Runs []site.EditedRun
			Next string
		}
		request := client.Request{Method: http.MethodPost, Path: "/runs/edit", Query: query, Body: body, ContentType: "application/json"}
		if err := server.call(cmd.Context(), request, &page); err != nil {
			return err
		}
		for _, run := range page.Runs {
			if picked++; run.Error == "" {
				fmt.Fprintln(cmd.OutOrStdout(), words.Printable(words.Join(" ", outcome, run.Run, run.File)))
				continue
			}
			refused++
			fmt.Fprintln(cmd.ErrOrStderr(), words.Printable(run.Run+": "+run.Error))
		}
		if query.Set("cursor", page.Next); page.Next == "" {
			break
		}
	}
	switch {
	case picked == 0:
		return errors.New("no run matches; try the filters with benchline runs list")
	case refused > 0:
		return fmt.Errorf("%d of the %d runs cannot be changed, and are as they were", refused, picked)
	}
	return nil
}
