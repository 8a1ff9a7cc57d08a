package launch

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"benchline/internal/model"
)

// The collector's facts that later readings rest on.
const (
	// CommandKey is the info that holds the command as it was given, or a job script.
	CommandKey = "command"
	// ProgramKey is the info that holds the program and its arguments, as the shell expanded them.
	// Collectors that read commands as this package does always state it.
	ProgramKey = "program"
)

// The first collector's launchers. They are kept to tell what it derived from what its user stated.
var (
	firstMpiexec = &dialect{options: optionsOf(
		"ranks n np c", "export x", "per-node N npernode ppn perhost", "hosts H host hosts", "hostfile hostfile machinefile f",
		"pair: env genv", "pair:OMPI_MCA_ mca gmca omca", "pair:PRTE_MCA_ prtemca", "pair:PMIX_MCA_ pmixmca",
		"label:map-by map-by", "label:bind-to bind-to", "label:rank-by rank-by", "label:cpu-set cpu-set cpu-list",
		"label:npersocket npersocket", "label:rankfile rankfile rf", "label:tune tune", "other wdir wd prefix path launcher launcher-exec bootstrap",
		"switch allow-run-as-root oversubscribe tag-output timestamp-output report-bindings exclusive label l v u genvall",
	)}
	firstSrun = &dialect{joins: true, options: optionsOf(
		"ranks n ntasks", "exact-nodes N nodes", "per-node ntasks-per-node tasks-per-node", "hosts w nodelist", "hostfile F nodefile", "split-exports export",
		"label:cpu-bind cpu-bind cpu_bind", "label:mem-bind mem-bind", "label:gpu-bind gpu-bind", "label:hint hint",
		"label:distribution m distribution", "label:cpus-per-task c cpus-per-task", "other J job-name p partition A account mpi",
		"switch oversubscribe exclusive label",
	)}
)

func firstDialectOf(word string) *dialect {
	switch name, _, _ := strings.Cut(path.Base(word), "."); {
	case dialectOf(word) == srun:
		return firstSrun
	case dialectOf(word) != nil && slices.Contains([]string{"mpirun", "mpiexec", "orterun", "prterun", "oshrun", "mpirun_rsh"}, name):
		return firstMpiexec
	}
	return nil
}

// IsCollected reports whether the collector stated the metadata, and so has read the command itself.
func IsCollected(m model.Metadata) bool {
	return m.Info[ProgramKey] != "" || m.Info[CommandKey] != "" && m.Info["kernel"] != ""
}

// Upgrade returns what the collector would state today for a launch that the first collector recorded.
// It is a three-way merge: an entry changes only if it is what the first collector derived from the command.
// So what a user stated or dropped stands.
func Upgrade(stated model.Metadata) model.Metadata {
	m := stated.Clone()
	if m.Info[ProgramKey] != "" {
		delete(m.Info, FormerKey)
	}
	if !IsCollected(m) || m.Info[ProgramKey] != "" {
		return m
	}
	flat := m.Flat()
	site := recordedSite(m)
	words := recordedWords(m.Info[CommandKey], site)
	was, now := read(words, site, true), Read(words, site)
	for name, recorded := range site.Env {
		if strings.Contains(now.Env[name], "$") {
			was.Env[name], now.Env[name] = recorded, recorded
		}
	}
	if now.ranks == 0 && was.ranks == 0 && strings.Contains(Quote(words), "$") {
		// The count may have been a variable.
		was.ranks = count(m.Params["ranks"])
		now.ranks = was.ranks
	}
	before, after := was.firstEntries(slices.Clone), now.Entries(nil)
	if was.Launcher == "" && now.Launcher != "" && (now.Container == "" || len(now.Hosts("")) > 0) {
		before["info.hosts"], after["info.hosts"] = m.Info["hosts"], strings.Join(now.Hosts(""), ",")
	}
	// Today's collector spells out ranges, and names only the hosts that get a rank.
	if hosts := Hosts(m.Info["hosts"]); was.Launcher != "" {
		if !now.hasHostfile && len(now.offer) > 0 && slices.Equal(hosts, now.offer) && len(now.Hosts("")) > 0 {
			hosts = now.Hosts("")
		}
		if list := strings.Join(hosts, ","); len(list) <= longestValue {
			before["info.hosts"], after["info.hosts"] = m.Info["hosts"], list
		}
	}
	keys := maps.Clone(before)
	maps.Copy(keys, after)
	for key := range keys {
		_, old := Storable(key, before[key])
		name, value := Storable(key, after[key])
		// A variable's value is not on record, and neither is one that the user dropped in either form.
		variable, isLabel := strings.CutPrefix(key, "label.")
		isDropped := isLabel && before["info."+variable] != "" && flat["info."+variable] == ""
		if flat[name] == old && !strings.Contains(value, "$") && !isDropped {
			_ = m.Set(name, value) // What cannot be stored is still in the command.
		}
	}
	line := Quote(now.Line())
	if args := m.Labels["args"]; strings.Contains(Quote(now.Args), "$") && was.Name() == path.Base(now.Program) {
		// Only the label holds what the variables expanded to.
		line = Quote(now.Line()[:1]) + " " + args
	}
	if now.Program != "" {
		_ = m.Set(Storable("info."+ProgramKey, line))
	}
	return m
}

