// Package json reads JSON for the built-in parsers, without the weight of encoding/json.
package json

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

// Node is a JSON value. Numbers and strings are both text, like the cells of a CSV.
type Node struct {
	Key, Text string
	// Kind is '{', '[' or 0.
	Kind     byte
	Line     int32
	Children []Node
}

// Decoder reads JSON a line at a time. It forgives what editors and scripts
// leave in it: trailing commas, comments, NaN and Infinity.
type Decoder struct {
	in    *sdk.Input
	rest  string
	nodes int
	// Fault ends the sentence "the JSON ..." once it cannot be read further.
	Fault string
}

// NewDecoder starts at the current line of in.
func NewDecoder(in *sdk.Input) *Decoder { return &Decoder{in: in, rest: in.Text()} }

// Value reads the next value. After a fault, it holds what was read until then.
func (d *Decoder) Value() Node {
	d.nodes = 0
	return d.value(0)
}

// Member returns an object's member, or the zero Node.
func (n Node) Member(key string) Node {
	if i := slices.IndexFunc(n.Children, func(child Node) bool { return child.Key == key }); i >= 0 {
		return n.Children[i]
	}
	return Node{}
}

// Peek skips what is no value, and returns the next byte, or 0 at the end.
func (d *Decoder) Peek() byte {
	for d.Fault == "" {
		d.rest = strings.TrimLeft(d.rest, " \t,")
		if d.rest != "" && d.rest[0] != '#' && !strings.HasPrefix(d.rest, "//") {
			return d.rest[0]
		}
		if len(d.in.Text()) >= 1<<20 {
			d.Fault = "has a line of more than 1 MiB; write it indented, or as JSON Lines"
		} else if !d.in.Scan() {
			break
		}
		d.rest = d.in.Text()
	}
	return 0
}

func (d *Decoder) value(depth int) (n Node) {
	first := d.Peek()
	n.Line = int32(d.in.Line())
	switch d.nodes++; {
	case d.Fault != "":
	case first == 0:
		d.Fault = "stops in the middle; send the whole file"
	case depth > deepest || d.nodes > mostNodes:
		d.Fault = "is too large or too deeply nested; write it as JSON Lines or CSV"
	case first == '{' || first == '[':
		n.Kind, d.rest = first, d.rest[1:]
		d.members(&n, depth)
	case first == '"':
		n.Text = d.string()
	default:
		end := strings.IndexAny(d.rest, " \t,:[]{}\"")
		if end < 0 {
			end = len(d.rest)
		}
		if n.Text, d.rest = d.rest[:end], d.rest[end:]; end == 0 {
			d.Fault = "is not valid at " + lines.Quote(d.rest)
		}
	}
	return n
}

func (d *Decoder) members(n *Node, depth int) {
	closing := n.Kind + ('}' - '{')
	for d.Fault == "" {
		if d.Peek() == closing {
			d.rest = d.rest[1:]
			return
		}
		child := d.value(depth + 1)
		if n.Kind == '{' {
			if next := d.Peek(); next == ':' {
				d.rest = d.rest[1:]
			} else if next != 0 {
				d.Fault = "is not valid at " + lines.Quote(d.rest)
			}
			key := child.Text
			child = d.value(depth + 1)
			child.Key = key
		}
		n.Children = append(n.Children, child)
	}
}

func (d *Decoder) string() string {
	for i := 1; i < len(d.rest); i++ {
		switch d.rest[i] {
		case '\\':
			i++
		case '"':
			text := d.rest[1:i]
			d.rest = d.rest[i+1:]
			return lines.Tidy(unescape(text))
		}
	}
	if d.rest = ""; d.Peek() != 0 {
		d.Fault = "has a string that does not end on its line"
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
