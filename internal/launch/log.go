package launch

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Bounds on what one log may cost.
const (
	longestLine = 8 << 10
	// mostWork counts the words, variables and hosts of all commands. It allows 200,000 usual ones.
	mostWork = 4 << 20
	// commandWork is what a command costs by itself.
	commandWork   = 12
	mostVariables = 128
)

// certainty says how sure it is that a command ran where it is written.
type certainty int

const (
	mentioned certainty = iota // in prose
	listed                     // alone on its line or in a comment, as in a script's listing
	prompted                   // after a prompt, or a word such as "Running:"
	traced                     // by the shell's xtrace
)

// echo is a command in a log.
type echo struct {
	line      int
	words     []string
	site      Site
	certainty certainty
	// host is the one that its prompt names.
	host string
	// followsOutput is set if anything else was printed since the command before.
	followsOutput bool

	call      *Call
	entries   map[string]string
	variables *Reading
}

// Log holds the commands that a text echoes.
type Log struct {
	// Modules names what a job script loads.
	Modules []string
	// Truncated is set if there were more commands than could be read.
	Truncated bool

	echoes []*echo
	// exports have no words. They hold the variables from each line that changes them.
	exports     []*echo
	hasExported bool
	// site is changed only through a copy, as each echo keeps the one of its time.
	site      Site
	variables map[string]string
	// prefixes are the assignments that xtrace prints on lines of their own, before their command.
	prefixes  []string
	sawOutput bool
	work      int
}

// Scan finds the commands of a job script, if there is one, and then those of its output.
func Scan(script string, output []byte) *Log {
	l := &Log{variables: map[string]string{}}
	l.scan([]byte(script), true)
	l.scan(output, false)
	return l
}

