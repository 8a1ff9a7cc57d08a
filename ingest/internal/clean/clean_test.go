package clean

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const table = "# OSU MPI Latency Test v7.4\n# Size   Latency (µs)\n1   0.25\n\n    2   0.26\n"

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

var prefixes = []string{
	"[1,0]<stdout>:", "[1,0]<stdout>: ", "[prterun-node1-77@1,0]<stdout>: ", "[1,0][node1:77]<stdout>: ",
	"Mon Jun  1 08:00:01 2026[1,0]<stdout>:", "[Mon Jun  1 08:00:01 2026][1,0]<stdout>: ",
	" 0: ", "128: ", "[0] ", "[rank 3] ", "[rank3]: ", "node1: ", "x1c0s1 0: ", "bench-1  | ", "[pod/launcher/mpi] ", "(head, rank=0, pid=77) ",
	"2026-06-01T08:00:01.1234567Z ", "[2026-06-01T08:00:01.123Z] ", "08:00:01 ", "[08:00:01] ", "2026-06-01 08:00:01,123 - INFO - ",
	"2026-06-01T08:00:01.123456Z 01O ", "2026-06-01T08:00:01.123456789+02:00 stdout F ", "bench\tRun tests\t2026-06-01T08:00:01.1234567Z ",
	"> ", "> > ", ">> ", "&gt; ", "> 08:00:01  3: ", "08:00:01 [1,0]<stdout>:", "\x1b[0;32m", "\x1b[8mha:AAAA\x1b[0m", "\x1b]0;title\a",
}

func TestPrefixesAreRemoved(t *testing.T) {
	for _, prefix := range prefixes {
		if got := Clean([]byte(prefixed(prefix, table))); string(got.Bytes) != table || got.OriginalLine(5) != 5 {
			t.Errorf("%q: got %q, with line 5 from %d", prefix, got.Bytes, got.OriginalLine(5))
		}
	}
}

func TestBoxesAndShortTablesSurviveTheirPrefixes(t *testing.T) {
	for _, text := range []string{
		"+------+------+\n| Test | rate |\n|      |  avg |\n",
		"iterations,avg_mr,overall_mr\n1000,5,5\n",
		"# OSU MPI Init Test v7.4\nnprocs: 2, min: 9 ms, max: 9 ms, avg: 9 ms\n",
	} {
		for _, prefix := range append([]string{"08:00:01 | "}, prefixes...) {
			if got := Clean([]byte(prefixed(prefix, text))); string(got.Bytes) != text {
				t.Errorf("%q: got %q, want %q", prefix, got.Bytes, text)
			}
		}
	}
}

func TestEncodingsAndLineEndsGiveTheSameText(t *testing.T) {
	crlf := strings.ReplaceAll(table, "\n", "\r\n")
	encode := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(crlf)
		return text
	}
	for name, raw := range map[string]string{
		"CRLF": crlf, "CR": strings.ReplaceAll(table, "\n", "\r"), "through two terminals": strings.ReplaceAll(table, "\n", "\r\r\n"),
		"BOM": "\ufeff" + table, "Latin-1": strings.ReplaceAll(table, "µ", "\xb5"), "no-break spaces": strings.ReplaceAll(table, " ", "\u00a0"),
		"UTF-16": encode(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": encode(unicode.BigEndian, unicode.UseBOM),
		"HTML":           "<pre>" + strings.TrimSuffix(table, "\n") + "</pre>\n",
		"a mail archive": prefixed(`<span class="quotelev1">&gt; `, strings.ReplaceAll(table, " ", "&nbsp;")), "escaped Markdown": strings.ReplaceAll(table, "#", `\#`),
	} {
		if got := Clean([]byte(raw)); string(got.Bytes) != table || got.OriginalLine(3) != 3 {
			t.Errorf("%s: got %q, with line 3 from %d", name, got.Bytes, got.OriginalLine(3))
		}
	}
}

