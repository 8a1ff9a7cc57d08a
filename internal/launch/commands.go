package launch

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
