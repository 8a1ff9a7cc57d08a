package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"benchline/storage"
)

func compactCommand() *cobra.Command {
	var store storeFlags
	var salvage bool
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Give free space back, and rebuild the indexes",
		Long: `Rewrite a site without the space that deleted runs left, and rebuild every
index from the runs. This also repairs a damaged index.

Every server of the site must be stopped, and the disk needs room for a second
copy. If it fails or is interrupted, the site is as it was.`,
		Example: `  benchline compact --data /var/lib/benchline
  benchline compact --salvage --data /var/lib/benchline`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, out := store.site(cmd), cmd.OutOrStdout()
			done, err := storage.Compact(cmd.Context(), storage.CompactOptions{Options: options, Salvage: salvage})
			if err != nil {
				return err
			}
			if done.Salvaged != nil {
				printProblems(out, *done.Salvaged)
				fmt.Fprintf(out, "What is named above was left out. Salvaged: %s. The damaged file is kept as %s.\n", contentsOf(*done.Salvaged), done.Kept)
			}
			const mebibyte = 1 << 20
			fmt.Fprintf(out, "Compacted %s from %.1f MiB to %.1f MiB.\n", siteName(options), float64(done.Before)/mebibyte, float64(done.After)/mebibyte)
			return nil
		},
	}
	store.addFlags(cmd)
	cmd.Flags().BoolVar(&salvage, "salvage", false, "leave out what is damaged in a folder, and keep the old file beside the new")
	return cmd
}
