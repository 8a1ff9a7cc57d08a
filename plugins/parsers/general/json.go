package general

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

const (
	deepest = 32
	// mostNodes keeps one value within a plugin's memory. JSON Lines has no such bound.
	mostNodes = 1 << 20
)

// node is a JSON value. Numbers and strings are both text, like the cells of a CSV.
type node struct {
	key, text string
	// kind is '{', '[' or 0.
	kind     byte
	line     int32
	children []node
}

// decoder reads JSON a line at a time. It forgives what editors and scripts
// leave in it: trailing commas, comments, NaN and Infinity.
type decoder struct {
	in    *sdk.Input
	rest  string
	nodes int
	fault string
}

// peek skips what is no value, and returns the next byte, or 0 at the end.
func (d *decoder) peek() byte {
	for d.fault == "" {
		d.rest = strings.TrimLeft(d.rest, " \t,")
		if d.rest != "" && d.rest[0] != '#' && !strings.HasPrefix(d.rest, "//") {
			return d.rest[0]
		}
		if len(d.in.Text()) >= 1<<20 {
			d.fault = "has a line of more than 1 MiB; write it indented, or as JSON Lines"
		} else if !d.in.Scan() {
			break
		}
		d.rest = d.in.Text()
	}
	return 0
}

func (d *decoder) value(depth int) (n node) {
	first := d.peek()
	n.line = int32(d.in.Line())
	switch d.nodes++; {
	case d.fault != "":
	case first == 0:
		d.fault = "stops in the middle; send the whole file"
	case depth > deepest || d.nodes > mostNodes:
		d.fault = "is too large or too deeply nested; write it as JSON Lines or CSV"
	case first == '{' || first == '[':
		n.kind, d.rest = first, d.rest[1:]
		d.members(&n, depth)
	case first == '"':
		n.text = d.string()
	default:
		end := strings.IndexAny(d.rest, " \t,:[]{}\"")
		if end < 0 {
			end = len(d.rest)
		}
		if n.text, d.rest = d.rest[:end], d.rest[end:]; end == 0 {
			d.fault = "is not valid at " + lines.Quote(d.rest)
		}
	}
	return n
}

func (d *decoder) members(n *node, depth int) {
	closing := n.kind + ('}' - '{')
	for d.fault == "" {
		if d.peek() == closing {
			d.rest = d.rest[1:]
			return
		}
		child := d.value(depth + 1)
		if n.kind == '{' {
			if next := d.peek(); next == ':' {
				d.rest = d.rest[1:]
			} else if next != 0 {
				d.fault = "is not valid at " + lines.Quote(d.rest)
			}
			key := child.text
			child = d.value(depth + 1)
			child.key = key
		}
		n.children = append(n.children, child)
	}
}

func (d *decoder) string() string {
	for i := 1; i < len(d.rest); i++ {
		switch d.rest[i] {
		case '\\':
			i++
		case '"':
			text := d.rest[1:i]
			d.rest = d.rest[i+1:]
			return tidy(unescape(text))
		}
	}
	if d.rest = ""; d.peek() != 0 {
		d.fault = "has a string that does not end on its line"
	}
	return ""
}

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var units []uint16
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		r := runes[0]
		if r == '\\' && len(runes) > 1 {
			runes = runes[1:]
			if r = runes[0]; r == 'u' && len(runes) > 4 {
				code, _ := strconv.ParseUint(string(runes[1:5]), 16, 16)
				units, runes = append(units, uint16(max(code, ' '))), runes[4:]
				continue
			} else if slices.Contains([]rune("bfnrt"), r) {
				r = ' '
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units))
}
