// Package launch says what a command line and its environment mean: which
// program runs, on how many ranks and nodes, and under which settings.
//
// The collector reads the command that it is about to run with Read. Commands
// that a log echoes are found by Scan, and go through the same Read. So both
// give one series, whichever parser reads the tables.
package launch

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
)

// Revision changes whenever a command comes to mean something else. A server then reads its runs again.
const Revision = 4

// Site is what is known of the place where a command runs. Any of it may be missing.
type Site struct {
	Env map[string]string
	Allocation
	// IsProgram reports whether a word names an executable, and ReadFile gives a host file's text.
	IsProgram func(word string, env map[string]string) bool
	ReadFile  func(name string, env map[string]string) string
	// MPI is the launcher's library, as a component of the stack. They read the same list of hosts differently.
	MPI string
	// Cores is a node's.
	Cores int
}

// Allocation is what a batch system has granted.
type Allocation struct {
	// Hosts is a list such as "node[01-04]", and Slots the tasks of each, as in "4,2(x3)".
	Hosts, Slots          string
	Nodes, Tasks, PerNode int
}

// Call is a command line taken apart: wrappers, a launcher with its options,
// more wrappers, and the program with its arguments.
type Call struct {
	Launcher, Program string
	Args              []string
	// Container is the runtime, such as apptainer, if the launcher runs inside one.
	Container string
	// Options are the launcher's MCA parameters and options for placement, up to the first program.
	Options []Option
	// Env is what the ranks will see.
	Env map[string]string

	site    Site
	dialect *dialect
	// isFirst is set to read the command as the first collector did.
	isFirst bool
	// exported names the variables that the command line sets or passes on.
	exported map[string]bool
	// isolated is set if no others reach the ranks.
	isolated bool
	// placement holds the options that decide where ranks run, by their label.
	placement map[string]string
	// earlier holds, by variable or label, the values that the programs before a colon have instead.
	earlier map[string][]string
	request
}

// Read takes apart the words of one command, which a shell has expanded.
func Read(words []string, site Site) *Call { return read(words, site, false) }

func read(words []string, site Site, isFirst bool) *Call {
	c := &Call{Env: map[string]string{}, site: site, isFirst: isFirst, exported: map[string]bool{}, placement: map[string]string{}}
	maps.Copy(c.Env, site.Env)
	total := len(words)
	words = c.unwrap(c.enterContainer(c.unwrap(words)))
	switch {
	case len(words) == 0:
	case isFirst:
		c.dialect = firstDialectOf(words[0])
	default:
		c.dialect = dialectOf(words[0])
	}
	if rest, launches := c.dialect.afterName(words); launches {
		c.Launcher, words = words[0], rest
		// Further programs follow colons. They add ranks, and the first names the benchmark.
		for {
			words = c.unwrap(c.readOptions(words, total))
			colon := slices.Index(words, ":")
			if colon < 0 {
				break
			}
			c.setProgram(words[:colon])
			words = words[colon+1:]
		}
	}
	if c.Launcher != "" && c.dialect == mpiexec {
		c.readDefaults()
	}
	c.setProgram(words)
	return c
}

func (c *Call) setProgram(words []string) {
	if c.Program == "" && len(words) > 0 {
		c.Program, c.Args = words[0], words[1:]
	}
}

func (c *Call) export(assignment string) {
	name, value, assigned := strings.Cut(assignment, "=")
	if c.exported[name] = true; assigned {
		c.set(c.Env, name, value)
	}
}

// set changes a variable or a placement. After a colon, the old value still holds for the ranks before it.
func (c *Call) set(settings map[string]string, name, value string) {
	if old := settings[name]; c.Program != "" && !c.isFirst && old != "" && old != value {
		if c.earlier == nil {
			c.earlier = map[string][]string{}
		}
		c.earlier[name] = append(c.earlier[name], withoutFolder(old))
	}
	settings[name] = value
}

// withEarlier gives a setting's values for all the programs, as in "rc : tcp".
func (c *Call) withEarlier(name, value string) string {
	return strings.Join(append(slices.Clip(c.earlier[name]), value), " : ")
}

var (
	binders  = []string{"taskset", "numactl", "hwloc-bind", "chrt"}
	wrappers = append([]string{"nice", "timeout", "stdbuf", "time", "exec", "sudo", "nohup"}, binders...)
)

