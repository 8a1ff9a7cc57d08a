package general

import (
	"math"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// ends are the names, but for "host" or "node" in them, of two columns that hold a pair of hosts.
var ends = [][2]string{
	{"src", "dst"}, {"src", "dest"}, {"source", "destination"}, {"source", "dest"}, {"source", "target"}, {"from", "to"},
	{"client", "server"}, {"sender", "receiver"}, {"local", "remote"}, {"local", "peer"}, {"", "peer"},
	{"a", "b"}, {"1", "2"}, {"0", "1"}, {"i", "j"}, {"x", "y"}, {"first", "second"},
}

// endOf takes the word for a host out of a column's name. Letters and digits alone name no end.
func endOf(name string) string {
	end := strings.ReplaceAll(name, "_", "")
	for _, word := range []string{"hostname", "host", "node"} {
		if strings.Contains(end, word) {
			return strings.Replace(end, word, "", 1)
		}
	}
	if len(end) < 2 || end == "first" || end == "second" {
		return "-"
	}
	return end
}

// findHosts finds the columns that name hosts, so that a sweep over pairs is one series.
func (s *sheet) findHosts() {
	index := func(end string) int {
		return slices.IndexFunc(s.columns, func(c column) bool { return (c.role == setting || c.role == hostNames) && endOf(c.name) == end })
	}
	for i := range s.columns {
		c := &s.columns[i]
		switch counts := s.all(i, lines.IsWhole); {
		case c.name == "hosts" && counts:
			c.role = setting
		case c.role == setting && !counts && (c.name == "node" || c.name == "nodes" || c.name == "pair") && !s.some(i, lacksLetters):
			c.role = hostNames
		}
	}
	for _, pair := range ends {
		if a, b := index(pair[0]), index(pair[1]); a >= 0 && b >= 0 && !s.some(a, isMemory) && !s.some(b, isMemory) {
			s.columns[a].role, s.columns[b].role = hostNames, hostNames
			return
		}
	}
}

func lacksLetters(cell string) bool { return strings.ToLower(cell) == strings.ToUpper(cell) }

// isMemory reports whether a source or destination is a kind of buffer, and so a setting.
func isMemory(cell string) bool {
	return slices.Contains([]string{"h", "d", "host", "device", "cpu", "gpu", "cuda", "rocm", "managed", "pinned"}, strings.ToLower(cell))
}

func (s *sheet) some(column int, is func(string) bool) bool {
	return slices.ContainsFunc(s.sample, func(row record) bool { return !isMissing(row.cells[column]) && is(row.cells[column]) })
}

func (s *sheet) all(column int, is func(string) bool) bool {
	return !s.some(column, func(cell string) bool { return !is(cell) })
}

func (s *sheet) hosts(row record) (hosts []string) {
	for i := range s.columns {
		if s.columns[i].role != hostNames || isMissing(row.cells[i]) {
			continue
		}
		for host := range strings.FieldsFuncSeq(row.cells[i], func(r rune) bool { return strings.ContainsRune(" ,;+<>", r) }) {
			if host != "-" && table.IsHost(host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// findSizes looks for the sizes under another heading. If they were passed
// over, the rows of a curve would count as launches, whose spread hides any change.
func (s *sheet) findSizes() {
	if s.index(sizes) >= 0 {
		return
	}
	for i := range s.columns {
		c := &s.columns[i]
		if c.unit.name != "" || c.role != setting && c.role != ignored && c.role != measure || !s.some(i, isSizeCell) || !s.all(i, isSizeCell) {
			continue
		}
		_, unitText := splitHeader(c.title)
		switch title := lines.Quote(c.title); {
		case namesSize(c.name) || unitText != "" && bytesIn(unitText) > 0:
			c.role, c.scale = sizes, max(bytesIn(unitText), bytesIn(c.name[strings.LastIndex(c.name, "_")+1:]), 1)
			return
		case !s.isSweep(i) || c.role == ignored && c.name != "" && c.name != "count":
		case c.role == measure || c.name == "":
			s.results.report.WarnOnce(s.line, "the column "+title+" is taken for the message size in bytes; head it size")
			c.role, c.scale = sizes, 1
			return
		case c.role == ignored || i == 0 && !hasWord(c.name, "ranks", "nodes", "threads", "gpus", "window"):
			s.results.report.WarnOnce(s.line, "the column "+title+" keeps its rows in separate series; if it is the message size in bytes, head it size")
			c.role = setting
		}
	}
}

func isSizeCell(cell string) bool {
	size, ok := readSize(cell, 1, 0)
	return ok && size == math.Trunc(size) && !strings.Contains(cell, ".")
}

// namesSize reports whether a heading speaks of a size that may be a message's.
func namesSize(name string) bool {
	return hasWord(name, "size", "sizes", "bytes", "byte", "length", "len", "msglen", "msgsize", "msgsz") &&
		!hasWord(name, "window", "comm", "communicator", "world", "group", "team", "batch", "job", "cluster", "queue", "page", "sample", "problem", "grid", "segment", "chunk", "total")
}

// isSweep reports whether a column holds three or more values that grow by factors, as the sizes of a test do.
func (s *sheet) isSweep(column int) bool {
	var values []float64
	for _, row := range s.sample {
		if size, ok := readSize(row.cells[column], 1, 0); ok {
			values = append(values, size)
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	for i := 1; i < len(values); i++ {
		if values[i] < 1.25*values[i-1] {
			return false
		}
	}
	return len(values) >= 3 && values[len(values)-1] >= max(64, 4*values[0])
}
