package launch

import (
	"slices"
	"sort"
	"strings"
)

// Command is a launch that a text echoes.
type Command struct {
	Line  int
	Words []string
}

// Commands lists the launches that the output echoes, in order, but not those that prose mentions.
func (l *Log) Commands() (commands []Command) {
	for _, e := range l.echoes {
		if e.line > 0 && e.certainty > mentioned && StartsBenchmark(e.words...) {
			commands = append(commands, Command{e.line, e.words})
		}
	}
	return commands
}

// RunsAnother reports whether the last command between two lines follows a prompt, and runs neither a benchmark nor a shell script.
func (l *Log) RunsAnother(from, to int) bool {
	at := sort.Search(len(l.echoes), func(i int) bool { return l.echoes[i].line >= to })
	if at == 0 {
		return false
	}
	e := l.echoes[at-1]
	isScript := slices.ContainsFunc(e.words, func(word string) bool { return strings.HasSuffix(word, ".sh") })
	return e.line > from && e.certainty == prompted && e.read().Program != "" &&
		!StartsBenchmark(e.words...) && !isScript && !slices.Contains(utilities, e.read().Name())
}

// withoutCaption takes the name off "CMD=mpirun -np 2 osu_bw", as echo "CMD=$CMD" prints it.
func withoutCaption(words []string) []string {
	for i, word := range words[:len(words)-1] {
		name, value, _ := strings.Cut(word, "=")
		if !IsAssignment(word) || value == "" || strings.Contains(value, " ") {
			if StartsBenchmark(word) || word == "export" {
				break
			}
			continue
		}
		name, next := strings.ToLower(name), words[i+1]
		isNamed := (strings.HasSuffix(name, "cmd") || strings.HasSuffix(name, "command")) && StartsBenchmark(words[i+1:]...)
		// To a shell, the next word would be the program.
		if isNamed || StartsBenchmark(value) && (strings.HasPrefix(next, "-") || dialectOf(value) != nil && familyOfProgram(next) != "") {
			return slices.Concat(words[:i], []string{value}, words[i+1:])
		}
	}
	return words
}

// quotedCommand returns the command in a record such as CMD="mpirun -np 2 osu_bw" or {"cmd": "mpirun -np 2 osu_bw"}, or nil.
func quotedCommand(words []string) []string {
	if !IsAssignment(words[0]) && !strings.HasPrefix(words[0], "{") {
		return nil
	}
	var found []string
	for _, word := range words {
		if !strings.Contains(word, " ") {
			if StartsBenchmark(word) && !IsAssignment(word) {
				return nil
			}
			continue
		}
		if IsAssignment(word) && IsAssignment(words[0]) {
			_, word, _ = strings.Cut(word, "=")
		}
		for _, command := range split(strings.TrimRight(word, ",}"), nil) {
			if found == nil && StartsBenchmark(command...) {
				found = command
			}
		}
	}
	return found
}

// withoutRule drops the end of a banner such as "=== mpirun -np 2 osu_bw ===".
func withoutRule(words []string) []string {
	if last := words[len(words)-1]; len(words) > 1 && len(last) > 1 && strings.Trim(last, "=-*") == "" {
		return words[:len(words)-1]
	}
	return words
}
