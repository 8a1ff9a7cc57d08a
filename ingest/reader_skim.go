package ingest

import (
	"bytes"
	"slices"

	"benchline/ingest/internal/clean"
)

// leadLines is how far above a parser's first match, or the first figures, all lines reach it.
const leadLines = 200

// skim makes a long build log cheap for the sandbox.
// Far above the parser's first match, it empties the lines that hold none of the parser's cues.
func (d *draft) skim(parser *rankedParser) []byte {
	text := d.text.Bytes
	if len(parser.Cues) == 0 || !slices.ContainsFunc(parser.Match, d.sieved.Contains) {
		return text
	}
	end := d.firstFigures()
	for _, match := range parser.Match {
		if at := d.sieved.Index(match, 0, end); at >= 0 {
			end = at
		}
	}
	for range leadLines + 1 {
		end = max(bytes.LastIndexByte(text[:end], '\n'), 0)
	}
	if end <= len(text)/4 {
		return text
	}
	var cues []int
	for _, cue := range parser.Cues {
		for at := d.sieved.Index(cue, 0, end); at >= 0; at = d.sieved.Index(cue, lineEnd(text, at+1), end) {
			cues = append(cues, at)
		}
		if len(cues) > end/16 {
			return text
		}
	}
	slices.Sort(cues)
	var skimmed []byte
	done := 0
	keep := func(from, to int) {
		skimmed = append(skimmed, bytes.Repeat([]byte{'\n'}, bytes.Count(text[done:from], []byte{'\n'}))...)
		skimmed, done = append(skimmed, text[from:to]...), to
	}
	for _, at := range cues {
		if next := lineEnd(text, at); next >= done {
			keep(max(bytes.LastIndexByte(text[:at], '\n')+1, done), sentenceEnd(text, next))
		}
	}
	keep(max(end, done), len(text))
	return skimmed
}

// sentenceEnd returns the end of the first line of words after a line's end. It shows that a command printed something.
func sentenceEnd(text []byte, end int) int {
	for end+1 < len(text) {
		first := text[end+1]
		if end = lineEnd(text, end+1); first == '[' || 'a' <= first|' ' && first|' ' <= 'z' {
			break
		}
	}
	return end
}

func lineEnd(text []byte, from int) int {
	if at := bytes.IndexByte(text[from:], '\n'); at >= 0 {
		return from + at
	}
	return len(text)
}

// firstFigures returns where the first line that looks like a measurement starts, or the text's length.
func (d *draft) firstFigures() int {
	for text := d.text.Bytes; d.preamble < len(text); {
		end := min(lineEnd(text, d.preamble)+1, len(text))
		if clean.LooksMeasured(text[d.preamble:end]) {
			break
		}
		d.preamble = end
	}
	return d.preamble
}
