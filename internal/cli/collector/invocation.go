package collector

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// invocation is a command line taken apart: wrappers, a launcher with its
// options, more wrappers, and the program with its arguments.
type invocation struct {
	launcher, program string
	args              []string
	// env is what the ranks will see, and exported the part that the command line sets.
	env      environment
	exported map[string]bool
	// placement holds the options that decide where ranks run.
	placement             map[string]string
	hosts                 []string
	ranks, nodes, perNode int
}

var launchers = []string{"mpirun", "mpiexec", "orterun", "prterun", "oshrun", "mpirun_rsh", "srun"}

// isLauncher also knows names such as mpirun.openmpi and mpiexec.hydra.
func isLauncher(word string) bool {
	name, variant, _ := strings.Cut(filepath.Base(word), ".")
	return slices.Contains(launchers, name) && variant != "sh" && variant != "py"
}

func startsBenchmark(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return isLauncher(word) || (&invocation{program: word}).benchmark() != ""
	})
}

func parseInvocation(words []string, shell environment) *invocation {
	call := &invocation{env: maps.Clone(shell), exported: map[string]bool{}, placement: map[string]string{}}
	words = call.unwrap(words)
	if len(words) > 0 && isLauncher(words[0]) {
		call.launcher, words = words[0], words[1:]
		// Further programs follow colons. They add ranks, and the first names the benchmark.
		for {
			words = call.unwrap(call.readOptions(words))
			colon := slices.Index(words, ":")
			if colon < 0 {
				break
			}
			call.setProgram(words[:colon])
			words = words[colon+1:]
		}
	}
	call.setProgram(words)
	return call
}

func (c *invocation) setProgram(words []string) {
	if c.program == "" && len(words) > 0 {
		c.program, c.args = words[0], words[1:]
	}
}

func (c *invocation) export(assignment string) {
	name, value, assigned := strings.Cut(assignment, "=")
	if c.exported[name] = true; assigned {
		c.env[name] = value
	}
}

// unwrap skips assignments, and programs that only start the next one.
func (c *invocation) unwrap(words []string) []string {
	for len(words) > 0 {
		switch name := filepath.Base(words[0]); {
		case isAssignment(words[0]):
			c.export(words[0])
			words = words[1:]
		case name == "env":
			for words = words[1:]; len(words) > 0 && strings.HasPrefix(words[0], "-"); words = words[1:] {
				if words[0] == "-u" && len(words) > 1 {
					words = words[1:]
					delete(c.env, words[0])
				}
			}
		case slices.Contains([]string{"taskset", "numactl", "hwloc-bind", "chrt", "nice", "timeout", "stdbuf", "time", "exec", "sudo"}, name):
			end := 1 + slices.IndexFunc(words[1:], func(word string) bool { return isAssignment(word) || c.isProgram(word) })
			if end == 0 {
				return words
			}
			if name == "taskset" || name == "numactl" || name == "hwloc-bind" || name == "chrt" {
				c.placement[name] = strings.Join(words[1:end], " ")
			}
			words = words[end:]
		default:
			return words
		}
	}
	return nil
}

// isProgram guesses, where an unknown option may or may not take the word as its value.
func (c *invocation) isProgram(word string) bool {
	return !strings.HasPrefix(word, "-") && (c.env.find(word) != "" || startsBenchmark([]string{word}))
}

