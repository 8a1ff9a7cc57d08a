package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"benchline/storage"
)

// storeFlags says where a site is kept.
type storeFlags struct{ data, db string }

func (f *storeFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.data, "data", "benchline-data", "the `folder` that holds the site")
	// The default is read late, so that --help never prints a password.
	cmd.Flags().StringVar(&f.db, "db", "", "keep the site in the PostgreSQL database at this `URL`, postgres://user@host/name (default $BENCHLINE_DB)")
}

func (f *storeFlags) options() storage.Options {
	return storage.Options{Dir: f.data, URL: cmp.Or(f.db, os.Getenv("BENCHLINE_DB"))}
}
