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

// site is options for a command that works on the store alone. There, a --data
// that was given means that folder, whatever the environment says.
func (f *storeFlags) site(cmd *cobra.Command) storage.Options {
	options := f.options()
	if cmd.Flags().Changed("data") {
		options.URL = f.db
	}
	return options
}

// siteName names a site in messages, without a password.
func siteName(options storage.Options) string {
	if options.URL != "" {
		return "the PostgreSQL database"
	}
	return options.Dir
}