// recordedSite rebuilds the environment and the allocation from what the collector kept of them.
func recordedSite(m model.Metadata) Site {
	site := Site{Env: map[string]string{}}
	for _, entries := range []map[string]string{m.Info, m.Labels} {
		for name, value := range entries {
			if isFirstTuning(name) {
				site.Env[name] = value
			}
		}
	}
	hosts := Hosts(m.Info["hosts"])
	site.ReadFile = func(string, map[string]string) string { return strings.Join(hosts, "\n") }
	if strings.HasPrefix(m.Job, "slurm") || len(hosts) > 1 {
		site.Allocation = Allocation{Hosts: m.Info["hosts"], Nodes: len(hosts), Tasks: count(m.Params["ranks"])}
	}
	return site
}

// recordedWords finds the call that starts the benchmark, and adds to the site what a script exports before it.
func recordedWords(command string, site Site) []string {
	commands := split(command, nil)
	if len(commands) == 0 {
		return nil
	}
	log := &Log{variables: map[string]string{}}
	for line := range strings.Lines(strings.ReplaceAll(command, "\\\n", " ")) {
		// Each is split again, so that it sees the variables that those before it set.
		for i := range min(len(split(line, nil)), mostCandidates) {
			expanded := split(strings.TrimSpace(line), log.variables)
			if i >= len(expanded) || log.readSetup(expanded[i], prompted, true) || !StartsBenchmark(expanded[i]...) {
				continue
			}
			for name, value := range log.site.Env {
				if !isFirstTuning(name) {
					site.Env[name] = value
				}
			}
			return expanded[i]
		}
	}
	return commands[len(commands)-1]
}

func isFirstTuning(name string) bool {
	return isTuning(name) && !slices.ContainsFunc([]string{"MPICH_", "MVP_", "SHARP_", "OFI_NCCL_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// firstEntries is Entries as the first collector had it, which counted the nodes on offer.
func (c *Call) firstEntries(redact func([]string) []string) map[string]string {
	entries := c.settings(isFirstTuning, soundsIncidental)
	args, _ := c.tuning()
	entries["label.args"], entries["param.transport"], entries["info.transport"] = Quote(redact(args)), c.verbsTransport(), c.Transport()
	if c.Launcher == "" {
		return entries
	}
	nodes := c.nodes
	if nodes == 0 && !c.hasRange {
		nodes = cmp.Or(len(c.offer), c.site.Nodes)
	}
	ranks := cmp.Or(c.ranks, c.perNode*nodes)
	if ranks == 0 && c.nodes == 0 && c.dialect == firstSrun {
		ranks = c.site.Tasks
	}
	entries["param.ranks"], entries["label.nodes"] = countAbove(0, ranks), countAbove(1, min(nodes, cmp.Or(ranks, nodes)))
	return entries
}
