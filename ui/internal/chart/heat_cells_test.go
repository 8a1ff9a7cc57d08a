package chart

import (
	"html/template"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCellsAreWrittenAsATemplateWould(t *testing.T) {
	plain := template.Must(template.New("").Parse(
		`{{range .}}<td class="{{.Class}}" title="{{.Title}}">{{if .Link}}<a href="{{.Link}}" tabindex="-1">{{.Text}}</a>{{else}}{{.Text}}{{end}}</td>{{end}}`))
	text, link := rapid.StringMatching(`[a-z<>&"' +%×]{0,8}`), rapid.StringMatching(`(/compare\?a=[a-z]&b=%22)?`)
	rapid.Check(t, func(t *rapid.T) {
		var row HeatRow
		for range rapid.IntRange(0, 3).Draw(t, "cells") {
			row.Cells = append(row.Cells, HeatCell{text.Draw(t, "class"), text.Draw(t, "text"), text.Draw(t, "title"), link.Draw(t, "link")})
		}
		var want strings.Builder
		if err := plain.Execute(&want, row.Cells); err != nil {
			t.Fatal(err)
		}
		// Templates also escape a plus, which means the same either way.
		if got := string(row.CellsHTML()); got != strings.ReplaceAll(want.String(), "&#43;", "+") {
			t.Fatalf("got %s, want %s", got, want.String())
		}
	})
}
