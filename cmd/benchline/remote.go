package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"benchline/api/client"
)

// remote holds the flags of a command that talks to a server. The token has no
// flag, since other users of a login node can read command lines.
type remote struct {
	url, caFile string
	retryFor    time.Duration
	command     *cobra.Command
}

func (r *remote) addFlags(cmd *cobra.Command) {
	r.command = cmd
	flags := cmd.PersistentFlags()
	flags.StringVar(&r.url, "url", "", "the server's `address` (default $BENCHLINE_URL); the token is read from $BENCHLINE_TOKEN")
	flags.StringVar(&r.caFile, "ca-file", "", "also trust the certificates in this PEM `file` (default $BENCHLINE_CA_FILE)")
}

// addRetryFlag is for commands that run unattended, and should outlast a server's restart.
func (r *remote) addRetryFlag(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&r.retryFor, "retry-for", 30*time.Second, "how long to keep trying a server that is down")
}

func (r *remote) address() string { return cmp.Or(r.url, os.Getenv("BENCHLINE_URL")) }

func (r *remote) client() (*client.Client, error) {
	if r.address() == "" {
		return nil, errors.New("no server is named; set BENCHLINE_URL or give --url, as in --url http://127.0.0.1:8080")
	}
	options := client.Options{
		URL:      r.address(),
		Token:    os.Getenv("BENCHLINE_TOKEN"),
		CAFile:   cmp.Or(r.caFile, os.Getenv("BENCHLINE_CA_FILE")),
		RetryFor: r.retryFor,
	}
	if r.command != nil && r.command.Flags().Lookup("retry-for") != nil {
		if r.retryFor == 0 {
			options.RetryFor = -1
		}
		options.OnRetry = func(cause error, wait time.Duration) {
			reason, _, _ := strings.Cut(cause.Error(), "; ")
			fmt.Fprintf(r.command.ErrOrStderr(), "%s; trying again in %s\n", reason, wait.Round(100*time.Millisecond))
		}
	}
	return client.New(options)
}
