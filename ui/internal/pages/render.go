package pages

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"benchline/internal/model"
	"benchline/internal/site/auth"
	"benchline/internal/site/problem"
)

//go:embed templates
var templateFiles embed.FS

// templates holds each page, by name, joined with the layout and the shared parts.
// A page is parsed at its first use, since each holds a copy of those that the garbage collector must scan.
type templates map[string]func() (*template.Template, error)

func parseTemplates(functions template.FuncMap) (templates, error) {
	shared, err := template.New("layout.html").Funcs(functions).ParseFS(templateFiles, "templates/shared/*.html")
	if err != nil {
		return nil, err
	}
	files, err := fs.Glob(templateFiles, "templates/*.html")
	if err != nil {
		return nil, err
	}
	parsed := templates{}
	for _, file := range files {
		parsed[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			page, err := shared.Clone()
			if err != nil {
				return nil, err
			}
			return page.ParseFS(templateFiles, file)
		})
	}
	return parsed, nil
}

// frame is what every template is given. Page is the page's own.
type frame struct {
	*auth.Identity
	navigation
	Title, Banner   string
	Notice, Problem string
	Field           string
	CSRF, SignIn    string
	Query           url.Values
	Page            any
	visit           *visit
}

// With is the page's address with some parameters changed.
func (f frame) With(pairs ...string) string { return f.visit.with(pairs...) }

// Typed is what the visitor sent in a field of a form that is shown again, or else the fallback.
func (f frame) Typed(field, fallback string) string {
	if f.visit.form.Has(field) {
		return f.visit.form.Get(field)
	}
	return fallback
}

// Ticked reports whether the visitor sent a box as ticked.
func (f frame) Ticked(field, value string) bool { return slices.Contains(f.visit.form[field], value) }

// choice is an option of a list, or a tab. A tab's value is its link.
type choice struct {
	Value, Label string
	Chosen       bool
}

// choices offers "all", then the values, then the chosen one if it is not among them.
func choices(all string, values []string, chosen string) []choice {
	offered := []choice{{"", all, chosen == ""}}
	if chosen != "" && !slices.Contains(values, chosen) {
		values = append(slices.Clone(values), chosen)
	}
	for _, value := range values {
		offered = append(offered, choice{value, value, value == chosen})
	}
	return offered
}

func (v *visit) render(name, title string, page any) error {
	f := frame{
		Identity: v.view.Identity, navigation: v.navigation(), Title: title, Banner: v.Banner, Notice: v.notice, Problem: v.problem, Field: v.field,
		CSRF: auth.CSRFToken(v.secret), SignIn: v.signInLink(), Query: v.query, Page: page, visit: v,
	}
	joined, err := v.templates[name]()
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := joined.Execute(&html, f); err != nil {
		return err
	}
	problem.AskToRetry(v.c.Response().Header(), v.status)
	return v.c.HTMLBlob(v.status, html.Bytes())
}

// refuse makes the next page that is rendered show an error, and carry its status.
func (v *visit) refuse(err error) {
	v.status, v.problem, v.notice = problem.Status(err), v.explain(err), ""
	if mistake, ok := errors.AsType[fieldError](err); ok {
		v.field = mistake.field
	} else if name, _, _ := strings.Cut(strings.Replace(v.problem, ":", " ", 1), " "); v.query.Has(name) {
		v.field = name // The API's errors begin with their parameter.
	}
}

// explain words an error for the visitor, and logs it if it is the server's own.
func (v *visit) explain(err error) string {
	if problem.Status(err) == http.StatusInternalServerError {
		v.log.Error("a page failed", "method", v.c.Request().Method, "route", v.c.Path(), "error", err)
	}
	return problem.Detail(err)
}

var errorTitles = map[int]string{
	http.StatusBadRequest:            "That request cannot be answered",
	http.StatusUnauthorized:          "Not signed in",
	http.StatusForbidden:             "Not allowed",
	http.StatusNotFound:              "Not found",
	http.StatusRequestEntityTooLarge: "Too large",
	http.StatusServiceUnavailable:    "The server cannot answer just now",
}

// fail answers with a page about an error.
func (v *visit) fail(err error) {
	if v.c.Response().Committed {
		// Breaking the connection is the only way left to say that a download is not whole.
		panic(http.ErrAbortHandler)
	}
	if errors.Is(err, model.ErrUnauthorized) && v.c.Request().Method != http.MethodPost {
		_ = v.redirect(v.signInLink())
		return
	}
	detail := v.explain(err)
	v.status, v.problem, v.notice = problem.Status(err), "", ""
	title, known := errorTitles[v.status]
	if !known {
		title = "Something went wrong"
	}
	if err := v.render("error", title, detail); err != nil {
		_ = v.c.String(v.status, detail)
	}
}
