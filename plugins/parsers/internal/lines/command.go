package lines

import (
	"slices"
	"strings"

	"benchline/plugins/sdk"
)

// Command is an echoed command line.
type Command struct {
	// Program is the benchmark's executable, without its folder.
	Program string
	Args    []string
	// launched is set if a launcher stands before the program.
	launched bool
}

// Command finds a command that runs a program whose name has the given start and end.
func (l *Line) Command(prefix, suffix string) (Command, bool) {
	if !l.Has(prefix) || !l.Has(suffix) {
		return Command{}, false
	}
	// The last mention wins: a server is started before its client.
	for i := len(l.Fields) - 1; i >= 0; i-- {
		name := baseName(l.Fields[i])
		if !strings.HasPrefix(name, prefix) || !strings.HasSuffix(name, suffix) || Slug(name) != name || i > 0 && isRedirection(l.Fields[i-1]) {
			continue
		}
		args := l.Fields[i+1:]
		if end := slices.IndexFunc(args, endsCommand); end >= 0 {
			args = args[:end]
		}
		return Command{name, slices.Clone(args), slices.ContainsFunc(l.Fields[:i], mayLaunch)}, true
	}
	return Command{}, false
}

func baseName(path string) string {
	return strings.Trim(path[strings.LastIndexAny(path, "/$#")+1:], `"'`)
}

func isRedirection(field string) bool { return field == "tee" || strings.HasSuffix(field, ">") }

func endsCommand(field string) bool {
	return strings.IndexByte("|&;>#", field[0]) >= 0 || strings.HasPrefix(field, "2>")
}

// Unbundled takes apart short options that share a dash, as getopt does: -FC is -F -C. switches are the letters that take no value.
func (c Command) Unbundled(switches string) Command {
	var args []string
	for _, arg := range c.Args {
		if letters, isOption := strings.CutPrefix(arg, "-"); isOption {
			for ; len(letters) > 1 && strings.Contains(switches, letters[:1]); letters = letters[1:] {
				args = append(args, "-"+letters[:1])
			}
			arg = "-" + letters
		}
		args = append(args, arg)
	}
	c.Args = args
	return c
}

// Option returns the value of the program's option with one of the names, or "".
func (c Command) Option(names ...string) string { return option(c.Args, names) }

// Has reports whether the program was given one of the arguments.
func (c Command) Has(args ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(args, strings.Trim(arg, `"';`)) })
}

// Switch is "on" if the program was given one of the arguments, and else "".
func (c Command) Switch(args ...string) string {
	if c.Has(args...) {
		return "on"
	}
	return ""
}

// mayLaunch reports whether a word may be a launcher or one of its options. The host reads what they mean.
func mayLaunch(field string) bool {
	return isOption(field) || strings.HasSuffix(field, "run") || strings.Contains(field, "mpirun") || strings.Contains(field, "mpiexec")
}

func option(args, names []string) string {
	for i, arg := range args {
		for _, name := range names {
			switch rest, ok := strings.CutPrefix(arg, name); {
			case !ok:
			case rest == "":
				if i+1 < len(args) {
					return strings.Trim(args[i+1], `"';`)
				}
			case rest[0] == '=':
				return strings.Trim(rest[1:], `"';`)
			case len(name) == 2 && IsWhole(rest):
				return rest
			}
		}
	}
	return ""
}

// IsSpeltOut reports whether the command is more than a mention of its program.
func (c Command) IsSpeltOut() bool {
	return c.launched || slices.ContainsFunc(c.Args, isOption)
}

func isOption(arg string) bool { return arg[0] == '-' }

// Echo keeps the command that was echoed last, until a table takes it. Commands
// may pile up without output between them, as in a script's listing. Nothing
// then says which of them a table belongs to, so they count only if they agree.
type Echo struct {
	// CountsBareNames is set where a program's name alone, without options, says what a table measures.
	CountsBareNames bool

	find  func(*Line) (Command, bool)
	sumUp func(Command) string
	// launched is the collector's command, which stands for any table that has no echo.
	launched Command

	last           Command
	settings       string
	settingsDiffer bool
	// line is that of the last command, and printed is set once output has followed it.
	line    int
	printed bool
}

// NewEcho follows the commands that find accepts. sumUp gives all that the
// parser takes from a command, or "" if that is nothing.
func NewEcho(in *sdk.Input, find func(*Line) (Command, bool), sumUp func(Command) string) Echo {
	e := Echo{find: find, sumUp: sumUp}
	var hint Line
	if hint.Set(in.Hint("command")); len(hint.Fields) > 0 {
		if c, ok := find(&hint); ok {
			e.launched = c
		}
	}
	return e
}

// Read notes the line if it is a command, and reports whether it is.
func (e *Echo) Read(l *Line) bool {
	c, ok := e.find(l)
	isTraced := strings.HasPrefix(l.Text, "+")
	if !ok {
		e.printed = e.printed || !isTraced
		return false
	}
	// A command that has run, and printed something other than a table, is over.
	if c.IsSpeltOut() && (isTraced && e.printed || l.Has("$ ") && l.Number > e.line+1) {
		e.Take()
	}
	e.line, e.printed = l.Number, false
	e.Note(c)
	return true
}

// Note records a command. The bare name of a program does not displace its command.
func (e *Echo) Note(c Command) {
	if e.last.Program == c.Program && !c.IsSpeltOut() {
		return
	}
	if settings := e.sumUp(c); settings != "" && (c.IsSpeltOut() || e.CountsBareNames) {
		e.settingsDiffer = e.settingsDiffer || e.settings != "" && e.settings != settings
		e.settings = settings
	}
	e.last = c
}

// Take returns the command, if there is one beyond doubt, and forgets it.
func (e *Echo) Take() Command {
	c := e.last
	if c.Program == "" || e.launched.Program == c.Program && !c.IsSpeltOut() {
		c = e.launched
	} else if e.settingsDiffer {
		c = Command{}
	}
	e.last, e.settings, e.settingsDiffer = Command{}, "", false
	return c
}
