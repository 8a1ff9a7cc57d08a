package osu

import (
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// wants is false for most lines of a build's log. It must be true for any that the parser reads.
func wants(text string) bool {
	if text = text[lines.SkipBlanks(text, 0):]; text == "" {
		return false
	}
	switch c := text[0]; {
	case c == '[' && strings.HasPrefix(text, "[ p"):
		return true
	case c != '[' && (c < 'a' || c > 'z'), c == 's', c == 'n', c == 'b':
		return true
	}
	return lines.Index(text, "OSU") >= 0 || lines.Index(text, "osu_") >= 0 || lines.Index(text, "# ") >= 0 ||
		lines.Index(text, "startup():") >= 0 || lines.Index(text, "VALIDATION") >= 0
}

// known is what a line of a table's heading says.
type known struct {
	title    title
	layout   layout
	datatype string
	// tidy is set if the line holds nothing that a spreadsheet would have added.
	tidy bool
}

// apply reports whether the line says anything.
func (p *parser) apply(k *known, line int) bool {
	switch {
	case k.title.benchmark != "":
		p.begin(k.title, line)
	case k.layout.columns != nil:
		p.setLayout(line, k.layout)
	case k.datatype != "" && p.launch != nil:
		p.setDatatype(line, k.datatype)
	default:
		return false
	}
	return true
}

// readKnown takes a blank line, or a heading that has come before, without splitting it.
func (p *parser) readKnown(text string, line int) bool {
	if len(text) < 2 || text[0] != '#' || text[1] != ' ' {
		return text == ""
	}
	k := p.known[text[2:]]
	return k != nil && k.tidy && p.apply(k, line)
}

// recall reads a line of a heading once, as a log repeats a few of them many times.
func (p *parser) recall(l *lines.Line) *known {
	if first := l.Fields[0]; first != "OSU" && first != "Datatype:" && !startsColumns(first) {
		return &unknown
	}
	k := p.known[l.Text]
	if k == nil {
		k = &known{tidy: !strings.ContainsAny(l.Text, "\",;|\t#")}
		if title, ok := readTitle(l.Fields); ok {
			k.title = title
		} else if layout, ok := readLayout(l.Fields); ok {
			k.layout = layout
		} else if len(l.Fields) == 2 && l.Fields[0] == "Datatype:" && strings.HasPrefix(l.Fields[1], "MPI_") {
			k.datatype = l.Fields[1]
		}
		if len(p.known) < table.MostColumns {
			p.known[l.Text] = k
		}
	}
	return k
}

var unknown known

// traits are what follows from a benchmark's name.
type traits struct {
	plain                 layout
	collective, reduction bool
	// typeless is set if it has no MPI datatype.
	typeless bool
}

func (p *parser) traitsOf(benchmark string) *traits {
	t := p.traits[benchmark]
	if t == nil {
		t = &traits{
			plain: plainLayout(benchmark), collective: isCollective(benchmark), reduction: strings.Contains(benchmark, "reduce"),
			typeless: holdsAny(benchmark, "barrier", "init", "oshm", "upc", "xccl", "fop", "cas"),
		}
		if len(p.traits) < table.MostColumns {
			p.traits[benchmark] = t
		}
	}
	return t
}
