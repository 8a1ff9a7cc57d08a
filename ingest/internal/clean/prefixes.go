package clean

import "bytes"

// fit returns how much of text fits a pattern, or 0. In the pattern, 9 is a
// digit, a is a letter and _ is a digit or a space.
func fit(text []byte, pattern string) int {
	if len(text) < len(pattern) {
		return 0
	}
	for i := range len(pattern) {
		c := text[i]
		var ok bool
		switch pattern[i] {
		case '9':
			ok = isDigit(c)
		case 'a':
			ok = isLetter(c)
		case '_':
			ok = isDigit(c) || c == ' '
		default:
			ok = c == pattern[i]
		}
		if !ok {
			return 0
		}
	}
	return len(pattern)
}

func fitAny(text []byte, patterns ...string) int {
	for _, pattern := range patterns {
		if n := fit(text, pattern); n > 0 {
			return n
		}
	}
	return 0
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func countDigits(text []byte) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// ctime is the date of Open MPI's --timestamp-output.
const ctime = "aaa aaa _9 99:99:99 9999"

// clockLength measures a time of day, with or without a date, fraction and zone.
func clockLength(text []byte) int {
	n := fitAny(text, "99:99:99", "9999-99-99T99:99:99", "9999-99-99 99:99:99", "9999/99/99 99:99:99", ctime, "aaa _9 99:99:99")
	if n == 0 {
		return 0
	}
	if fitAny(text[n:], ".9", ",999 ", ",999]") > 0 {
		n += 1 + countDigits(text[n+1:])
	}
	return n + fitAny(text[n:], "Z", "+99:99", "-99:99", "+9999", "-9999", " UTC")
}

// cutStamp removes a time stamp with what loggers put after it. A time that a
// comma or tab follows is a cell of a table, and stays.
func cutStamp(text []byte) ([]byte, bool) {
	// Every stamp has its minutes between its first two colons, early on.
	if at := bytes.IndexByte(text[:min(len(text), len(ctime))], ':'); at < 0 || at+3 >= len(text) || text[at+3] != ':' {
		return text, false
	}
	var rest []byte
	if n := clockLength(text); n > 0 {
		rest = text[n:]
	} else if n = clockLength(text[1:]); n > 0 && text[0] == '[' && fit(text[n+1:], "]") > 0 {
		rest = text[n+2:]
	} else {
		return text, false
	}
	if len(rest) == 0 {
		return rest, true
	}
	n := fitAny(rest, " 99O ", " 99E ", " stdout F ", " stderr F ", " - INFO - ", " INFO ", " [INFO] ", " | ", ": ", " ")
	if n == 0 {
		return text, false
	}
	if fit(rest, " | ") > 0 && fit(rest, " | |") == 0 && bytes.HasSuffix(bytes.TrimRight(rest[n:], " "), []byte{'|'}) {
		n = 1 // the bar is the side of a box, as ucx_perftest draws them
	}
	return rest[n:], true
}

// cutJobColumns removes the job and step that "gh run view --log" puts before the time stamp.
func cutJobColumns(text []byte) []byte {
	rest := text
	for range 2 {
		tab := bytes.IndexByte(rest[:min(len(rest), longestLabel)], '\t')
		if tab < 0 {
			return text
		}
		rest = rest[tab+1:]
	}
	if fit(rest, "9999-99-99T99:99:99.9999999Z ") == 0 {
		return text
	}
	return rest
}

// peelFraming removes the prefixes that are never part of a benchmark's output:
// time stamps, mail quotes and the markup that opens a block of code.
func peelFraming(text []byte) []byte {
	for text = cutJobColumns(text); len(text) > 0; {
		switch text[0] {
		case '#':
			return text
		case '>':
			text = text[fitAny(text, "> ", ">"):]
		case '<', '`':
			n := literalLength(text, "<pre>", "<code>", "```", "`")
			if n == 0 {
				return text
			}
			text = text[n:]
		case ' ':
			// Mail in flowed format puts a space before a quote.
			if fit(text, " > ") == 0 {
				return text
			}
			text = text[1:]
		default:
			var stamped bool
			if text, stamped = cutStamp(text); !stamped {
				return text
			}
		}
	}
	return text
}

func literalLength(text []byte, literals ...string) int {
	for _, literal := range literals {
		if len(text) >= len(literal) && string(text[:len(literal)]) == literal {
			return len(literal)
		}
	}
	return 0
}

var closingMarkup = [][]byte{[]byte("</pre>"), []byte("</code>"), []byte("<br>"), []byte("<br/>"), []byte("<br />"), []byte("```")}

// trimMarkup removes markup that is glued to the end of a line.
func trimMarkup(text []byte) []byte {
	if n := len(text); n == 0 || text[n-1] != '>' && text[n-1] != '`' {
		return text
	}
	for _, markup := range closingMarkup {
		text = bytes.TrimSuffix(text, markup)
	}
	if n := len(text); n > 1 && text[n-1] == '`' && isDigit(text[n-2]) {
		return text[:n-1]
	}
	return text
}

// findTag finds the next of Open MPI's tags, such as "[1,0]<stdout>:", with its date.
func findTag(text []byte, from int) (start, end int) {
	for {
		i := bytes.Index(text[from:], []byte("<std"))
		if i < 0 {
			return -1, -1
		}
		start = from + i
		n := literalLength(text[start:], "<stdout>:", "<stderr>:", "<stddiag>:")
		if n == 0 {
			from = start + 1
			continue
		}
		end = start + n
		// At most a date, a rank, and a host with its process id.
		for groups := 0; groups < 3 && start > from && text[start-1] == ']'; groups++ {
			window := max(from, start-longestLabel)
			open := bytes.LastIndexByte(text[window:start], '[')
			if open < 0 {
				break
			}
			start = window + open
		}
		if date := start - len(ctime); date >= from && fit(text[date:], ctime) > 0 {
			start = date
		}
		return start, end
	}
}

// rankOfTag leaves out a tag's date and stream, which do not tell ranks apart.
func rankOfTag(tag []byte) []byte {
	tag = tag[:bytes.LastIndexByte(tag, '<')]
	if n := fitAny(tag, ctime, "["+ctime+"]"); n > 0 {
		return tag[n:]
	}
	return tag
}
