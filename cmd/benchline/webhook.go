package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/site/notify"
)

func webhookCommand() *cobra.Command {
	var server remote
	cmd := &cobra.Command{
		Use:     "webhook",
		Aliases: []string{"webhooks"},
		Short:   "Have new findings sent to Slack or to any web address",
		Long:    "Have each new finding sent, once, to Slack or to any web address, and if you ask, its resolving and reopening. The token needs the scope admin.",
		Example: "  benchline webhook add https://ci.example.org/hooks/benchline",
	}
	server.addFlags(cmd)
	cmd.AddCommand(webhookAddCommand(&server), webhookListCommand(&server), &cobra.Command{
		Use: "remove ID", Short: "Remove a webhook, and drop its waiting messages", Example: "  benchline webhook remove 3f9a1c07b2d4", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return server.call(cmd.Context(), client.Request{Method: http.MethodDelete, Path: "/webhooks/" + url.PathEscape(args[0])}, nil)
		},
	}, &cobra.Command{
		Use: "test ID", Short: "Have the server send a test message now", Example: "  benchline webhook test 3f9a1c07b2d4", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := server.call(cmd.Context(), client.Request{Method: http.MethodPost, Path: "/webhooks/" + url.PathEscape(args[0]) + "/test"}, nil); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "The test message was delivered.")
			return err
		},
	})
	return cmd
}

func webhookAddCommand(server *remote) *cobra.Command {
	var hook notify.Webhook
	cmd := &cobra.Command{
		Use:   "add URL",
		Short: "Add a webhook, and print its id",
		Long: `Add a webhook, and print its id.

With - for the URL, it is read from standard input, where other users of the machine cannot see it.
Messages are signed with $BENCHLINE_WEBHOOK_SECRET, or else with a new secret that is shown this once.`,
		Example: `  benchline webhook add https://ci.example.org/hooks/benchline --system cluster-a
  benchline webhook add --name performance --format slack - < slack-url.txt`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			hook.URL, hook.Secret = args[0], os.Getenv("BENCHLINE_WEBHOOK_SECRET")
			if hook.URL == "-" {
				address, err := io.ReadAll(cmd.InOrStdin())
				if err != nil {
					return err
				}
				hook.URL = strings.TrimPrefix(string(address), "\uFEFF")
			}
			hook.Systems = append([]string{}, hook.Systems...)
			var added notify.Webhook
			if err := server.sendJSON(cmd.Context(), http.MethodPost, "/webhooks", hook, &added); err != nil {
				return err
			}
			if hook.Secret == "" && added.Format == notify.JSON {
				fmt.Fprintf(cmd.ErrOrStderr(), "Keep the signing secret now, as it cannot be shown again: %s\n", added.Secret)
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), added.ID)
			return err
		},
	}
	cmd.Flags().StringVar(&hook.Name, "name", "", "a name for lists (default: the URL's host)")
	cmd.Flags().StringVar(&hook.Format, "format", "", "the form of its messages: json or slack (default: slack for hooks.slack.com, else json)")
	cmd.Flags().StringArrayVar(&hook.Systems, "system", nil, "send only this system's findings (repeatable)")
	cmd.Flags().StringSliceVar(&hook.Events, "event", nil, "the `events` to send, of raised, resolved and reopened (default raised)")
	return cmd
}

func webhookListCommand(server *remote) *cobra.Command {
	var output listing
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the webhooks, and how their last delivery went",
		Example: "  benchline webhook list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hooks, err := fetchList[notify.Webhook](cmd.Context(), server, "/webhooks", nil, 0)
			if err != nil {
				return err
			}
			return printList(cmd, output, hooks, []string{"ID", "NAME", "URL", "FORMAT", "SYSTEMS", "EVENTS", "LAST DELIVERY"}, func(hook notify.Webhook) []string {
				last := "none"
				if hook.Last != nil {
					last = strings.TrimSuffix(hook.Last.Time.Format(time.RFC3339)+" "+hook.Last.State+": "+hook.Last.Error, ": ")
				}
				return []string{hook.ID, hook.Name, hook.URL, hook.Format, cmp.Or(strings.Join(hook.Systems, ","), "all"), strings.Join(hook.Events, ","), last}
			})
		},
	}
	output.addFlag(cmd)
	return cmd
}
