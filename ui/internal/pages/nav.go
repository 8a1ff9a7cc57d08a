package pages

import (
	"slices"
	"strings"

	"benchline/internal/site/auth"
)

// section is an entry of the top bar. It opens at the first of its tabs, if it has any.
type section struct {
	path, label string
	scope       auth.Scope
	tabs        []tab
}

type tab struct{ path, label string }

var sections = []section{
	{"/", "Overview", auth.Read, nil},
	{"/findings", "Findings", auth.Read, nil},
	{"/series", "Trends", auth.Read, nil},
	{"/compare", "Compare", auth.Read, []tab{
		{"/compare", "Two versions"},
		{"/matrix", "Matrix"},
		{"/rank", "Ranking"},
		{"/scaling", "Scaling"},
		{"/nodes", "Nodes"},
	}},
	{"/runs", "Runs", auth.Read, nil},
	{"/upload", "Upload", auth.Upload, nil},
	{"/admin", "Admin", auth.Admin, []tab{
		{"/admin/plugins", "Plugins"},
		{"/admin/tokens", "Tokens"},
		{"/admin/webhooks", "Webhooks"},
	}},
}

// navigation is the top bar, and the tabs of the section that the page is in.
type navigation struct {
	// Home is the first section that the visitor may open.
	Home           string
	Sections, Tabs []choice
}

func (v *visit) navigation() navigation {
	var n navigation
	for _, s := range sections {
		if !v.view.Can(s.scope) {
			continue
		}
		here := v.isUnder(s.path) || slices.ContainsFunc(s.tabs, func(t tab) bool { return v.isUnder(t.path) })
		n.Sections = append(n.Sections, choice{v.link(s.path), s.label, here})
		for _, t := range s.tabs {
			if here {
				n.Tabs = append(n.Tabs, choice{v.link(t.path, "system", v.query.Get("system")), t.label, v.isUnder(t.path)})
			}
		}
	}
	if n.Home = v.link("/"); len(n.Sections) > 0 {
		n.Home = n.Sections[0].Value
	}
	return n
}

func (v *visit) isUnder(path string) bool {
	here := v.c.Request().URL.Path
	return here == path || strings.HasPrefix(here, path+"/")
}
