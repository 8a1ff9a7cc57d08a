package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"benchline/internal/site/archive"
)

func restoreCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a site out of a backup",
		Long: `Make a site out of a backup, in a new folder or an empty PostgreSQL database.
Either store takes a backup of the other, with the same ids and verdicts.

A cut or damaged archive is refused, and so is a place that already holds a
site. No server opens a restore that did not finish. "-" is standard input.`,
		Example: `  benchline restore --data /var/lib/benchline site.tar.gz
  benchline restore --db postgres://benchline@db/benchline site.tar.gz`,
		Args: oneArchive,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openArchive(cmd, args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			contents, err := archive.Restore(cmd.Context(), file, store.site(cmd))
			if err != nil {
				return fmt.Errorf("nothing was restored: %w", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Restored into %s: %s.\n", siteName(store.site(cmd)), contents)
			fmt.Fprintln(cmd.ErrOrStderr(), "Tokens keep working, but for the admin's: the server makes a new one in its data folder, unless $BENCHLINE_ADMIN_TOKEN is set.")
			return nil
		},
	}
	store.addFlags(cmd)
	return cmd
}

func openArchive(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file; check the path of the archive that `benchline backup` wrote", path)
	} else if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.Join(fmt.Errorf("%s is a folder; name an archive that `benchline backup` wrote", path), file.Close())
	}
	return file, nil
}
