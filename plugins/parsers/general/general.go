// Package general reads figures that people already hold as CSV, TSV, a
// Markdown table, JSON or JSON Lines. Column names say what each column is.
package general

import (
	"strings"

	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads the tables that no other parser knows.
var Parser = sdk.Parser{Name: "general", Version: "2", Match: []string{",", ";", "\t", "|", "{", "s)", "s]"}, Parse: parse}

func parse(in *sdk.Input, out *sdk.Output) {
	results := &results{in: in, out: out, report: table.NewReport(in, out), groups: map[string]*group{}}
	defer results.report.Close()
	delimited := delimited{results: results}
	for blank := true; in.Scan(); {
		text := strings.TrimSpace(in.Text())
		if blank && startsJSON(text) {
			first := in.Line()
			readJSON(in, results)
			out.Rows(first, in.Line())
			break
		}
		blank = blank && isPreface(text)
		delimited.read(in)
	}
	delimited.end()
	results.write()
}

// isPreface reports whether a line may stand before JSON: a comment, or the language of a Markdown fence.
func isPreface(text string) bool {
	return text == "" || text[0] == '#' || strings.HasPrefix(text, "//") || len(text) <= len("ndjson") && strings.Contains(text, "json")
}

func startsJSON(text string) bool {
	return text == "[" || strings.HasPrefix(strings.TrimLeft(text, "[ \t"), "{")
}
