package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"benchline/internal/server"
	"benchline/internal/site/auth"
	"benchline/internal/site/query"
	"benchline/plugins"
)

// shortestAdminToken is the length below which an admin token earns a warning.
const shortestAdminToken = 16

type serveFlags struct {
	store            storeFlags
	options          server.Options
	listen, rules    string
	oidc             string
	certificate, key string
	logFormat        listing
	logLevel         slog.Level
	mainBranches     []string
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server: the REST API, the pages, and the search for regressions in the background.

The admin token is $BENCHLINE_ADMIN_TOKEN, or else is made on the first start and left in the data folder.`,
		Example: `  benchline serve --data /var/lib/benchline
  benchline serve --listen :8443 --tls-cert cert.pem --tls-key key.pem --public-url https://bench.example.org:8443`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd.Context(), cmd.ErrOrStderr()) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.store.addFlags(cmd)
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.StringVar(&f.options.PublicURL, "public-url", "", "the `address` that users reach it at, for links; its path is the prefix behind a proxy")
	flags.BoolVar(&f.options.PublicRead, "public-read", false, "let anyone read, with no token")
	flags.StringVar(&f.oidc, "oidc", "", "let people sign in through the OpenID Connect provider that this `file` describes; its secret is $BENCHLINE_OIDC_CLIENT_SECRET")
	// With none given, main and master are two names of one branch; a list of two would keep them apart.
	flags.StringSliceVar(&f.mainBranches, "main-branch", nil, "the `branches` of the main line (default main or master)")
	flags.StringVar(&f.rules, "rules", "", "store this rules `file` at the start, as benchline rules set does")
	flags.StringVar(&f.certificate, "tls-cert", "", "serve HTTPS with this PEM certificate `file`, which is read again when it changes")
	flags.StringVar(&f.key, "tls-key", "", "the certificate's key `file`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.Var(&f.logFormat, "log-format", "text or json")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	flags.DurationVar(&f.options.QueryTimeout, "query-timeout", query.DefaultTimeout, "how long a comparison, matrix or trend may take")
	flags.DurationVar(&f.options.ClientTimeout, "client-timeout", server.DefaultClientTimeout, "how long a client may stall")
	addLimitFlags(flags, &f.options.Limits, &f.options.Plugins.Limits)
	return cmd
}

func (f *serveFlags) serve(ctx context.Context, stderr io.Writer) (err error) {
	options, err := f.serverOptions(stderr)
	if err != nil {
		return err
	}
	s, err := server.New(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if f.rules != "" {
		text, err := os.ReadFile(f.rules)
		if err == nil {
			_, err = s.Site().Query.SetRules(ctx, text, "serve --rules")
		}
		if err != nil {
			return fmt.Errorf("--rules: %w", err)
		}
	}
	// Before it listens, so that no verdict meets a history that has half moved to its new series.
	if err := s.Site().Ingest.Upgrade(ctx); ctx.Err() != nil {
		options.Logger.Info("interrupted; the next start goes on from here")
		return nil
	} else if err != nil {
		options.Logger.Error("reading the stored runs again; the next start goes on from here", "error", err)
	}
	listener, err := listen(ctx, f.listen)
	if err != nil {
		return err
	}
	address := "http://" + listener.Addr().String()
	if options.TLS != nil {
		address = "https://" + listener.Addr().String()
	}
	options.Logger.Info("listening", "address", address, "version", options.Version, "store", siteName(options.Storage), "admin_token", adminTokenPlace(options))
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		code, err := s.Site().Auth.NewSignInCode(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(stderr, "\nSign in as the admin, once, at %s/signin?code=%s\n\n", strings.TrimRight(cmp.Or(options.PublicURL, address), "/"), code)
	}
	return s.Serve(ctx, listener)
}

func (f *serveFlags) serverOptions(stderr io.Writer) (options server.Options, err error) {
	options = f.options
	options.Storage, options.MainLine, options.Version = f.store.options(), f.mainBranches, programVersion()
	options.Plugins.CacheDir = cmp.Or(plugins.DefaultCacheDir(), filepath.Join(options.Storage.Dir, "cache"))
	options.Plugins.Limits.Points = options.Limits.Points
	logging := &slog.HandlerOptions{Level: f.logLevel}
	if options.Logger = slog.New(slog.NewTextHandler(stderr, logging)); f.logFormat.json {
		options.Logger = slog.New(slog.NewJSONHandler(stderr, logging))
	}
	options.AdminToken = strings.TrimSpace(os.Getenv("BENCHLINE_ADMIN_TOKEN"))
	if options.AdminToken != "" && len(options.AdminToken) < shortestAdminToken {
		options.Logger.Warn("BENCHLINE_ADMIN_TOKEN is short enough to guess; unset it to have a strong one made")
	}
	if name := networkFileSystem(options.Storage.Dir); name != "" && options.Storage.URL == "" {
		options.Logger.Warn("the data folder is on a network file system, where a lost lock or connection can damage it; give --data a folder on a local disk, or use --db",
			"folder", options.Storage.Dir, "file_system", name)
	}
	if f.oidc != "" {
		if options.OIDC, err = readOIDC(f.oidc); err != nil {
			return options, fmt.Errorf("--oidc: %w", err)
		}
		if len(options.OIDC.Allow) == 0 {
			options.Logger.Warn("the file of --oidc has no rules under allow, so it lets nobody in")
		}
	}
	if f.certificate != "" {
		options.TLS, err = server.LoadTLS(f.certificate, f.key, options.Logger)
	}
	return options, err
}

func readOIDC(file string) (*auth.OIDC, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	config, err := auth.ParseOIDC(text)
	if err != nil {
		return nil, err
	}
	config.ClientSecret = strings.TrimSpace(os.Getenv("BENCHLINE_OIDC_CLIENT_SECRET"))
	return config, nil
}

func adminTokenPlace(options server.Options) string {
	if options.AdminToken != "" {
		return "$BENCHLINE_ADMIN_TOKEN"
	}
	path := auth.AdminTokenFile(options.Storage.Dir)
	if _, err := os.Stat(path); err != nil {
		return "made earlier; benchline token reset-admin replaces a lost one"
	}
	return path
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("another program listens on %s; stop it, or choose another address with --listen", address)
	case err != nil:
		return nil, fmt.Errorf("%w; --listen takes HOST:PORT, such as 127.0.0.1:8080", err)
	}
	return listener, nil
}
