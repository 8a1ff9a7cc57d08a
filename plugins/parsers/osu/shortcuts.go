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

// known is what a title or a column line says.
type known struct {
	title  title
	layout layout
}

// recall reads a title or a column line once, as a log repeats a few of them many times.
func (p *parser) recall(l *lines.Line) *known {
	if first := l.Fields[0]; first != "OSU" && !startsColumns(first) {
		return &unknown
	}
	k := p.known[l.Text]
	if k == nil {
		k = &known{}
		if title, ok := readTitle(l.Fields); ok {
			k.title = title
		} else if layout, ok := readLayout(l.Fields); ok {
			k.layout = layout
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
