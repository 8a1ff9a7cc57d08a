package clean

import (
	"bytes"
	"slices"
)

const (
	mostPanels = 8
	// mostLinesAbove is how far above the first doubled heading a caption or a command may stand.
	mostLinesAbove = 4
	longestPanel   = 512
)

// headings start lines that no tool prints twice on one line.
var headings = [][]byte{[]byte("# OSU "), []byte("# Size"), []byte("#bytes"), []byte("# Benchmarking"), []byte("# MPI PingPong"), []byte("# nThread"), []byte("OSU MPI")}

// panels are tables that stand side by side, while they are being taken apart.
type panels struct {
	// starts holds the offset of each in the line of their headings.
	starts  []int
	streams []stream
	// cells counts the fields of a panel's last row, and is 0 before the first.
	cells int
}

// unstack puts tables that stand side by side, as paste and diff -y set them, one after another.
func (t Text) unstack() Text {
	if !hasPanels(t.Bytes) {
		return t
	}
	lines := slices.Collect(bytes.Lines(t.Bytes))
	var done stream
	keep := func(from, to int) {
		for i := from; i < to; i++ {
			text, ended := bytes.CutSuffix(lines[i], []byte{'\n'})
			done.add(text, t.OriginalLine(i+1), ended)
		}
	}
	kept := 0
	for i := 0; i < len(lines); i++ {
		starts := panelStarts(lines[i])
		if starts == nil {
			continue
		}
		p := panels{starts: starts, streams: make([]stream, len(starts))}
		first := i
		for first > max(kept, i-mostLinesAbove) && p.cutText(lines[first-1]) != nil {
			first--
		}
		keep(kept, first)
		for _, shared := range sharedTitle(lines[kept:first]) {
			for j := 1; j < len(p.streams); j++ {
				p.streams[j].add(bytes.TrimSpace(shared), t.OriginalLine(first+1), true)
			}
		}
		for kept = first; kept < len(lines) && p.add(lines[kept], t.OriginalLine(kept+1)); {
			kept++
		}
		for j := range p.streams {
			done.append(&p.streams[j])
		}
		i = max(i, kept-1)
	}
	keep(kept, len(lines))
	return Text{done.text, done.jumps}
}

// sharedTitle returns the title that stands once above all panels, with the comments under it.
func sharedTitle(above [][]byte) [][]byte {
	for i := len(above) - 1; i >= max(len(above)-mostLinesAbove, 0) && above[i][0] == '#'; i-- {
		if bytes.HasPrefix(above[i], []byte("# OSU ")) || bytes.HasPrefix(above[i], []byte("# Benchmarking")) {
			return above[i:]
		}
	}
	return nil
}

func hasPanels(text []byte) bool {
	for _, start := range []byte("#O") {
		for rest := text; ; {
			at := bytes.IndexByte(rest, start)
			if at < 0 {
				break
			}
			var line []byte
			if line, rest, _ = bytes.Cut(rest[at:], []byte{'\n'}); bytes.IndexByte(line[1:], start) >= 0 && panelStarts(line) != nil {
				return true
			}
		}
	}
	return false
}

// panelStarts returns where each copy of a heading starts, if the line holds several.
func panelStarts(line []byte) []int {
	body := bytes.TrimLeft(line, " \t")
	i := slices.IndexFunc(headings, func(heading []byte) bool { return bytes.HasPrefix(body, heading) })
	if i < 0 || len(line) > mostPanels*longestPanel {
		return nil
	}
	starts := []int{0}
	for from := len(line) - len(body) + 1; ; from++ {
		at := bytes.Index(line[from:], headings[i])
		if at < 0 {
			break
		}
		from += at
		starts = append(starts, from)
	}
	if len(starts) < 2 || len(starts) > mostPanels {
		return nil
	}
	return starts
}

// add gives each panel its part of a line, and reports whether the line is still theirs.
func (p *panels) add(line []byte, original int) bool {
	line = bytes.TrimRight(line, " \t\n")
	var parts [][]byte
	switch body := bytes.TrimLeft(line, " \t|<>"); {
	case len(line) > mostPanels*longestPanel:
	case len(body) == 0:
		return p.cells == 0
	case isDigit(body[0]):
		parts = p.cutRow(line)
	default:
		if parts = p.cutText(line); parts == nil && p.cells == 0 {
			parts = p.cutAlone(line)
		}
	}
	for i, part := range parts {
		// diff -y marks the lines that differ between the panels.
		if part = bytes.TrimRight(bytes.TrimLeft(part, "\t|>"), " \t|<>"); len(part) > 0 {
			p.streams[i].add(part, original, true)
		}
	}
	return parts != nil
}

// cutText parts a line where its first word comes again, or else at the gaps above the headings.
func (p *panels) cutText(line []byte) [][]byte {
	fields := fieldStarts(line)
	if len(fields) < len(p.starts) {
		return nil
	}
	word := func(at int) []byte { return bytes.Fields(line[at:min(at+longestPanel, len(line))])[0] }
	first := word(fields[0])
	starts := slices.DeleteFunc(slices.Clone(fields), func(at int) bool { return !bytes.HasPrefix(line[at:], first) || len(word(at)) != len(first) })
	if len(starts) != len(p.starts) {
		starts = slices.DeleteFunc(slices.Clone(fields), func(at int) bool {
			return at > fields[0] && line[at-1] != '\t' && (at < 3 || string(line[at-3:at]) != "   ")
		})
	}
	if len(starts) != len(p.starts) {
		return nil
	}
	return cutAt(line, starts)
}

// cutRow parts a row into equal numbers of fields. One panel may have rows that the others lack.
func (p *panels) cutRow(line []byte) [][]byte {
	fields := fieldStarts(line)
	if len(fields) == p.cells {
		return p.cutAlone(line)
	}
	cells := len(fields) / len(p.starts)
	if cells < 2 || len(fields)%len(p.starts) != 0 || p.cells != 0 && cells != p.cells {
		return p.cutAlone(line)
	}
	p.cells = cells
	var starts []int
	for i := range p.starts {
		starts = append(starts, fields[i*cells])
	}
	return cutAt(line, starts)
}

// cutAlone gives a whole line to the panel that it starts under.
func (p *panels) cutAlone(line []byte) [][]byte {
	indent := len(line) - len(bytes.TrimLeft(line, " \t|>"))
	at := 0
	for at+1 < len(p.starts) && (indent >= p.starts[at+1]-2 || at < bytes.Count(line[:indent], []byte{'\t'})) {
		at++
	}
	parts := make([][]byte, len(p.starts))
	parts[at] = line[indent:]
	return parts
}

// fieldStarts leaves out the marks that stand between panels.
func fieldStarts(line []byte) (starts []int) {
	isSpace := func(i int) bool { return i < 0 || i >= len(line) || line[i] <= ' ' }
	for i, c := range line {
		if c > ' ' && isSpace(i-1) && (c != '|' && c != '<' && c != '>' || !isSpace(i+1)) {
			starts = append(starts, i)
		}
	}
	return starts
}

func cutAt(line []byte, starts []int) (parts [][]byte) {
	line = bytes.TrimRight(line, "\n")
	for i, start := range starts {
		end := len(line)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		parts = append(parts, line[start:end])
	}
	return parts
}