func (l *Log) scan(text []byte, isScript bool) {
	var joined []byte
	number := 0
	for line := range bytes.Lines(text) {
		if l.Truncated = l.work > mostWork; l.Truncated {
			// The last command that was read does not hold for the rest.
			l.echoes = append(l.echoes, &echo{line: number})
			return
		}
		if !isScript {
			number++
		}
		line = bytes.TrimSpace(line)
		if start, continues := bytes.CutSuffix(line, []byte(`\`)); continues && len(joined) < longestLine {
			joined = append(append(joined, start...), ' ')
			continue
		} else if len(joined) > 0 {
			line, joined = append(joined, line...), nil
		}
		mayHoldOne := len(line) <= longestLine && (isScript || mayBeCommand(line)) &&
			bytes.ContainsFunc(line, func(r rune) bool { return r >= 'A' })
		if len(line) > 0 && (!mayHoldOne || !l.readLine(string(line), number, isScript)) {
			l.sawOutput, l.prefixes = true, nil
		}
	}
}

var (
	// prompt matches "$ ", "user@host:~$ ", "[user@host dir]# " and their like.
	prompt = regexp.MustCompile(`^(?:\(\S+\) )?(?:\[?[\w.-]+@([\w.-]+)[^$#>%]*[$#>%] ?|(?:\[[^]]+\]|[\w.:~/-]*) ?\$ |[\w.:~/-]*[>%❯] |[\w.:~/-]+# |[\w.-]+:[\w.~/-]+ # )`)
	// tightPrompt has no space after it. It counts only before a launch, as "$dir" may be a variable.
	tightPrompt = regexp.MustCompile(`^(?:(?:\[[^]]+\]|[\w.:~/-]+)[$#>%]|[$%])((?:[.~]*/\S+|[\w.-]+)(?:=| |$))`)
	// announcement matches what scripts and CI systems print before a command.
	announcement = regexp.MustCompile(`(?i)^(?:##\[group\]|[#=*>-]+ *)?(?:(?:running|executing) command|command line|run|running|executing|launching|command|cmd)(?:: *| +)`)
	trace        = regexp.MustCompile(`^\++ `)
	word         = regexp.MustCompile(`^[a-z]+[,.:]?$`)
	which        = regexp.MustCompile("(?:`|\\$\\()(?:which|command -v) ([\\w.-]+)[`)]")
	// list matches a command's words as Python or JSON prints them.
	list = regexp.MustCompile(`\[['"][^]]*['"]\]`)
	// typography undoes what editors and mail programs do to a command.
	typography = strings.NewReplacer(" –", " -", " —", " --", " −", " -", "“", `"`, "”", `"`, "‘", "'", "’", "'", "\u00a0", " ")
)

// keywords may stand before a command.
var keywords = []string{"do", "then", "else", "{", "eval"}

// readLine reports whether the line is for a shell, and so no output.
func (l *Log) readLine(line string, number int, isScript bool) bool {
	if l.readDirective(line) {
		return true
	}
	line = asTyped(line)
	e := echo{line: number, certainty: listed}
	isComment := false
	if mark := trace.FindString(line); mark != "" {
		e.certainty, line = traced, line[len(mark):]
	} else if groups := promptOf(line); groups != nil {
		e.certainty, e.host, line = prompted, groups[1], line[len(groups[0]):]
	} else if command := l.afterTightPrompt(line); command != "" {
		e.certainty, line = prompted, command
	} else if mayBeAnnounced(line) && announcement.MatchString(line) {
		mark := announcement.FindString(line)
		line = asTyped(line[len(mark):])
		if strings.Contains(mark, ":") {
			e.certainty = prompted
		}
	} else if isComment = line[0] == '#'; isComment {
		line = strings.TrimLeft(line, "# ")
	}
	if isComment && isScript {
		return true
	}
	variables := l.variables
	if e.certainty == traced {
		variables = nil
	}
	found := e.certainty >= prompted
	for _, words := range withinShells(split(line, variables), variables) {
		for len(words) > 1 && slices.Contains(keywords, words[0]) {
			words = words[1:]
		}
		if e.certainty != traced && !isScript {
			words = withoutCaption(withoutRule(words))
		}
		if command := quotedCommand(words); command != nil && e.certainty == listed && !isScript {
			l.readCommand(echo{line: number, certainty: mentioned}, command, isComment)
		}
		if !isComment && l.readSetup(words, e.certainty, isScript) || l.readCommand(e, words, isComment) {
			found = true
		}
	}
	if l.hasExported {
		l.exports, l.hasExported = append(l.exports, &echo{line: number, site: l.site}), false
	}
	return found
}

// afterTightPrompt returns the command of a line such as "$mpirun -np 2 osu_bw", or "".
func (l *Log) afterTightPrompt(line string) string {
	if first, _, _ := strings.Cut(line, " "); line[0] != '[' && !strings.ContainsAny(first, "$#>%") {
		return ""
	}
	at := tightPrompt.FindStringSubmatchIndex(line)
	if at == nil {
		return ""
	}
	first := strings.TrimSpace(line[at[2]:at[3]])
	isLaunch := StartsBenchmark(first) || first == "export" || isTuning(first) && IsAssignment(first)
	if !isLaunch || l.variables[first] != "" {
		return ""
	}
	return line[at[2]:]
}

// asTyped removes the quotes or the emphasis around a line, and its typography.
func asTyped(line string) string {
	if utf8.RuneCountInString(line) < len(line) {
		line = typography.Replace(line)
	}
	for _, mark := range []string{"**", `"`, "'"} {
		if inner := strings.TrimSuffix(strings.TrimPrefix(line, mark), mark); len(inner) == len(line)-2*len(mark) && inner != "" && !strings.Contains(inner, mark) {
			line = inner
		}
	}
	if strings.Contains(line, "', '") || strings.Contains(line, `", "`) {
		line = list.ReplaceAllStringFunc(line, func(words string) string {
			return strings.NewReplacer("', '", "' '", `", "`, `" "`).Replace(words[1 : len(words)-1])
		})
	}
	if strings.Contains(line, "which ") || strings.Contains(line, "command -v ") {
		line = which.ReplaceAllString(line, "$1")
	}
	return line
}

// readSetup takes the commands that change the environment of later ones.
func (l *Log) readSetup(words []string, certainty certainty, isScript bool) bool {
	isPlain := !slices.ContainsFunc(words, func(word string) bool { return !IsAssignment(word) })
	switch {
	case isScript && len(words) > 2 && slices.Contains([]string{"module", "ml"}, words[0]) && (words[1] == "load" || words[1] == "add"):
		l.Modules = append(l.Modules, words[2:]...)
	case isScript && len(words) > 2 && words[0] == "spack" && words[1] == "load":
		for _, spec := range words[2:] {
			l.Modules = append(l.Modules, strings.NewReplacer("@=", "/", "@", "/").Replace(spec))
		}
	case words[0] == "setenv" && len(words) == 3:
		l.setVariable(words[1], words[2], true)
	case words[0] == "declare" && len(words) > 2 && words[1] == "-x":
		return l.readSetup(append([]string{"export"}, words[2:]...), certainty, isScript)
	case words[0] == "salloc" && (certainty >= prompted || isScript):
		// It may go on to run a command.
		l.site.Allocation = Allocation{}
		l.grant(Read(append([]string{"srun"}, words[1:]...), Site{}).request)
		return !StartsBenchmark(words...)
	case words[0] == "unset" || words[0] == "unsetenv":
		for _, name := range words[1:] {
			l.setVariable(name, "", true)
		}
	case words[0] == "export":
		for _, word := range words[1:] {
			name, value, assigned := strings.Cut(word, "=")
			if !assigned {
				value = l.variables[name]
			}
			l.setVariable(name, value, true)
		}
	case isPlain && certainty == traced:
		// An export is traced twice.
		for _, word := range words {
			if name, value, _ := strings.Cut(word, "="); isTuning(name) && l.site.Env[name] != value && len(l.prefixes) < mostVariables {
				l.prefixes = append(l.prefixes, word)
			}
		}
	case isPlain:
		for _, word := range words {
			// In a listing it may be what env or ucx_info prints, and so says nothing of what is exported.
			name, value, _ := strings.Cut(word, "=")
			l.setVariable(name, value, l.site.Env[name] != "" && (isScript || certainty == prompted))
		}
	default:
		return false
	}
	return true
}

func (l *Log) setVariable(name, value string, exported bool) {
	if value == "" {
		delete(l.variables, name)
	} else if len(l.variables) < 8*mostVariables || l.variables[name] != "" {
		l.variables[name] = value
	}
	if !exported || !isTuning(name) || l.site.Env[name] == value || l.site.Env[name] == "" && len(l.site.Env) == mostVariables {
		return
	}
	l.work += len(l.site.Env)
	env := map[string]string{}
	maps.Copy(env, l.site.Env)
	if env[name] = value; value == "" {
		delete(env, name)
	}
	l.site.Env, l.hasExported = env, true
}

func (l *Log) readCommand(e echo, words []string, isComment bool) bool {
	prefixes := l.prefixes
	l.prefixes = nil
	if host, command := remoteCommand(words); host != "" {
		e.host, words = host, command
	}
	at := slices.IndexFunc(words, func(word string) bool { return StartsBenchmark(word) })
	if at > 0 && words[0] == "salloc" {
		words, at = words[at:], 0
	}
	if at < 0 && e.certainty < prompted {
		return false
	}
	if e.words = append(prefixes, words...); l.work > mostWork {
		return false
	}
	call := Read(e.words, Site{})
	l.work += commandWork + len(e.words) + len(l.site.Env) + commandWork*rangeWork(words) + strings.Count(l.site.Hosts, ",")
	if at >= 0 {
		e.words = e.commandAt(call, at+len(prefixes), isComment)
	}
	if e.words == nil && e.certainty < prompted {
		return false
	}
	// A prompt without a launch is kept too, as it ends the output of the command before it.
	e.site, e.followsOutput, l.sawOutput = l.site, l.sawOutput, false
	l.echoes = append(l.echoes, &e)
	return true
}

// rangeWork counts the hosts that the words' ranges name.
func rangeWork(words []string) (hosts int) {
	for _, word := range words {
		if strings.Contains(word, "[") && hosts < mostWork {
			hosts += len(Hosts(word))
		}
	}
	return hosts
}

// commandAt returns the command whose launcher or benchmark is the given word, or nil if the words only speak of one.
func (e *echo) commandAt(call *Call, at int, isComment bool) []string {
	words := e.words
	isWhole := call.Launcher != "" || familyOfProgram(call.Name()) != ""
	hasOption := slices.ContainsFunc(words[at+1:], func(word string) bool { return len(word) > 1 && word[0] == '-' })
	switch name := path.Base(words[0]); {
	case isWhole && e.certainty >= prompted:
		return words
	case slices.Contains(utilities, name) && name != "env":
		return nil
	case isWhole && call.Launcher != "" && (call.tool() != "" || hasOption && call.Program != ""):
		return words
	case isWhole && call.Launcher == "":
		// IMB prints its own arguments in a comment, and they lack the launcher.
		if isComment && familyOfProgram(call.Name()) == "imb" || at == 0 && !hasOption && !strings.Contains(words[0], "/") {
			return nil
		}
		return words
	case !isWhole && e.certainty >= prompted && dialectOf(words[at]) == nil:
		return words // through a script or a container
	case isWhole || dialectOf(words[at]) == nil || !hasOption:
		return nil
	}
	// A launch in a sentence starts with its assignments, and ends where the prose goes on.
	start := at
	for start > 0 && IsAssignment(words[start-1]) {
		start--
	}
	if call = Read(words[start:], Site{}); call.tool() == "" {
		return nil
	}
	// A wrapper, such as a profiler, passes on the assignments before it.
	if own := slices.IndexFunc(words, func(word string) bool { return !IsAssignment(word) }); own < start && e.certainty >= prompted {
		words, start = slices.Concat(words[:own], words[start:]), 0
	}
	if e.certainty < prompted {
		e.certainty = mentioned
	}
	for i := len(words) - len(call.Args); i < len(words) && familyOfProgram(call.Program) == "osu"; i++ {
		if word.MatchString(words[i]) && !strings.HasPrefix(words[i-1], "-") {
			return words[start:i]
		}
	}
	return words[start:]
}

// utilities print no measurements of their own.
var utilities = strings.Fields(`awk cat cd chmod cp cut date diff echo env export file find git grep head hostname ldd less ln ls lscpu make man mkdir ml module
	more mv nproc nvidia-smi pkill printenv printf pwd rm sbatch scp sed set sleep sort source ssh tail tar tee test touch true ulimit uname vi vim wait which`)
