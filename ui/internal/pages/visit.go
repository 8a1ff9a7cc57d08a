package pages

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"benchline/internal/site"
	"benchline/internal/words"
	"benchline/storage"
)

// visit is one request, with who made it.
type visit struct {
	*server
	c     echo.Context
	ctx   context.Context
	query url.Values
	view  *site.View
	// secret is the cookie that the visitor's forms are tied to.
	secret string

	form     url.Values
	files    []file
	releases []func()

	// status and problem are set when a form is shown again with what was wrong.
	status  int
	problem string
	// field names the control that the problem is in.
	field  string
	notice string
}

func (s *server) newVisit(c echo.Context) *visit {
	v := &visit{server: s, c: c, ctx: c.Request().Context(), query: c.Request().URL.Query(), status: http.StatusOK}
	v.view = s.Site.As(s.Site.Auth.Visitor())
	v.notice = notices[v.query.Get("done")]
	v.query.Del("done")
	return v
}

// notices are what the parameter "done" can say. The address never supplies the words.
var notices = map[string]string{
	"triage":       "The finding is updated.",
	"exclude":      "The run is excluded from trends, verdicts and findings.",
	"include":      "The run counts again.",
	"correct":      "The metadata is corrected, and the run was read again.",
	"reparse":      "The run was parsed again with the current parsers.",
	"exclude-many": "The runs are excluded from trends, verdicts and findings.",
	"include-many": "The runs count again.",
	"correct-many": "The runs are corrected. Any that no longer match the filters have left this list.",
	"delete":       "The run is deleted.",
	"remove":       "The plugin is removed. The runs that it read keep their results.",
	"revoke":       "The token is revoked, with every sign-in made with it.",
	"test":         "The test message was delivered.",
	"unhook":       "The webhook is removed.",
	"sign-out":     "You are signed out.",
}

func (v *visit) release() {
	for _, release := range v.releases {
		release()
	}
}

func (v *visit) id() string { return v.c.Param("id") }

func (v *visit) redirect(address string) error { return v.c.Redirect(http.StatusSeeOther, address) }

// link makes an address on this site from a path and pairs of keys and values.
// A pair with no value is left out.
func (s *server) link(path string, pairs ...string) string {
	return s.PathPrefix + path + queryString(edited(nil, pairs...))
}

// with is this page's address with some parameters changed or, if empty, removed.
func (v *visit) with(pairs ...string) string {
	return v.PathPrefix + v.c.Request().URL.EscapedPath() + queryString(edited(v.query, pairs...))
}

// absolute makes a link good outside the site.
func (v *visit) absolute(link string) string {
	if v.PublicURL != "" {
		return v.PublicURL + strings.TrimPrefix(link, v.PathPrefix)
	}
	host, _, _ := strings.Cut(v.c.Request().Header.Get("X-Forwarded-Host"), ",")
	if host == "" {
		host = v.c.Request().Host
	}
	return v.c.Scheme() + "://" + host + link
}

func edited(values url.Values, pairs ...string) url.Values {
	changed := url.Values{}
	maps.Copy(changed, values)
	for pair := range slices.Chunk(pairs, 2) {
		if changed.Set(pair[0], pair[1]); pair[1] == "" {
			changed.Del(pair[0])
		}
	}
	return changed
}

// only copies the named parameters.
func only(values url.Values, keys ...string) url.Values {
	kept := maps.Clone(values)
	maps.DeleteFunc(kept, func(key string, _ []string) bool { return !slices.Contains(keys, key) })
	return kept
}

// labelsAnd copies the address's labels and the named parameters.
func (v *visit) labelsAnd(keys ...string) url.Values {
	kept := maps.Clone(v.query)
	maps.DeleteFunc(kept, func(key string, _ []string) bool {
		return !strings.HasPrefix(key, "label.") && !slices.Contains(keys, key)
	})
	return kept
}

// readable undoes the escapes that a value does not need, so that a shared link reads base=ucx=1.16.0.
var readable = strings.NewReplacer("%3D", "=", "%2C", ",", "%3A", ":", "%40", "@")

func queryString(values url.Values) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[key] {
			parts = append(parts, url.QueryEscape(key)+"="+readable.Replace(url.QueryEscape(value)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "?" + strings.Join(parts, "&")
}

// pager holds the links between the pages of a list. Those that lead nowhere are empty.
type pager struct {
	First, Previous, Next string
	Position              string
}

func (v *visit) cursorPage(limit int) storage.Page {
	return storage.Page{Limit: limit, Cursor: v.query.Get("cursor")}
}

func (v *visit) cursorPager(next string) pager {
	var p pager
	if v.query.Get("cursor") != "" {
		p.First = v.with("cursor", "")
	}
	if next != "" {
		p.Next = v.with("cursor", next)
	}
	return p
}

// numberedPage cuts out the page of items that the named parameter asks for, or the nearest.
func numberedPage[T any](v *visit, parameter string, items []T, length int) ([]T, pager) {
	if len(items) <= length {
		return items, pager{}
	}
	last := (len(items) + length - 1) / length
	number, _ := strconv.Atoi(v.query.Get(parameter))
	number = min(max(number, 1), last)
	from, to := (number-1)*length, min(number*length, len(items))
	p := pager{Position: words.Number(from+1) + " to " + words.Number(to) + " of " + words.Number(len(items))}
	if number > 1 {
		p.Previous = v.with(parameter, strconv.Itoa(number-1))
	}
	if number < last {
		p.Next = v.with(parameter, strconv.Itoa(number+1))
	}
	return items[from:to], p
}
