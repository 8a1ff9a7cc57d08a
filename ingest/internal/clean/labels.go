package clean

import (
	"bytes"
	"hash/maphash"
)

const (
	longestLabel = 160
	// mostSources bounds the memory of a survey. Only sources that matter are kept past it.
	mostSources = 1 << 16
)

// style is a way to say which process printed a line.
type style int

const (
	unlabelled style = iota
	tagged           // [1,0]<stdout>:   Open MPI
	numbered         // 0:  [0]  [rank 0]   Slurm, Flux, Hydra, scripts
	named            // node1:  node1 0:  [pod/a]  web-1 |  (head, pid=7)   pdsh, PALS, kubectl, Compose, Ray
)

// cutLabel splits off what looks like a label. Only a tag is one beyond doubt.
func cutLabel(text []byte) (kind style, label, rest []byte) {
	if start, end := findTag(text, 0); start >= 0 {
		return tagged, rankOfTag(text[start:end]), text[end:]
	}
	body := bytes.TrimLeft(text, " ")
	if len(body) == 0 || body[0] == '#' {
		return unlabelled, nil, text
	}
	head := body[:min(len(body), longestLabel)]
	var end int
	switch body[0] {
	case '[':
		if end = bytes.IndexByte(head, ']') + 1; end == 0 {
			return unlabelled, nil, text
		}
		label = body[1 : end-1]
		end += fit(body[end:], ":")
	case '(':
		if end = bytes.IndexByte(head, ')') + 1; !bytes.Contains(head[:end], []byte("pid=")) {
			return unlabelled, nil, text
		}
		label = body[1 : end-1]
	default:
		for end < len(head) && isNamePart(head[end]) {
			end++
		}
		if digits := countDigits(head[min(end+1, len(head)):]); digits > 0 && head[end] == ' ' && isLetter(head[0]) {
			end += 1 + digits
		}
		label = body[:end]
		if padding := len(head[end:]) - len(bytes.TrimLeft(head[end:], " ")); padding > 0 && isLetter(head[0]) && fit(head[end+padding:], "|") > 0 {
			end += padding
		} else if fit(body[end:], ":") == 0 {
			return unlabelled, nil, text
		}
		end++
	}
	if len(label) == 0 || end < len(body) && body[end] != ' ' {
		return unlabelled, nil, text
	}
	rest = body[min(end+1, len(body)):]
	if rank := bytes.TrimLeft(bytes.TrimPrefix(label, []byte("rank")), " "); len(rank) > 0 && countDigits(rank) == len(rank) {
		return numbered, label, rest
	}
	return named, label, rest
}

func isNamePart(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '-' || c == '_' || c == '.' || c == '@' || c == '/'
}

// source is what is known of the lines under one label.
type source struct {
	style        style
	lines        int
	shape        uint64
	headed       bool
	printsTables bool
}

// survey is a first reading of a log, which tells labels from text that only
// looks like them: "8: 0.42" may well be a size and its latency.
type survey struct {
	altered bool
	// numbered is set once one number has led different kinds of line, running
	// or with a heading among them. Row numbers that count up never do.
	numbered bool
	previous *source
	// tightTags is set if tags lack the space that Open MPI 5 puts after them.
	tightTags bool
	sources   map[string]*source
	// printers counts the labels that print tables.
	printers int
}

func surveyOf(text []byte) *survey {
	s := &survey{}
	eachLine(text, s.add)
	for label, source := range s.sources {
		if source.style == named && source.lines < 2 || source.style == numbered && !s.numbered {
			delete(s.sources, label)
		} else if source.printsTables {
			s.printers++
		}
	}
	return s
}

func (s *survey) needsRewrite() bool { return s.altered || s.numbered || s.printers > 0 }

func (s *survey) add(l line) {
	if l.bare {
		return
	}
	text := trimMarkup(peelFraming(l.text))
	kind, label, rest := cutLabel(text)
	s.altered = s.altered || l.altered || len(text) != len(l.text) || kind == tagged
	if kind == unlabelled {
		return
	}
	if kind == tagged && len(rest) > 0 && rest[0] != ' ' {
		s.tightTags = true
	}
	rest = bytes.TrimSpace(peelFraming(rest))
	tabular := isHeading(rest) || kind != named && isRow(rest)
	from := s.sources[string(label)]
	if from == nil {
		if !tabular && (kind == named || len(s.sources) >= mostSources/2) || len(s.sources) >= mostSources {
			return
		}
		if s.sources == nil {
			s.sources = map[string]*source{}
		}
		from = &source{style: kind}
		s.sources[string(label)] = from
	}
	from.printsTables = from.printsTables || tabular
	if kind == numbered && !s.numbered {
		shape := shapeOf(rest)
		from.headed = from.headed || isHeading(rest)
		s.numbered = from.lines > 0 && shape != from.shape && (from.headed || from == s.previous)
		from.shape, s.previous = shape, from
	}
	from.lines++
}

// strip returns a line's label, if it has one, and what the process printed.
func (s *survey) strip(text []byte) (label, printed []byte) {
	text = trimMarkup(peelFraming(text))
	kind, label, rest := cutLabel(text)
	switch {
	case kind == tagged && !s.tightTags:
		rest = bytes.TrimPrefix(rest, []byte{' '})
	case kind == unlabelled, kind == numbered && !s.numbered, kind == named && s.sources[string(label)] == nil:
		return nil, text
	}
	return label, peelFraming(rest)
}

// isHeading reports whether a line is of the kind that stands above a table.
func isHeading(text []byte) bool {
	return literalLength(text, "# ", "#-", "#bytes", "+----", "local address:", "bytes   #sent", "Collective:") > 0 ||
		bytes.HasSuffix(text, []byte(",overall_mr"))
}

// isRow reports whether a line starts with a number and holds a fraction.
func isRow(text []byte) bool {
	digits := countDigits(text)
	if digits == 0 || digits == len(text) || fitAny(text[digits:], " ", "\t", ".9") == 0 {
		return false
	}
	dot := bytes.IndexByte(text, '.')
	return dot > 0 && fit(text[dot-1:], "9.9") > 0
}

var shapeSeed = maphash.MakeSeed()

// shapeOf is equal for lines that differ only in their numbers.
func shapeOf(text []byte) uint64 {
	var hash maphash.Hash
	hash.SetSeed(shapeSeed)
	for _, c := range text {
		if c == '#' || isLetter(c) && c != 'e' {
			hash.WriteByte(c)
		}
	}
	return hash.Sum64()
}
