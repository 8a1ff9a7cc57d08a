// Package server wires a site together: its store, its plugins, its workers, and
// the HTTP server in front of the API and the pages.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"benchline/api"
	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/admit"
	"benchline/internal/site/auth"
	"benchline/internal/site/monitor"
	"benchline/internal/site/notify"
	"benchline/internal/site/query"
	"benchline/internal/site/releasenotes"
	"benchline/plugins"
	"benchline/storage"
	"benchline/ui"
)

const (
	maxConnections = 4096
	maxExports     = 4
	// maxHeader leaves room for the metadata, which travels in the address.
	maxHeader     = 1 << 20
	idleTimeout   = 2 * time.Minute
	drainTimeout  = 30 * time.Second
	maxUploadWait = 20 * time.Second
)

// Options configure a Server. Only Storage.Dir is needed.
type Options struct {
	// Storage.Dir also holds the admin token, whichever store is used.
	Storage    storage.Options
	Plugins    plugins.Options
	Limits     model.Limits
	AdminToken string
	PublicRead bool
	OIDC       *auth.OIDC
	MainLine   model.MainLine
	// PublicURL is where users reach the server. Its path is the prefix of every page.
	PublicURL string
	// Banner is shown on every page.
	Banner       string
	QueryTimeout time.Duration
	// ClientTimeout is how long a client may stall while it sends or receives.
	ClientTimeout time.Duration
	TLS           *tls.Config
	Version       string
	Logger        *slog.Logger
}

// Server is a site with its handlers.
type Server struct {
	options Options
	site    *site.Site
	host    *plugins.Host
	handler http.Handler
}

// New opens the store and gets everything ready to serve.
func New(ctx context.Context, options Options) (*Server, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.Limits = cmp.Or(options.Limits, model.DefaultLimits())
	options.ClientTimeout = cmp.Or(options.ClientTimeout, DefaultClientTimeout)
	options.PublicURL = strings.TrimRight(options.PublicURL, "/")
	prefix, err := pathPrefix(options.PublicURL)
	if err != nil {
		return nil, err
	}
	options.Storage.MainLine = options.MainLine
	store, err := storage.Open(ctx, options.Storage)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, site: &site.Site{Store: store, Limits: options.Limits, Logger: options.Logger}}
	if err := s.assemble(ctx, prefix); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func pathPrefix(publicURL string) (string, error) {
	address, err := url.Parse(publicURL)
	if publicURL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "" || address.User != nil) {
		return "", model.Errorf(model.ErrInvalid, "--public-url is not a plain web address; give one such as https://ci.example.org/benchline")
	}
	return address.Path, nil
}

func (s *Server) assemble(ctx context.Context, prefix string) (err error) {
	options, store, logger := s.options, s.site.Store, s.options.Logger
	s.site.Auth = auth.New(auth.Options{Store: store, AdminToken: options.AdminToken, PublicRead: options.PublicRead, OIDC: options.OIDC})
	if err := s.site.Auth.EnsureAdmin(ctx, options.Storage.Dir); err != nil {
		return err
	}
	s.site.Bodies = admit.NewBodies(options.Limits.UploadBytes, maxUploadWait)
	s.site.Exports = admit.NewGate("exports", maxExports, maxUploadWait)
	s.site.Query = query.New(query.Options{Store: store, MainLine: options.MainLine, Timeout: options.QueryTimeout})
	s.site.Notes = releasenotes.New(store)
	s.site.Notifier = notify.New(notify.Options{Store: store, PublicURL: options.PublicURL, Logger: logger})
	s.site.Monitor = monitor.New(monitor.Options{Store: store, Query: s.site.Query, Notifier: s.site.Notifier, Logger: logger})
	metrics := newMetrics(s.site, options.Version)
	options.Plugins.Observe = metrics.countParse
	if s.host, err = plugins.NewHost(ctx, options.Plugins); err != nil {
		return err
	}
	if s.site.Ingest, err = ingest.NewService(ctx, ingest.ServiceOptions{Store: store, Host: s.host, Limits: options.Limits, Logger: logger, MainLine: options.MainLine}); err != nil {
		return err
	}

	pages, err := ui.New(ui.Options{Site: s.site, PathPrefix: prefix, PublicURL: options.PublicURL, Banner: options.Banner})
	if err != nil {
		return err
	}
	rest := api.New(api.Options{Site: s.site, Metrics: metrics.handler(), Version: options.Version})
	s.handler = stripPrefix(prefix, newGuard(dispatch(rest, pages), metrics, options))
	return nil
}

func dispatch(rest, pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; strings.HasPrefix(path, "/api/") || path == "/healthz" || path == "/metrics" || path == "/openapi.json" {
			r.Pattern = "unknown"
			rest.ServeHTTP(w, r)
			return
		}
		r.Pattern = "page"
		pages.ServeHTTP(w, r)
	})
}

// stripPrefix takes paths with the prefix or without, since proxies differ in whether they pass it on.
func stripPrefix(prefix string, next http.Handler) http.Handler {
	if prefix == "" {
		return next
	}
	stripped := http.StripPrefix(prefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == prefix:
			http.Redirect(w, r, prefix+"/", http.StatusFound)
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			stripped.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Site returns the services behind the handlers.
func (s *Server) Site() *site.Site { return s.site }

// Handler returns the API and the pages. The background workers run only under Serve.
func (s *Server) Handler() http.Handler { return s.handler }

// Serve answers requests and runs the workers until ctx ends. Then it lets the
// requests under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	tuneGC()
	ctx, stop := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	failed := make(chan error, 4)
	for _, work := range []func(context.Context) error{s.site.Monitor.Run, s.site.Notifier.Run, s.site.Ingest.Run} {
		workers.Go(func() {
			if err := work(ctx); err != nil && ctx.Err() == nil {
				failed <- err
			}
		})
	}

	server := &http.Server{
		Handler: s.handler, TLSConfig: s.options.TLS, MaxHeaderBytes: maxHeader,
		ReadHeaderTimeout: s.options.ClientTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
	listener = netutil.LimitListener(listener, maxConnections)
	if s.options.TLS != nil {
		listener = tls.NewListener(listener, s.options.TLS)
	}
	go func() { failed <- server.Serve(listener) }()

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.options.Logger.Info("finishing the requests under way")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(draining) != nil {
		s.options.Logger.Warn("some requests were cut off", "after", drainTimeout)
		return errors.Join(err, server.Close())
	}
	return err
}

// Close releases the plugins and the store.
func (s *Server) Close() error {
	var err error
	if s.host != nil {
		err = s.host.Close()
	}
	return errors.Join(err, s.site.Store.Close())
}
