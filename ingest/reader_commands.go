package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/launch"
	"benchline/internal/model"
)

// mostCommandEntries bounds what commands add to all of a run's tables together, as each table gets a copy.
const mostCommandEntries = 1 << 22

// commandHint is the program and its arguments, where the uploader's command gives them.
func commandHint(m model.Metadata) string {
	return cmp.Or(m.Info[launch.ProgramKey], launch.OnlyLine(m.Info[launch.CommandKey]))
}

// scanCommands finds the commands that the uploader has not read already.
func (d *draft) scanCommands() *launch.Log {
	switch m := d.run.Metadata; {
	case !launch.IsCollected(m):
		return launch.Scan(m.Info[launch.CommandKey], d.text.Bytes)
	case m.Params["ranks"] == "" && !launch.StartsBenchmark(strings.Fields(m.Info[launch.CommandKey])...):
		// The collector ran a script, which it cannot see into.
		return launch.Scan("", d.text.Bytes)
	}
	return launch.Scan("", nil)
}

// readCommands gives each result the reading of its command, where it has one.
func (d *draft) readCommands() error {
	if d.log = d.scanCommands(); d.log.Truncated {
		d.warn(0, "the text echoes more commands than are read, so its last tables lack their settings; split it between launches")
	}
	readings := d.match(d.results)
	d.pairSides(readings)
	entries := 0
	for i := range readings {
		if readings[i] == nil {
			readings[i] = d.log.Variables(d.results[i].line)
		}
		if readings[i] != nil {
			entries += len(readings[i].Entries) + len(readings[i].Hosts)
		}
	}
	if entries > mostCommandEntries {
		return model.Errorf(model.ErrTooLarge, "the upload's commands name too many settings and hosts for its %d tables; split it between launches", len(d.results))
	}
	warned := false
	for i := range d.results {
		r := &d.results[i]
		if r.command = readings[i]; r.command != nil && len(r.command.Ambiguous) > 0 && !warned {
			warned = true
			d.warn(d.text.OriginalLine(r.line), "several commands may have printed this table, so what they differ in is not recorded: "+
				strings.Join(r.command.Ambiguous, ", ")+"; put each command above its own output")
		}
		listed := len(*r.hosts())
		isCounted := (*r.labels())["nodes"] != ""
		r.addCommand()
		// A tool that lists the hosts of all the ranks knows better than a guess.
		if ranks := (*r.params())["ranks"]; listed > 0 && !isCounted && r.command != nil && r.command.GuessesNodes && (ranks == "" || ranks == r.command.Entries["param.ranks"]) {
			delete(*r.labels(), "nodes")
		}
		if listed > 1 && (*r.labels())["nodes"] == "" {
			set(r.labels(), "nodes", strconv.Itoa(listed))
		}
	}
	return nil
}

// warnOfVariables warns of the first tables that share a label whose value the shell filled in, as in a loop over transports.
func (d *draft) warnOfVariables() {
	seen := map[[3]string]bool{}
	for _, r := range d.results {
		if r.table == nil || r.command == nil {
			continue
		}
		var shared []string
		for name, value := range r.table.Labels {
			if key := [3]string{r.table.Benchmark, name, value}; strings.Contains(value, "$") && d.run.Labels[name] == "" {
				if seen[key] {
					shared = append(shared, name+"="+value)
				}
				seen[key] = true
			}
		}
		if len(shared) > 0 {
			d.warn(d.text.OriginalLine(r.line), "the text does not show the variable's value in "+slices.Min(shared)+
				", so tables that differ in it may share a series; run the script with set -x, or capture the value with --from-text")
			return
		}
	}
}

func (d *draft) match(results []result) []*launch.Reading {
	outlines := make([]launch.Result, len(results))
	for i, r := range results {
		if outlines[i] = (launch.Result{Line: r.line, Custom: r.isCustom}); r.table != nil {
			outlines[i].Benchmark = r.table.Benchmark
		} else {
			outlines[i].Benchmark = r.failure.Benchmark
		}
	}
	return d.log.Match(outlines)
}

// withCommands describes the launches that died without a table, so that each counts against its own series.
func (d *draft) withCommands(dead []result) (failures []model.Failure) {
	if len(dead) == 0 {
		return nil
	}
	// The tables say where each command's output ends.
	all := slices.DeleteFunc(slices.Clone(d.results), func(r result) bool { return r.table == nil })
	all = append(all, dead...)
	slices.SortStableFunc(all, func(a, b result) int { return cmp.Compare(a.line, b.line) })
	for i, reading := range d.match(all) {
		if reading == nil {
			reading = d.log.Variables(all[i].line)
		}
		if r := all[i]; r.table == nil && reading != nil {
			r.command, r.failure.Benchmark = reading, cmp.Or(r.failure.Benchmark, reading.Benchmark)
			r.addCommand()
			complete(r.params(), reading.Entries, "param.")
		}
	}
	d.applyTemplates(dead)
	for _, r := range dead {
		failures = append(failures, *r.failure)
	}
	return failures
}

// pairSides gives a server's table its client's command, so that the two stay in one series.
func (d *draft) pairSides(readings []*launch.Reading) {
	byLaunch := map[string]*launch.Reading{}
	for i, r := range d.results {
		if r.table != nil && r.table.Launch != "" && readings[i] != nil && (readings[i].IsClient || byLaunch[r.table.Launch] == nil) {
			byLaunch[r.table.Launch] = readings[i]
		}
	}
	for i, r := range d.results {
		if r.table == nil || readings[i] != nil && !readings[i].IsServer {
			continue
		}
		if partner := byLaunch[r.table.Launch]; partner != nil && (partner.IsClient || readings[i] == nil) {
			readings[i] = partner
			continue
		}
		for _, j := range []int{i + 1, i - 1} {
			if j < 0 || j == len(readings) || readings[i] == nil || !readings[i].IsServer || readings[j] == nil || !readings[j].IsClient {
				continue
			}
			if other := d.results[j].table; other != nil && other.Benchmark == r.table.Benchmark && maps.Equal(other.Params, r.table.Params) {
				readings[i] = readings[j]
			}
		}
	}
}

// addCommand adds the command's labels, facts and hosts. What the tool printed stands.
func (r result) addCommand() {
	if r.command == nil {
		return
	}
	complete(r.labels(), r.command.Entries, "label.")
	if r.table != nil {
		complete(&r.table.Info, r.command.Entries, "info.")
	}
	if len(*r.hosts()) == 0 {
		*r.hosts() = r.command.Hosts
	}
}

// complete adds, to a copy, the entries under a prefix that a map lacks.
func complete(own *map[string]string, entries map[string]string, prefix string) {
	var added map[string]string
	for key, value := range entries {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			added = model.OrEmpty(added)
			added[name] = value
		}
	}
	if added != nil {
		maps.Copy(added, *own)
		*own = added
	}
}
