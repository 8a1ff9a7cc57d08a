package paste

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"benchline/internal/launch"
	"benchline/internal/model"
)

const (
	// mostLeadLines is how far above a table its versions may stand.
	mostLeadLines = 1000
	longestLine   = 4 << 10
)

// launched is what one launch gave of one benchmark: tables, a failure or both.
type launched struct {
	line           int
	benchmark      string
	params, labels map[string]string
	tables         []model.Table
	failures       []model.Failure
	// lead is the text between the rows before and this heading.
	lead []string
	// caption and command are the last ones above it. isEchoed is set if the command is in its own lead.
	caption  string
	command  []string
	isEchoed bool
}

// launchesOf lists a run's launches in the order of the text. A server's table and its client's are one.
func launchesOf(run *model.Run, lines []string) (launches []*launched) {
	views := map[string]*launched{}
	for _, table := range run.Tables {
		key := table.Launch + "\x00" + table.Benchmark + "\x00" + model.DescribeSettings(table.Params)
		l := views[key]
		if l == nil || table.Launch == "" || len(l.tables) == 2 {
			l = &launched{line: table.Line, benchmark: table.Benchmark, params: table.Params, labels: table.Labels}
			views[key], launches = l, append(launches, l)
		}
		l.tables = append(l.tables, table)
	}
	byLine := map[int]*launched{}
	for _, l := range launches {
		for _, table := range l.tables {
			byLine[table.Line] = l
		}
	}
	for _, failure := range run.Failures {
		l := byLine[failure.Line]
		if l == nil && failure.Line > 0 {
			l = &launched{line: failure.Line, benchmark: failure.Benchmark, params: failure.Params, labels: failure.Labels}
			launches = append(launches, l)
		}
		if l != nil {
			l.failures = append(l.failures, failure)
		}
	}
	slices.SortStableFunc(launches, func(a, b *launched) int { return cmp.Compare(a.line, b.line) })
	readLeads(launches, lines)
	return launches
}

func readLeads(launches []*launched, lines []string) {
	before, commands := &launched{}, launch.Scan("", []byte(strings.Join(lines, "\n"))).Commands()
	for _, l := range launches {
		end := min(max(l.line-1, 0), len(lines))
		start := end
		for start > max(before.line, end-mostLeadLines) && !isRow(lines[start-1]) {
			start--
		}
		l.lead, l.caption, l.command = lines[start:end], before.caption, before.command
		echoes := map[int]bool{}
		for ; len(commands) > 0 && commands[0].Line < l.line; commands = commands[1:] {
			l.command, l.isEchoed, echoes[commands[0].Line] = commands[0].Words, true, true
		}
		caption, best := "", noCaption
		for i, line := range l.lead {
			line = strings.Trim(line[:min(len(line), longestLine)], "> \t\r")
			if weight := weightOf(line); !echoes[start+i+1] && weight >= max(best, printedVersion) {
				caption, best = strings.Trim(line, "#*=-_`: "), weight
			}
		}
		l.caption, before = cmp.Or(caption, l.caption), l
	}
}

func isRow(line string) bool {
	fields := strings.FieldsFunc(line[:min(len(line), longestLine)], func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == '|' })
	numbers := 0
	for _, field := range fields {
		if _, err := strconv.ParseFloat(field, 64); err == nil {
			numbers++
		}
	}
	return numbers >= 2 && 2*numbers >= len(fields)
}

var release = regexp.MustCompile(`\d+(\.[\dx]+)+`)

// How well a line above a table names its variant.
const (
	noCaption = iota
	printedVersion
	someonesWords
	namesASide
)

func weightOf(line string) int {
	words, text := len(strings.Fields(line)), strings.Trim(line, "#*=-_`: ")
	isComment := strings.HasPrefix(line, "# ")
	switch {
	case text == "" || strings.ContainsAny(line[:1], "$+[|") || strings.Contains(line, "OSU") || strings.Contains(line, "Benchmark") || strings.Contains(line, " : "):
		return noCaption
	case words > 16 || isComment && words > 5:
		return noCaption
	case roleOf(line) != unknown:
		return namesASide
	case (isComment || strings.Contains(text, ":")) && strings.Contains(line, "ersion") && release.MatchString(line):
		return printedVersion
	case strings.Contains(text, ":"):
		return noCaption
	case !isComment && strings.HasSuffix(strings.TrimRight(line, "*`"), ":"), words <= 6 && release.MatchString(line), !isComment && releaseIn(text) != "":
		return someonesWords
	case !isComment && words <= 4 && unicode.IsLetter(rune(text[0])) && strings.ContainsAny(text, "0123456789="):
		return someonesWords
	}
	return noCaption
}

// role is the side that a caption or a column's name stands for.
type role int

const (
	earlier role = iota - 1
	unknown
	later
)

var roles = map[string]role{
	"before": earlier, "old": earlier, "base": earlier, "baseline": earlier, "good": earlier, "previous": earlier, "unpatched": earlier,
	"after": later, "new": later, "head": later, "bad": later, "patched": later,
}

// roleOf goes by the first word that tells.
func roleOf(caption string) role {
	for word := range strings.FieldsFuncSeq(strings.ToLower(caption), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if role := roles[word]; role != unknown {
			return role
		}
	}
	return unknown
}
