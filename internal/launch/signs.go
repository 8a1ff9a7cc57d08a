package launch

import (
	"bytes"
	"slices"
	"strings"
)

// This is a prefilter. Most lines of a log are rows of figures or a build's output,
// and one pass over them spares them the regular expressions and the splitting.

// A line can hold a command only if it holds one of signs, or an assignment.
var signs = []string{
	"run", "exec", "flux", "osu_", "ib_", "ibv_", "fi_", "_perf", "IMB-", "mpi4py",
	"unset", "export", "setenv", "salloc", "$ ", "+ ", "]# ", "#SBATCH", "#PBS", "#BSUB",
}

// setupNames are the signs that are whole commands.
var setupNames = []string{"unset", "export", "setenv", "unsetenv", "salloc"}

// signEnding holds, by its last two bytes, one more than the index of a sign.
var signEnding [1 << 16]uint8

func init() {
	for i, sign := range signs {
		last := int(sign[len(sign)-2])<<8 | int(sign[len(sign)-1])
		signEnding[last] = uint8(i + 1)
	}
}

// mayBeCommand is false only for a line that has no sign, or in which readLine would find nothing.
func mayBeCommand(line []byte) bool {
	signed := false
	for end := nextSign(line, 0); end >= 0; end = nextSign(line, end) {
		if signed = true; line[end-1] == ' ' {
			continue
		}
		start, at := end-1, end
		for start > 0 && !isDelimiter[line[start-1]] {
			start--
		}
		for end < len(line) && !isDelimiter[line[end]] && line[end] != '/' {
			end++
		}
		isFolder := end+1 < len(line) && line[end] == '/' && !isDelimiter[line[end+1]]
		if isFolder {
			continue
		}
		name := line[start+bytes.LastIndexAny(line[start:at], "/=")+1 : end]
		if slices.Contains(setupNames, string(name)) || mayBeProgram(name) && StartsBenchmark(string(name)) {
			return true
		}
	}
	for rest := line; ; {
		at := bytes.IndexByte(rest, '=')
		if at < 0 {
			return signed && mayHavePrompt(line)
		}
		start := at
		for start > 0 && (rest[start-1] == '_' || isAlphanumeric(rune(rest[start-1]))) {
			start--
		}
		if start < at && (start == 0 || rest[start-1] != '-') {
			return mayAssign(line) || mayHavePrompt(line)
		}
		signed, rest = true, rest[at+1:]
	}
}

// mayAssign is false if the line is one plain command, whose assignments are only its arguments.
func mayAssign(line []byte) bool {
	first, _, _ := bytes.Cut(line, []byte{' '})
	return bytes.IndexByte(first, '=') >= 0 || slices.Contains(keywords, string(first)) ||
		slices.ContainsFunc(line, func(c byte) bool { return c != ' ' && isDelimiter[c] || c > '~' })
}

// nextSign returns where the first sign that ends after from ends, or -1.
func nextSign(line []byte, from int) int {
	for i := max(from, 1); i < len(line); i++ {
		if n := signEnding[uint16(line[i-1])<<8|uint16(line[i])]; n != 0 {
			if sign := signs[n-1]; i+1 >= len(sign) && string(line[i+1-len(sign):i+1]) == sign {
				return i + 1
			}
		}
	}
	return -1
}

var isDelimiter = func() (table [256]bool) {
	for _, c := range []byte(" \t;|&()`<>'\"\\#*%") {
		table[c] = true
	}
	return table
}()

// mayBeProgram is false for the names of most files, which have an ending that no benchmark has.
func mayBeProgram(name []byte) bool {
	stem, ending, found := bytes.Cut(name, []byte{'.'})
	return !found || string(ending) == "bench" || dialects[string(stem)] != nil || bytes.HasSuffix(stem, []byte("-mpirun"))
}

// mayHavePrompt reports whether a line may hold a variable, or start with a trace, a prompt, an announcement or a directive.
func mayHavePrompt(line []byte) bool {
	first, rest, _ := bytes.Cut(line, []byte{' '})
	if bytes.IndexByte(line, '$') >= 0 || bytes.HasPrefix(rest, []byte("# ")) || bytes.IndexByte(first, '@') >= 0 || line[0] == '(' || strings.IndexByte("+>%#❯", first[len(first)-1]) >= 0 {
		return true
	}
	return mayBeAnnounced(line)
}

// promptOf is the prompt's pattern, which is slow, tried only on what could be one.
func promptOf(line string) []string {
	if line[0] == '(' || line[0] == '[' {
		return prompt.FindStringSubmatch(line)
	}
	mark := strings.IndexAny(line, "$#>%")
	if strings.Contains(line, "❯") {
		mark = len(line)
	} else if mark < 0 || !strings.HasPrefix(line[mark+1:], " ") && !strings.Contains(line[:mark], "@") {
		return nil
	}
	return prompt.FindStringSubmatch(line[:min(mark+2, len(line))])
}

// mayBeAnnounced reports whether a line starts as an announcement or a directive does.
func mayBeAnnounced[Text string | []byte](line Text) bool {
	for len(line) > 3 && strings.IndexByte("#=*>- [", line[0]) >= 0 {
		line = line[1:]
	}
	return len(line) > 3 && slices.Contains([]string{"run", "exe", "lau", "com", "cmd", "gro", "sba", "pbs", "bsu"}, string([]byte{line[0] | ' ', line[1] | ' ', line[2] | ' '}))
}
