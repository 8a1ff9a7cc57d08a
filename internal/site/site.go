// Package site is the one door from the API and the pages to the stored data.
// A View checks its holder's scopes and systems on every call.
package site

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/site/admit"
	"benchline/internal/site/auth"
	"benchline/internal/site/monitor"
	"benchline/internal/site/notify"
	"benchline/internal/site/query"
	"benchline/internal/site/releasenotes"
	"benchline/storage"
)

// Site holds a server's services. What concerns no one system (tokens, plugins,
// webhooks) is used directly, after a check of the scope.
type Site struct {
	Store    *storage.Store
	Ingest   *ingest.Service
	Query    *query.Service
	Auth     *auth.Authority
	Monitor  *monitor.Monitor
	Notifier *notify.Notifier
	Notes    *releasenotes.Book
	// Bodies reads uploads within the server's budget of memory.
	Bodies *admit.Bodies
	// Exports bounds the exports under way, each of which holds a page of runs.
	Exports *admit.Gate
	Limits  model.Limits
	Logger  *slog.Logger
}

// View is the site as one identity may see and change it.
type View struct {
	*auth.Identity
	site *Site
}

// As returns the site as the identity may see and change it.
func (s *Site) As(identity *auth.Identity) *View { return &View{identity, s} }

type viewKey struct{}

// NewContext returns a context that carries the view to a plain http.Handler.
func (v *View) NewContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, viewKey{}, v)
}

// ViewOf returns the view that the context carries, or else a visitor's.
func (s *Site) ViewOf(ctx context.Context) *View {
	if view, ok := ctx.Value(viewKey{}).(*View); ok {
		return view
	}
	return s.As(s.Auth.Visitor())
}

// narrow checks that the view may read a system, or any if none is named. It
// returns the system to ask the store for.
func (v *View) narrow(system string) (string, error) {
	if err := v.Require(auth.Read); err != nil {
		return "", err
	}
	switch {
	case system != "":
		return system, v.RequireSystem(system)
	case len(v.Systems) == 1:
		return v.Systems[0], nil
	}
	return "", nil
}

// visiblePage lists a page of the view's systems. It reads on until the page is
// full, so that what is hidden shows in neither its length nor its cursor.
func visiblePage[T any](v *View, page storage.Page, systemOf func(T) string, list func(storage.Page) ([]T, string, error)) ([]T, string, error) {
	if len(v.Systems) <= 1 {
		return list(page)
	}
	if page.Limit == 0 {
		page.Limit = 100
	}
	visible := []T{}
	for range maxPagesRead {
		items, next, err := list(page)
		if err != nil {
			return nil, "", err
		}
		items = slices.DeleteFunc(items, func(item T) bool { return !v.Sees(systemOf(item)) })
		visible, page = append(visible, items...), storage.Page{Limit: page.Limit - len(items), Cursor: next}
		if page.Limit == 0 || next == "" {
			break
		}
	}
	return visible, page.Cursor, nil
}

// maxPagesRead bounds the search for a page among hidden items.
const maxPagesRead = 200

// get fetches one item. One that is out of reach is reported like one that does not exist.
func get[T any](ctx context.Context, v *View, what, id string, systemOf func(T) string, fetch func(context.Context, string) (T, error)) (T, error) {
	var none T
	if err := v.Require(auth.Read); err != nil {
		return none, err
	}
	item, err := fetch(ctx, id)
	if err == nil && !v.Sees(systemOf(item)) || len(v.Systems) > 0 && errors.Is(err, model.ErrNotFound) {
		return none, model.Errorf(model.ErrNotFound, "there is no %s %q on the systems that you may see", what, id)
	}
	return item, err
}

// everyItem follows a list's pages to its end, or to the first error.
func everyItem[T any](limit int, list func(storage.Page) ([]*T, string, error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for page := (storage.Page{Limit: limit}); ; {
			items, next, err := list(page)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Cursor = next; next == "" {
				return
			}
		}
	}
}
