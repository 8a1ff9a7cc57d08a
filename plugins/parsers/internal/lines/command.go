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
	// Launcher is what stands before the program, and Args what follows it.
	Launcher, Args []string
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
		return Command{name, slices.Clone(l.Fields[:i]), slices.Clone(args)}, true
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

// Ranks returns the number of ranks that the launcher was asked for, or "".
func (c Command) Ranks() string {
	if c.Has(":") || slices.Contains(c.Launcher, ":") {
		return "" // several programs, each with its own count
	}
	for i, field := range slices.Backward(c.Launcher) {
		if isLauncher(field) {
			if ranks := option(c.Launcher[i+1:], []string{"-np", "--np", "-n", "--n", "--ntasks"}); IsWhole(ranks) {
				return ranks
			}
			return ""
		}
	}
	return ""
}

func isLauncher(field string) bool {
	name, flavour, _ := strings.Cut(baseName(field), ".")
	return slices.Contains([]string{"mpirun", "mpiexec", "mpirun_rsh", "orterun", "prterun", "oshrun", "srun", "aprun", "flux"}, name) &&
		slices.Contains([]string{"", "hydra", "openmpi", "mpich", "exe"}, flavour)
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
	return slices.ContainsFunc(c.Launcher, isLauncher) || slices.ContainsFunc(c.Args, isOption)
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

	last                        Command
	settings                    string
	ranksDiffer, settingsDiffer bool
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
	if ok {
		e.Note(c)
	}
	return ok
}

// Note records a command. The bare name of a program does not displace its command.
func (e *Echo) Note(c Command) {
	if e.last.Program == c.Program && !c.IsSpeltOut() {
		return
	}
	if before := e.last.Ranks(); before != "" && c.Ranks() != before {
		e.ranksDiffer = true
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
	} else if e.ranksDiffer {
		c.Launcher = nil
	}
	e.last, e.settings, e.ranksDiffer, e.settingsDiffer = Command{}, "", false, false
	return c
}
