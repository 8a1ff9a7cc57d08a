// Package pages renders the web pages and carries out their forms. All that it
// reads or changes of a system goes through a site.View.
package pages

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/labstack/echo/v4"

	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/auth"
	"benchline/ui/internal/assets"
	"benchline/ui/internal/chart"
)

// Options are those of ui.New.
type Options struct {
	Site       *site.Site
	PathPrefix string
	PublicURL  string
	Banner     string
}

// Anyone stands for the scope of a route that needs no token.
const Anyone auth.Scope = "anyone"

// Route is a page or a form, with the scope that it needs.
type Route struct {
	Method, Path string
	Scope        auth.Scope
	serve        func(*visit) error
}

// Routes lists every page and form.
func Routes() []Route {
	const get, post = http.MethodGet, http.MethodPost
	return []Route{
		{get, "/assets/:name", Anyone, (*visit).asset},
		{get, "/signin", Anyone, (*visit).signInPage},
		{post, "/signin", Anyone, (*visit).signIn},
		{get, "/signin/oidc", Anyone, (*visit).beginSignIn},
		{get, callbackPath, Anyone, (*visit).finishSignIn},
		{post, "/signout", Anyone, (*visit).signOut},

		{get, "/", auth.Read, (*visit).overview},
		{get, "/findings", auth.Read, (*visit).findings},
		{get, "/findings/:id", auth.Read, (*visit).finding},
		{post, "/findings/:id", auth.Triage, (*visit).triage},
		{get, "/series", auth.Read, (*visit).seriesList},
		{get, "/series/:id", auth.Read, (*visit).trend},
		{get, "/compare", auth.Read, (*visit).compare},
		{post, "/compare/paste", auth.Read, (*visit).comparePaste},
		{get, "/matrix", auth.Read, (*visit).matrix},
		{get, "/rank", auth.Read, (*visit).rank},
		{get, "/scaling", auth.Read, (*visit).scaling},
		{get, "/nodes", auth.Read, (*visit).nodes},

		{get, "/runs", auth.Read, (*visit).runs},
		{get, "/points.csv", auth.Read, (*visit).downloadPoints},
		{post, "/runs", auth.Triage, (*visit).editRuns},
		{get, "/runs/:id", auth.Read, (*visit).run},
		{get, "/runs/:id/raw", auth.Read, (*visit).downloadRaw},
		{post, "/runs/:id/exclude", auth.Triage, (*visit).exclude},
		{post, "/runs/:id/include", auth.Triage, (*visit).include},
		{post, "/runs/:id/correct", auth.Triage, (*visit).correct},
		{post, "/runs/:id/reparse", auth.Triage, (*visit).reparse},
		{post, "/runs/:id/delete", auth.Admin, (*visit).deleteRun},
		{get, "/upload", auth.Upload, (*visit).uploadPage},
		{post, "/upload", auth.Upload, (*visit).upload},
		{post, "/upload/preview", auth.Upload, (*visit).previewUpload},

		{get, "/admin", auth.Admin, func(v *visit) error { return v.redirect(v.link("/admin/plugins")) }},
		{get, "/admin/plugins", auth.Admin, (*visit).plugins},
		{post, "/admin/plugins", auth.Admin, (*visit).installPlugin},
		{post, "/admin/plugins/try", auth.Admin, (*visit).tryPlugin},
		{post, "/admin/plugins/remove", auth.Admin, (*visit).removePlugin},
		{post, "/admin/plugins/restore", auth.Admin, (*visit).restorePlugin},
		{get, "/admin/tokens", auth.Admin, (*visit).tokens},
		{post, "/admin/tokens", auth.Admin, (*visit).createToken},
		{post, "/admin/tokens/revoke", auth.Admin, (*visit).revokeToken},
		{get, "/admin/webhooks", auth.Admin, (*visit).webhooks},
		{post, "/admin/webhooks", auth.Admin, (*visit).addWebhook},
		{post, "/admin/webhooks/test", auth.Admin, (*visit).testWebhook},
		{post, "/admin/webhooks/remove", auth.Admin, (*visit).removeWebhook},
	}
}

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	rememberedSparks = 256
)

// server holds what all visits share.
type server struct {
	Options
	log       *slog.Logger
	templates templates
	sparks    *lru.Cache[sparkKey, *chart.Spark]
}

// New returns the handler of all the routes.
func New(options Options) (http.Handler, error) {
	if options.Site == nil {
		return nil, errors.New("the pages need a Site")
	}
	options.PathPrefix, options.PublicURL = strings.TrimRight(options.PathPrefix, "/"), strings.TrimRight(options.PublicURL, "/")
	if !regexp.MustCompile(`^(/[\w.~@+-]+)*$`).MatchString(options.PathPrefix) {
		return nil, model.Errorf(model.ErrInvalid, "the path prefix %q is not a plain path; write it like /bench", options.PathPrefix)
	}
	s := &server{Options: options, log: cmp.Or(options.Site.Logger, slog.Default())}
	var err error
	if s.sparks, err = lru.New[sparkKey, *chart.Spark](rememberedSparks); err != nil {
		return nil, err
	}
	if s.templates, err = parseTemplates(s.functions()); err != nil {
		return nil, err
	}

	router := echo.New()
	for _, route := range Routes() {
		router.Add(route.Method, route.Path, s.handler(route))
		if route.Method == http.MethodGet {
			router.HEAD(route.Path, s.handler(route))
		}
	}
	router.HTTPErrorHandler = func(_ error, c echo.Context) {
		_ = s.handler(Route{Scope: Anyone, serve: (*visit).noSuchPage})(c)
	}
	return router, nil
}

// handler lets a visit through to its route, and turns any failure into a page.
func (s *server) handler(route Route) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		v := s.newVisit(c)
		defer v.release()
		defer func() {
			if cause := recover(); cause != nil {
				v.fail(model.Bug(cause))
			}
		}()
		err := v.admit(route)
		if err == nil {
			err = route.serve(v)
		}
		if err != nil {
			v.fail(err)
		}
		return nil
	}
}

func (v *visit) asset() error {
	if !assets.Serve(v.c.Response(), v.c.Request(), v.c.Param("name")) {
		return v.noSuchPage()
	}
	return nil
}

func (v *visit) noSuchPage() error {
	path := v.c.Request().URL.Path
	if trimmed := "/" + strings.Trim(path, "/"); trimmed != path && isLocalPath(trimmed) {
		return v.redirect(v.link(trimmed) + queryString(v.query))
	}
	return model.Errorf(model.ErrNotFound, "there is no page at this address; check the link, or start from the overview")
}
