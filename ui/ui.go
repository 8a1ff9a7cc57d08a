// Package ui serves Benchline's web pages, with their charts and forms.
package ui

import (
	"net/http"

	"benchline/internal/site"
	"benchline/ui/internal/pages"
)

// Options configure the pages.
type Options struct {
	Site *site.Site
	// PathPrefix, such as "/bench", starts every link. The handler expects
	// requests with it already taken off.
	PathPrefix string
	// PublicURL is where people reach the server, prefix included. It goes into
	// text that is copied from the pages. If empty, each request's host is used.
	PublicURL string
	// Banner is a line of text shown at the top of every page.
	Banner string
}

// New returns the handler of all pages and their assets.
func New(options Options) (http.Handler, error) {
	return pages.New(pages.Options(options))
}
