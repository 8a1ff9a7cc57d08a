package main

import (
	"fmt"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/site/query"
	"benchline/internal/words"
)

func rulesCommand() *cobra.Command {
	var server remote
	put := func(cmd *cobra.Command, text []byte) error {
		var rules query.Rules
		err := server.call(cmd.Context(), client.Request{Method: http.MethodPut, Path: "/rules", Body: text, ContentType: "text/plain"}, &rules)
		for _, warning := range rules.Warnings {
			cmd.PrintErrln(words.Printable(warning))
		}
		return err
	}
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "Set the thresholds and floors that a server judges by",
		Long: `Set the thresholds and floors that a server judges by, in findings and in comparisons.

The file is the one that compare and check take with --rules.`,
		Example: "  benchline rules set rules.yaml",
	}
	server.addFlags(cmd)
	cmd.AddCommand(&cobra.Command{
		Use: "set FILE", Short: "Replace the server's rules", Example: "  benchline rules set rules.yaml", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			return put(cmd, text)
		},
	}, &cobra.Command{
		Use: "show", Short: "Print the server's rules", Example: "  benchline rules show > rules.yaml", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var rules query.Rules
			if err := server.call(cmd.Context(), client.Request{Path: "/rules"}, &rules); err != nil {
				return err
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), rules.Text)
			return err
		},
	}, &cobra.Command{
		Use: "clear", Short: "Go back to the default threshold, with no floors", Example: "  benchline rules clear", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return put(cmd, nil) },
	})
	return cmd
}
