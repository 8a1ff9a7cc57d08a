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

// headingLine is a parsed line of a table's heading.
type headingLine struct {
	title    title
	layout   layout
	datatype string
	// isPlain is set if the line holds nothing that a spreadsheet would have added.
	isPlain bool
}

// apply reports whether the line says anything.
func (p *parser) apply(k *headingLine, line int) bool {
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

// readRepeated takes a blank line, or a heading that has come before, without splitting it.
func (p *parser) readRepeated(text string, line int) bool {
	if len(text) < 2 || text[0] != '#' || text[1] != ' ' {
		return text == ""
	}
	k := p.headings[text[2:]]
	return k != nil && k.isPlain && p.apply(k, line)
}

// parseHeading memoizes, as a log repeats a few headings many times.
func (p *parser) parseHeading(l *lines.Line) *headingLine {
	if first := l.Fields[0]; first != "OSU" && first != "Datatype:" && !startsColumns(first) {
		return &noHeading
	}
	k := p.headings[l.Text]
	if k == nil {
		k = &headingLine{isPlain: !strings.ContainsAny(l.Text, "\",;|\t#")}
		if title, ok := readTitle(l.Fields); ok {
			k.title = title
		} else if layout, ok := readLayout(l.Fields); ok {
			k.layout = layout
		} else if len(l.Fields) == 2 && l.Fields[0] == "Datatype:" && strings.HasPrefix(l.Fields[1], "MPI_") {
			k.datatype = l.Fields[1]
		}
		if len(p.headings) < table.MostColumns {
			p.headings[l.Text] = k
		}
	}
	return k
}

var noHeading headingLine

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