// unwrap skips assignments, and programs that only start the next one.
func (c *Call) unwrap(words []string) []string {
	for len(words) > 0 {
		switch name := path.Base(words[0]); {
		case IsAssignment(words[0]):
			c.export(words[0])
			words = words[1:]
		case name == "env":
			for words = words[1:]; len(words) > 0 && strings.HasPrefix(words[0], "-"); words = words[1:] {
				if words[0] == "-u" && len(words) > 1 {
					words = words[1:]
					delete(c.Env, words[0])
				}
			}
		case slices.Contains(wrappers, name):
			end := 1 + slices.IndexFunc(words[1:], func(word string) bool { return IsAssignment(word) || c.isProgram(word) })
			if end == 0 {
				return words
			}
			if slices.Contains(binders, name) {
				c.set(c.placement, name, strings.Join(words[1:end], " "))
			}
			words = words[end:]
		default:
			return words
		}
	}
	return nil
}

// isProgram guesses, where an unknown option may or may not take the word as its value.
func (c *Call) isProgram(word string) bool {
	switch name := path.Base(word); {
	case strings.HasPrefix(word, "-"):
		return false
	case StartsBenchmark(word), name == "env", slices.Contains(wrappers, name), strings.HasPrefix(name, "python"):
		return true
	case c.site.IsProgram != nil:
		return c.site.IsProgram(word, c.Env)
	}
	return strings.Contains(word, "/")
}

// StartsBenchmark reports whether any of the words is a launcher or a well-known benchmark.
func StartsBenchmark(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return dialectOf(word) != nil || familyOfProgram(word) != "" })
}

// Entries gives what the call says of its series, as flat keys of the metadata.
// redact hides secrets among the program's arguments.
func (c *Call) Entries(redact func(words []string) []string) map[string]string {
	entries := c.settings(isTuning, isIncidental)
	args, _ := c.tuning()
	if redact != nil {
		args = redact(args)
	}
	entries["label.args"], entries["param.transport"] = Quote(args), c.verbsTransport()
	entries["info.transport"] = c.Transport()
	used := c.usage()
	entries["param.ranks"], entries["label.nodes"] = countAbove(0, used.ranks), countAbove(1, used.nodes)
	maps.DeleteFunc(entries, func(_, value string) bool { return value == "" })
	return entries
}

// settings gives the variables and the placement.
func (c *Call) settings(isTuning, isIncidental func(name string) bool) map[string]string {
	entries := map[string]string{}
	for name, value := range c.Env {
		switch {
		case !c.exported[name] && (c.isolated || !isTuning(name)) || IsSecretName(name):
		case isIncidental(name):
			entries["info."+name] = value
		default:
			entries["label."+name] = c.withEarlier(name, withoutFolder(value))
		}
	}
	for option, value := range c.placement {
		entries["label."+option] = c.withEarlier(option, withoutFolder(value))
	}
	return entries
}

// Hosts names the hosts that the ranks run on, as far as that is known. own is where the command was given.
func (c *Call) Hosts(own string) []string {
	if c.Launcher != "" {
		return c.usage().hosts
	}
	if _, peers := c.tuning(); own != "" {
		return append([]string{own}, peers...)
	}
	return nil
}

// Transport sums up the settings that choose one. It is empty if the libraries choose.
func (c *Call) Transport() string {
	var parts []string
	for _, name := range []string{"OMPI_MCA_pml", "OMPI_MCA_mtl", "OMPI_MCA_btl", "I_MPI_FABRICS", "FI_PROVIDER", "UCX_TLS", "NCCL_NET"} {
		if value := c.Env[name]; value != "" && (c.exported[name] || !c.isolated) {
			parts = append(parts, strings.TrimPrefix(name, "OMPI_MCA_")+" "+c.withEarlier(name, value))
		}
	}
	return strings.Join(parts, "; ")
}

// Line is the program with its arguments, as parsers are shown it.
func (c *Call) Line() []string {
	return append([]string{path.Base(cmp.Or(c.Program, c.Launcher))}, c.Args...)
}

func countAbove(least, count int) string {
	if count <= least {
		return ""
	}
	return strconv.Itoa(count)
}

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// IsAssignment reports whether a shell would take the word for NAME=VALUE.
func IsAssignment(word string) bool { return assignment.MatchString(word) }

// Quote writes words so that a shell reads them back.
func Quote(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n'\"\\$`&|;<>()*?#!{}") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// longestValue keeps a run's query string within what proxies accept.
const longestValue = 2000

// Storable cuts a key and its value to what metadata may hold.
func Storable(key, value string) (string, string) {
	cut := func(text string, most int) string {
		if len(text) > most {
			text = text[:most-len("…")] + "…"
		}
		return strings.TrimSpace(strings.ToValidUTF8(text, ""))
	}
	return cut(key, model.DefaultLimits().KeyBytes), cut(value, longestValue)
}
