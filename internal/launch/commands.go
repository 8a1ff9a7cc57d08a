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
