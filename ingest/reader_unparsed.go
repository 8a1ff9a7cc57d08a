package ingest

import (
	"bytes"
	"fmt"
	"strings"

	"benchline/internal/model"
)

// containers are the files that people send in place of the text inside them.
var containers = []struct{ start, what, cure string }{
	{"\x1f\x8b", "gzip data", "unpack it, or send it with Content-Encoding: gzip"},
	{"PK\x03\x04", "a zip archive or a workbook", "unpack it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "an old Office file", "save it as CSV or plain text"},
	{"\x28\xb5\x2f\xfd", "zstd data", "unpack it"},
	{"\xfd7zXZ", "xz data", "unpack it"},
	{"BZh", "bzip2 data", "unpack it"},
	{"%PDF", "a PDF", "send the benchmark's own output"},
	{"{\\rtf", "rich text", "save it as plain text"},
	{"\x89PNG", "a picture", "send the benchmark's own output"},
	{"\xff\xd8\xff", "a picture", "send the benchmark's own output"},
	{"\x7fELF", "a program", "run it, and send what it prints"},
	{"\x00asm", "a WebAssembly module", "install it with benchline plugin install"},
	{"#!", "a script", "run it, and send what it prints"},
	{"<!DOCTYPE", "a web page", "send the raw log that it shows"},
	{"<!doctype", "a web page", "send the raw log that it shows"},
	{"<html", "a web page", "send the raw log that it shows"},
	{"version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"},
}

// whyUnparsed names the likeliest reason that no parser found anything, and the cure.
func whyUnparsed(raw, text []byte, stated model.Metadata) string {
	trimmed := bytes.TrimSpace(text)
	for _, c := range containers {
		if bytes.HasPrefix(bytes.TrimLeft(raw, " \r\n"), []byte(c.start)) {
			return "this is " + c.what + ", not benchmark output; " + c.cure
		}
	}
	oneLine := !bytes.Contains(trimmed, []byte{'\n'})
	switch {
	case model.IsArchive(raw):
		return "this is a tar archive, not benchmark output; name its file to benchline upload or compare, which read it as a folder"
	case len(trimmed) == 0:
		return "the output is empty; check that the benchmark ran, and capture its standard error too (2>&1)"
	case bytes.Count(text[:min(len(text), 1<<10)], []byte("\ufffd")) > 8:
		return "this is binary data, not benchmark output; unpack it if it is an archive, or save it as UTF-8"
	case oneLine && !bytes.ContainsAny(trimmed, " \t,") && bytes.ContainsAny(trimmed, "./") && !isNumber(trimmed):
		return "this looks like the name of a file, not its content; with curl, write --data-binary @FILE"
	case oneLine && len(trimmed) > 80 && !bytes.Contains(raw, []byte{'\n'}):
		return "the text has no line ends; curl -d removes them, so use curl --data-binary"
	case stated.Parser != "":
		return fmt.Sprintf("the parser %q found no table in this text; leave the parser out to try them all", stated.Parser)
	case strings.HasPrefix(stated.Benchmark, "osu_"):
		return "no parser knows this text; if it is OSU's rows without their heading, add --parser osu"
	}
	return "no parser knows this text; keep the heading that the benchmark prints, save other figures as CSV with units in the header, or write a parser with benchline plugin new"
}

func isNumber(text []byte) bool { return len(bytes.Trim(text, "0123456789.")) == 0 }
