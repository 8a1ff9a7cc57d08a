package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"benchline/api/client"
	"benchline/internal/model"
	"benchline/internal/site/archive"
	"benchline/storage"
)

func backupCommand() *cobra.Command {
	var server remote
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the whole site as one archive",
		Long: `Save the site as it is at one moment, as a .tar.gz that either store restores.

It comes from the running server at --url or $BENCHLINE_URL, with an admin
token, while uploads go on. With --data or --db, or if no server is named, it is
read from the store itself; a folder's server must then be stopped.

The archive is verified, and only then takes the name FILE, readable by you
alone: it holds webhook secrets and the hashes of tokens. If FILE is a folder,
the archive is put there under the date and time. "-" is standard output.`,
		Example: `  benchline backup site.tar.gz
  benchline backup --data /var/lib/benchline /backups/
  benchline backup - | benchline restore --db postgres://benchline@db/benchline -`,
		Args: oneArchive,
		RunE: func(cmd *cobra.Command, args []string) error {
			source, write := siteName(store.site(cmd)), func(to io.Writer) error { return backUpStore(cmd.Context(), store.site(cmd), to) }
			if server.address() != "" && !cmd.Flags().Changed("data") && !cmd.Flags().Changed("db") {
				api, err := server.client()
				if err != nil {
					return err
				}
				source, write = api.URL(), func(to io.Writer) error { return api.Call(cmd.Context(), client.Request{Path: "/backup"}, to) }
			}
			name, contents, err := saveArchive(cmd, args[0], write)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Saved %s to %s: %s.\n", source, name, contents)
			return nil
		},
	}
	server.addFlags(cmd)
	store.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("url", "data")
	cmd.MarkFlagsMutuallyExclusive("url", "db")
	return cmd
}

func oneArchive(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one archive, as in `%s site.tar.gz`", cmd.CommandPath())
	}
	return nil
}

func backUpStore(ctx context.Context, options storage.Options, to io.Writer) error {
	options.MustExist = true
	store, err := storage.Open(ctx, options)
	if errors.Is(err, model.ErrBusy) && options.URL == "" {
		return fmt.Errorf("%s is in use; back up a running server through its address, with --url and an admin token in $BENCHLINE_TOKEN", options.Dir)
	}
	if err != nil {
		return err
	}
	return errors.Join(archive.Write(ctx, store, to), store.Close())
}

func saveArchive(cmd *cobra.Command, path string, write func(io.Writer) error) (string, archive.Contents, error) {
	if path != "-" {
		return archive.Save(cmd.Context(), path, write)
	}
	if file, ok := cmd.OutOrStdout().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return "", archive.Contents{}, errors.New("an archive is not for a terminal; redirect the output, or name a file")
	}
	contents, err := archive.Copy(cmd.Context(), cmd.OutOrStdout(), write)
	return "standard output", contents, err
}
