package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"benchline/internal/server"
	"benchline/internal/server/demo"
	"benchline/plugins"
	"benchline/storage"
)

func demoCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a throw-away server that holds the demo data",
		Long: `Run a throw-away server that holds real measurements across versions of UCX and
Open MPI, and the simulated history of an InfiniBand cluster.

Anyone who can reach it can read it. Its data is deleted when it stops.`,
		Example: "  benchline demo --listen 127.0.0.1:9000",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Closing the terminal, too, must leave nothing behind.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
			defer stop()
			listener, err := listen(ctx, address)
			if err != nil && !cmd.Flags().Changed("listen") {
				listener, err = listen(ctx, "127.0.0.1:0")
			}
			if err != nil {
				return err
			}
			defer listener.Close()
			if err := serveDemo(ctx, cmd, listener); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:8080", "the `address` to listen on; if the default is taken, a free port is used")
	return cmd
}

func serveDemo(ctx context.Context, cmd *cobra.Command, listener net.Listener) (err error) {
	dir, err := os.MkdirTemp("", "benchline-demo-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that you can write", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	fmt.Fprintln(cmd.ErrOrStderr(), "Uploading and analysing the demo's runs…")
	options := server.Options{
		Storage: storage.Options{Dir: dir}, Plugins: plugins.Options{CacheDir: plugins.DefaultCacheDir()},
		AdminToken: strings.TrimSpace(os.Getenv("BENCHLINE_ADMIN_TOKEN")), PublicRead: true,
		PublicURL: browsableURL(listener), Banner: demo.Banner, Version: programVersion(),
		Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	s, err := server.New(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := demo.Load(ctx, s.Site()); err != nil {
		return err
	}
	code, err := s.Site().Auth.NewSignInCode(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), `The demo is ready at %[1]s

A ranking of its real settings is at %[1]s/rank?by=labels&system=vm
and allreduce against the number of nodes at %[1]s/scaling

To triage or upload, sign in once at %[1]s/signin?code=%[2]s
The admin token, for curl and the command line, is in %[3]s
Ctrl-C stops the demo and deletes its data.
`, options.PublicURL, code, adminTokenPlace(options))
	return s.Serve(ctx, listener)
}

// browsableURL is an address of the listener that a browser on this machine can open.
func browsableURL(listener net.Listener) string {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return "http://127.0.0.1:" + strconv.Itoa(address.Port)
	}
	return "http://" + listener.Addr().String()
}