// What launchers' options mean. Names lack their dashes, since launchers take one or two.
var (
	pairOptions = []string{"mca", "gmca", "omca", "prtemca", "pmixmca", "genv", "env"}
	mpiOptions  = map[string]string{
		"n": "ranks", "np": "ranks", "c": "ranks", "x": "export",
		"N": "ranks-per-node", "npernode": "ranks-per-node", "ppn": "ranks-per-node", "perhost": "ranks-per-node",
		"H": "hosts", "host": "hosts", "hosts": "hosts", "hostfile": "hostfile", "machinefile": "hostfile", "f": "hostfile",
		"map-by": "map-by", "bind-to": "bind-to", "rank-by": "rank-by", "cpu-set": "cpu-set", "cpu-list": "cpu-set",
		"npersocket": "npersocket", "rankfile": "rankfile", "rf": "rankfile", "tune": "tune",
		"wdir": "other", "wd": "other", "prefix": "other", "path": "other", "launcher": "other", "launcher-exec": "other", "bootstrap": "other",
	}
	srunOptions = map[string]string{
		"n": "ranks", "ntasks": "ranks", "N": "nodes", "nodes": "nodes", "ntasks-per-node": "ranks-per-node", "tasks-per-node": "ranks-per-node",
		"w": "hosts", "nodelist": "hosts", "F": "hostfile", "nodefile": "hostfile", "export": "exports",
		"cpu-bind": "cpu-bind", "cpu_bind": "cpu-bind", "mem-bind": "mem-bind", "gpu-bind": "gpu-bind", "hint": "hint",
		"m": "distribution", "distribution": "distribution", "c": "cpus-per-task", "cpus-per-task": "cpus-per-task",
		"J": "other", "job-name": "other", "p": "other", "partition": "other", "A": "other", "account": "other", "mpi": "other",
	}
	switches = []string{"allow-run-as-root", "oversubscribe", "tag-output", "timestamp-output", "report-bindings", "exclusive", "label", "l", "v", "u", "genvall", ""}
)

// readOptions takes in the launcher's options, and returns the words after them.
func (c *invocation) readOptions(words []string) []string {
	options, slurm := mpiOptions, filepath.Base(c.launcher) == "srun"
	if slurm {
		options = srunOptions
	}
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		option := words[0]
		words = words[1:]
		name, value, joined := strings.Cut(strings.TrimLeft(option, "-"), "=")
		if slurm && len(option) > 2 && option[1] != '-' {
			name, value, joined = option[1:2], option[2:], true // as in -n4
		}
		switch {
		case joined || len(words) == 0 || slices.Contains(switches, name):
		case slices.Contains(pairOptions, name) && strings.Contains(words[0], "="):
			c.setPair(name, words[0])
			words = words[1:]
		case slices.Contains(pairOptions, name) && len(words) > 1:
			c.setPair(name, words[0]+"="+words[1])
			words = words[2:]
		case options[name] != "" || !strings.HasPrefix(words[0], "-") && !c.isProgram(words[0]) && len(words) > 1:
			value, words = words[0], words[1:]
		}
		c.setOption(options[name], value)
	}
	return words
}

// setPair gives an MCA parameter the name of its variable, so that both spellings are one series.
func (c *invocation) setPair(option, assignment string) {
	prefixes := map[string]string{"mca": "OMPI_MCA_", "gmca": "OMPI_MCA_", "omca": "OMPI_MCA_", "prtemca": "PRTE_MCA_", "pmixmca": "PMIX_MCA_"}
	c.export(prefixes[option] + assignment)
}

func (c *invocation) setOption(meaning, value string) {
	count, _ := strconv.Atoi(value)
	switch meaning {
	case "", "other":
	case "ranks":
		c.ranks += count
	case "nodes":
		c.nodes = count
	case "export":
		c.export(value)
	case "exports":
		c.exportList(value)
	case "hosts":
		c.addHosts(splitHosts(value))
	case "hostfile":
		text, _ := os.ReadFile(c.env.path(value)) // The launcher will report a missing file.
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 0 && fields[0][0] != '#' {
				c.addHosts(fields[:1])
			}
		}
	case "ranks-per-node":
		c.perNode = count
		fallthrough
	default:
		c.placement[meaning] = value
	}
}

// exportList reads srun's ALL,A=1,B=2. Bare names say nothing new.
func (c *invocation) exportList(list string) {
	for part := range strings.SplitSeq(list, ",") {
		if isAssignment(part) {
			c.export(part)
		}
	}
}

// splitHosts leaves Slurm's node[1,4-5] in one piece.
func splitHosts(list string) []string {
	if strings.Contains(list, "[") {
		return []string{list}
	}
	return strings.Split(list, ",")
}

func (c *invocation) addHosts(hosts []string) {
	for _, host := range hosts {
		if strings.Count(host, ":") == 1 {
			host, _, _ = strings.Cut(host, ":") // its count of slots
		}
		if host != "" && !slices.Contains(c.hosts, host) {
			c.hosts = append(c.hosts, host)
		}
	}
}
