package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/model"
	"benchline/internal/site/auth"
	"benchline/storage"
)

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "token",
		Aliases: []string{"tokens"},
		Short:   "Make, list and revoke tokens",
		Example: `  export BENCHLINE_TOKEN=$(cat benchline-data/admin-token)
  benchline token create nightly-ci --scope read,upload`,
	}
	cmd.AddCommand(tokenCreateCommand(), tokenListCommand(), tokenRevokeCommand(), tokenResetCommand())
	return cmd
}

func tokenCreateCommand() *cobra.Command {
	var (
		server  remote
		request auth.TokenRequest
		scopes  []string
		expires string
	)
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a token, and print it this once",
		Long: `Make a token, and print it this once. The server keeps only its hash.

The scopes are read, upload, triage (which includes read) and admin (which includes all).
A CI job that uploads and then gates needs read,upload.`,
		Example: `  benchline token create nightly-ci --scope read,upload --system cluster-a
  benchline token create pull-requests --scope read,upload --branches-only --expires 90d`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			request.Name = args[0]
			for _, scope := range scopes {
				request.Scopes = append(request.Scopes, auth.Scope(scope))
			}
			if request.Expires, err = parseExpiry(expires); err != nil {
				return err
			}
			var reply struct{ ID, Token string }
			if err := server.sendJSON(cmd.Context(), http.MethodPost, "/tokens", request, &reply); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Made token %s. Keep it now: it cannot be shown again.\n", reply.ID)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), reply.Token)
			return err
		},
	}
	server.addFlags(cmd)
	cmd.Flags().StringSliceVar(&scopes, "scope", []string{"read", "upload"}, "what it may do: read, upload, triage or admin")
	cmd.Flags().StringArrayVar(&request.Systems, "system", nil, "restrict it to this system (repeatable)")
	cmd.Flags().BoolVar(&request.BranchesOnly, "branches-only", false, "keep it from changing the main line")
	cmd.Flags().StringVar(&expires, "expires", "", "when it ends: a date, or a span such as 90d or 12h (default never)")
	return cmd
}

func parseExpiry(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.Atoi(number); err == nil {
			return time.Now().AddDate(0, 0, days).Truncate(time.Second), nil
		}
	}
	if span, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(span).Truncate(time.Second), nil
	}
	if when, err := model.ParseTime(text); err == nil {
		return when, nil
	}
	return time.Time{}, fmt.Errorf("--expires is %q; give a date such as 2030-01-31, or a span such as 90d or 12h", text)
}

func tokenListCommand() *cobra.Command {
	var server remote
	var output listing
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tokens, without their secrets",
		Example: "  benchline token list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tokens, err := fetchList[auth.Token](cmd.Context(), &server, "/tokens", nil, 0)
			if err != nil {
				return err
			}
			return printList(cmd, output, tokens, []string{"ID", "NAME", "SCOPES", "SYSTEMS", "BRANCHES", "EXPIRES", "MADE", "LAST USED"}, func(t auth.Token) []string {
				systems, branches, expires := "all", "all", "never"
				if len(t.Systems) > 0 {
					systems = strings.Join(t.Systems, ",")
				}
				if t.BranchesOnly {
					branches = "not the main line"
				}
				used := "-"
				if !t.LastUsed.IsZero() {
					used = t.LastUsed.Format(time.RFC3339)
				}
				if !t.Expires.IsZero() {
					expires = t.Expires.Format(time.RFC3339)
				}
				return []string{t.ID, t.Name, strings.ReplaceAll(strings.Trim(fmt.Sprint(t.Scopes), "[]"), " ", ","), systems, branches, expires, t.Created.Format(time.RFC3339), used}
			})
		},
	}
	server.addFlags(cmd)
	output.addFlag(cmd)
	return cmd
}

func tokenRevokeCommand() *cobra.Command {
	var server remote
	cmd := &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token, and the sign-ins made with it",
		Example: "  benchline token revoke 3f9a1c07b2d4",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return server.call(cmd.Context(), client.Request{Method: http.MethodDelete, Path: "/tokens/" + url.PathEscape(args[0])}, nil)
		},
	}
	server.addFlags(cmd)
	return cmd
}

func tokenResetCommand() *cobra.Command {
	var where storeFlags
	cmd := &cobra.Command{
		Use:   "reset-admin",
		Short: "Replace a lost admin token",
		Long: `Replace the admin token, and leave the new one in the data folder.

This opens the store itself, so it needs no token. With bbolt, stop the server first.`,
		Example: "  benchline token reset-admin --data /var/lib/benchline",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := where.options()
			options.MustExist = true
			store, err := storage.Open(cmd.Context(), options)
			if err != nil {
				return err
			}
			defer store.Close()
			if err := auth.New(auth.Options{Store: store}).ResetAdmin(cmd.Context(), options.Dir); err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "The new admin token is in", auth.AdminTokenFile(options.Dir))
			return err
		},
	}
	where.addFlags(cmd)
	return cmd
}