func TestBareRowsHoldNothingToClean(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		row := make([]byte, random.IntN(30))
		for i := range row {
			row[i] = "0123456789   ..:"[random.IntN(16)]
		}
		var s survey
		if s.add(line{text: row}); isBare(row) && (!reflect.DeepEqual(s, survey{}) || !isPlain(row) || isMarkedUp(row)) {
			t.Fatalf("%q is passed over", row)
		}
	}
}

func TestCleanTextIsNotChanged(t *testing.T) {
	for _, text := range []string{
		table, "no last line end 0.2", "8: 0.42 us\n16: 0.45 us\n8: 0.43 us\n", "result: 8 0.42\nresult: 16 0.45\nresult: 32 0.5\n",
		strings.Repeat("0: node1\n1: node2\n  0: 1 bytes in 0.42 usec\n  1: 2 bytes in 0.43 usec\n", 2),
		"2026-06-01 08:00:01,8,0.42\n", "2026-06-01T08:00:01Z\t8\t0.42\n", "[node1:77] *** a\n[node1:77] *** b\n[node1:77] *** c\n",
	} {
		raw := []byte(text)
		if got := Clean(raw).Bytes; string(got) != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestLinesAreRegroupedAndMappedBack(t *testing.T) {
	for _, c := range []struct {
		name, raw, want string
		lines           []int
	}{
		{"ranks that print at once", "0: # A\n4: # B\n0: 1 0.1\n4: 1 9.1\n5: crash\n0: 2 0.2\n", "# A\n1 0.1\n2 0.2\n# B\n1 9.1\ncrash\n", []int{1, 3, 6, 2, 4, 5}},
		{"a command stays before its table", "1: # A\n0: # B\nsrun -n2 c\n0: # C\n1: # D\n", "# A\n# B\nsrun -n2 c\n# C\n# D\n", []int{1, 2, 3, 4, 5}},
		{"a line cut short stays last and unended", "0: # A\n1: # B\n1: 1 9.1\n0: 1 0.", "# B\n1 9.1\n# A\n1 0.", []int{2, 3, 1, 4}},
		{"a tag in mid-line", "[1,0]<stdout>:1 0.1[1,0]<stdout>:2 0.2\nend\n", "1 0.1\n2 0.2\nend\n", []int{1, 1, 2}},
		{"a progress bar", "10%\r20%\rdone\n1 0.1\n", "10%\n20%\ndone\n1 0.1\n", []int{1, 1, 1, 2}},
		{"a hole joins no numbers", "\x00\x001 0.\x00\x0025\n", "1 0.\ufffd25\n", []int{1}},
	} {
		got := Clean([]byte(c.raw))
		if string(got.Bytes) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.Bytes, c.want)
		}
		for i, want := range c.lines {
			if line := got.OriginalLine(i + 1); line != want {
				t.Errorf("%s: line %d is from %d, want %d", c.name, i+1, line, want)
			}
		}
	}
}

func FuzzClean(f *testing.F) {
	for _, prefix := range prefixes {
		f.Add([]byte(prefixed(prefix, table) + "1: # B\r\n1: 8 0.5"))
	}
	f.Add([]byte("\xff\xfe#\x00\n\x00"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		before := bytes.Clone(raw)
		text := Clean(raw)
		if !bytes.Equal(raw, before) {
			t.Fatal("the original was changed")
		}
		if !utf8.Valid(text.Bytes) || bytes.ContainsAny(text.Bytes, "\r\x00\x1b") {
			t.Fatalf("%q is not clean", text.Bytes)
		}
		last := 1 + bytes.Count(raw, []byte{'\n'}) + bytes.Count(raw, []byte{'\r'})
		for line := range bytes.Count(text.Bytes, []byte{'\n'}) {
			if original := text.OriginalLine(line + 1); original < 1 || original > last {
				t.Fatalf("line %d is from line %d of %d", line+1, original, last)
			}
		}
	})
}
