package main

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/ingest"
	"benchline/internal/cli/reply"
	"benchline/internal/words"
)

func shortModuleHash(sha256 string) string { return sha256[:min(len(sha256), 12)] }

func pluginInstallCommand() *cobra.Command {
	var server remote
	var format listing
	cmd := &cobra.Command{
		Use:   "install FILE.wasm",
		Short: "Add a plugin to a running server",
		Long: `Install a plugin, with an admin token. Its parsers replace any of the same
names, built-in ones too, and the stored runs that no parser knew are read again.`,
		Example: `  benchline plugin install netpipe/netpipe.wasm`,
		Args:    oneArgument("the plugin's file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			wasm, err := os.ReadFile(args[0])
			if err != nil {
				return fmt.Errorf("%w; name the .wasm file that benchline plugin build writes", err)
			}
			return installModule(cmd, &server, format, client.Request{Method: http.MethodPost, Path: "/plugins", Body: wasm, ContentType: "application/wasm"})
		},
	}
	server.addFlags(cmd)
	format.addFlag(cmd)
	return cmd
}

func pluginRestoreCommand() *cobra.Command {
	var server remote
	var format listing
	cmd := &cobra.Command{
		Use:   "restore MODULE",
		Short: "Bring back a plugin that was replaced or removed",
		Long: `Install again a module that the server has had, with an admin token. MODULE is
its hash, or the start of it, as benchline plugin list shows.`,
		Example: `  benchline plugin restore 3fa85f6457b1`,
		Args:    oneArgument("the module's hash"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return installModule(cmd, &server, format, client.Request{Method: http.MethodPost, Path: "/modules/" + url.PathEscape(args[0]) + "/restore"})
		},
	}
	server.addFlags(cmd)
	format.addFlag(cmd)
	return cmd
}

func installModule(cmd *cobra.Command, server *remote, format listing, request client.Request) error {
	var answer reply.Of[ingest.Installation]
	if err := server.call(cmd.Context(), request, &answer); err != nil {
		return err
	}
	out, done := cmd.OutOrStdout(), answer.Value
	if format.json {
		return answer.Print(out)
	}
	for _, p := range done.Parsers {
		fmt.Fprintln(out, words.Printable(fmt.Sprintf("Installed %s, version %s, from module %s.", p.Name, p.Version, shortModuleHash(done.Module))))
	}
	fmt.Fprintf(out, "Unparsed runs that could now be read: %d.\n", done.Reparsed)
	return nil
}

func pluginListCommand() *cobra.Command {
	var server remote
	var format listing
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List a server's parsers, and the versions that it can restore",
		Long: `List the installed parsers, newest first, and then the built-in ones. An
inactive parser was replaced or removed.`,
		Example: `  benchline plugin list
  benchline plugin list --format json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			parsers, err := fetchList[ingest.Plugin](cmd.Context(), &server, "/plugins", nil, 0)
			if err != nil {
				return err
			}
			return printList(cmd, format, parsers, []string{"NAME", "VERSION", "STATE", "MODULE", "INSTALLED", "BY"}, func(p ingest.Plugin) []string {
				state, installed := "inactive", "built in"
				if p.Active {
					state = "active"
				}
				if !p.Builtin {
					installed = p.Installed.UTC().Format(time.RFC3339)
				}
				return []string{p.Name, p.Version, state, shortModuleHash(p.Module), installed, p.By}
			})
		},
	}
	server.addFlags(cmd)
	format.addFlag(cmd)
	return cmd
}

func pluginRemoveCommand() *cobra.Command {
	var server remote
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Stop a server from using a plugin",
		Long: `Take the module that holds the parser NAME out of use, with an admin token. A
built-in parser that it replaced comes back. The runs that it read stay as they
are, and the module stays stored for benchline plugin restore.`,
		Example: `  benchline plugin remove netpipe`,
		Args:    oneArgument("the parser's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			before, err := fetchList[ingest.Plugin](cmd.Context(), &server, "/plugins", nil, 0)
			if err != nil {
				return err
			}
			if err := server.call(cmd.Context(), client.Request{Method: http.MethodDelete, Path: "/plugins/" + url.PathEscape(args[0])}, nil); err != nil {
				return err
			}
			// The other parsers of its module go with it, which is worth saying.
			for _, listed := range before {
				p := listed.Value
				sharesModule := func(named reply.Of[ingest.Plugin]) bool {
					return named.Value.Name == args[0] && named.Value.Module == p.Module
				}
				if p.Active && !p.Builtin && slices.ContainsFunc(before, sharesModule) {
					fmt.Fprintln(cmd.OutOrStdout(), words.Printable(fmt.Sprintf("Removed %s, version %s. To undo: benchline plugin restore %s", p.Name, p.Version, shortModuleHash(p.Module))))
				}
			}
			return nil
		},
	}
	server.addFlags(cmd)
	return cmd
}
