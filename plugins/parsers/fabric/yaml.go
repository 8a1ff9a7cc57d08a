package fabric

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// readYAML reads a row of -m, which stands under the program's own arguments:
// "- { xfer_size: 64, iterations: 10, total: 1280, time: 0.1, MB/sec: 1.5, usec/xfer: 42.6, Mxfers/sec: 0.02 }".
func (p *parser) readYAML(l *lines.Line) {
	if !p.yaml {
		p.end()
		p.begin(l)
		p.yaml = true
	}
	if p.views == nil {
		return
	}
	if !strings.HasSuffix(l.Text, "}") {
		p.report.WarnOnce(l.Number, "row cut short")
		p.views.Last().Unreadable(table.CutShort)
		return
	}
	value := func(key string) string { return strings.TrimRight(l.After(key+":"), ",}") }
	fields := []string{value("xfer_size"), "-", "-", "-", value("MB/sec") + value("Gb/sec"), value("usec/xfer"), value("Mxfers/sec")}
	if fields = fields[:len(p.views.Last().Columns)]; slices.Contains(fields, "") || !p.views.Read(l, fields) {
		p.report.WarnOnce(l.Number, "row left out, as it does not fit the table's columns: "+lines.Quote(l.Text))
	}
}

// readEntry reports whether the line starts or fails an entry of runfabtests.sh's report, which is YAML too.
func (p *parser) readEntry(l *lines.Line) bool {
	switch {
	case strings.HasPrefix(l.Text, "- name:"):
		p.end()
		p.echo.Take()
		p.entry, p.roles, p.first = lines.Command{}, 0, nil
		if command, ok := commandOf(l); ok {
			p.entry = command
			p.echo.Note(command)
		}
	case p.entry.Program != "" && l.Value("result") == "Fail":
		t := p.report.Open(p.entry.Program, l.Number, nil)
		t.InferOptions(p.entry, options)
		t.InferOptions(p.entry, optionsOf(p.entry.Program))
		t.Fail("runfabtests.sh reports " + lines.Quote(l.Text))
		t.Write()
	default:
		return false
	}
	return true
}
