// Package abi decodes the records that a plugin prints, version 1. It decodes
// them as they are written, and trusts none of them.
package abi

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxRecordBytes = 4 << 20
	maxNameBytes   = 128
	maxValueBytes  = 8 << 10
	maxEntries     = 256
	// maxFields is more than any record has. Those past it are skipped unread.
	maxFields = 8
)

// records splits a stream into records, and numbers them for errors.
type records struct {
	handle  func(fields [][]byte) error
	partial []byte
	line    int
	fields  [][]byte
}

func (r *records) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		line, after, whole := bytes.Cut(rest, []byte{'\n'})
		if rest = after; !whole || len(r.partial) > 0 {
			r.partial = append(r.partial, line...)
			line = r.partial
		}
		if len(line) > maxRecordBytes {
			return 0, fmt.Errorf("printed a line of over %d MiB, as line %d of its output; end each record with a line feed", maxRecordBytes>>20, r.line+1)
		}
		if whole {
			r.partial = r.partial[:0]
			if err := r.record(line); err != nil {
				return 0, err
			}
		}
	}
	return len(chunk), nil
}

// flush takes a last record that has no line end.
func (r *records) flush() error {
	if len(r.partial) == 0 {
		return nil
	}
	return r.record(r.partial)
}

func (r *records) record(line []byte) error {
	r.line++
	fields, start := r.fields[:0], 0
	for i, c := range line {
		if c == '\t' {
			if fields, start = append(fields, line[start:i]), i+1; len(fields) == maxFields {
				break
			}
		}
	}
	if r.fields = fields; len(fields) < maxFields {
		r.fields = append(fields, line[start:])
	}
	if err := r.handle(r.fields); err != nil {
		return fmt.Errorf("printed a bad record, %.100q, as line %d of its output: %w", line, r.line, err)
	}
	return nil
}

// need checks that a record has the fields of its form, such as "param KEY VALUE".
func need(fields [][]byte, form string) error {
	required, _, _ := strings.Cut(form, " [")
	if len(fields) <= strings.Count(required, " ") {
		return fmt.Errorf("a field is missing; write %s, with a tab between fields", form)
	}
	return nil
}

// spaced reports whether a line is one of the given kinds of record, written with spaces for tabs.
func spaced(fields [][]byte, kinds ...string) bool {
	kind, _, found := bytes.Cut(fields[0], []byte{' '})
	return found && slices.Contains(kinds, string(kind))
}

var unescaper = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\\`, `\`)

func unescape(field []byte) string {
	if bytes.IndexByte(field, '\\') < 0 {
		return string(field)
	}
	return unescaper.Replace(string(field))
}

// text decodes a field as UTF-8 that is safe to store and to show.
func text(field []byte) string {
	if !slices.ContainsFunc(field, func(c byte) bool { return c < ' ' || c > '~' || c == '\\' }) {
		return string(bytes.TrimSpace(field))
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(unescape(field)))
}

// prose is text that is only shown, and so is cut rather than refused when long.
func prose(field []byte, limit int) string {
	decoded := text(field)
	if len(decoded) <= limit {
		return decoded
	}
	end := limit - len("…")
	for !utf8.RuneStart(decoded[end]) {
		end--
	}
	return decoded[:end] + "…"
}

func name(field []byte, what string) (string, error) {
	decoded := text(field)
	switch {
	case decoded == "":
		return "", fmt.Errorf("the %s is empty; give one", what)
	case len(decoded) > maxNameBytes:
		return "", fmt.Errorf("the %s has %d bytes and the limit is %d; shorten it", what, len(decoded), maxNameBytes)
	case strings.ContainsAny(decoded, "\t\n"):
		return "", fmt.Errorf("the %s holds a tab or a line end; leave it out", what)
	}
	return decoded, nil
}
