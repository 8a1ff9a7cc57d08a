package launch

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
)

// mostCandidates bounds the commands that one result is held against.
const mostCandidates = 256

// Result is a table or a failure in a log.
type Result struct {
	Line int
	// Benchmark may be empty for a failure.
	Benchmark string
	// Custom is set for an installed parser's, whose program can have any name.
	Custom bool
}

// Reading is what a result's command says.
type Reading struct {
	// Entries are as a Call's. Results may share them.
	Entries map[string]string
	Hosts   []string
	// Benchmark is the name of the command's tables, if that is certain.
	Benchmark string
	// Ambiguous names the keys that are left out, because several commands may be the result's and they differ.
	Ambiguous []string
	// IsServer and IsClient are set for the sides of a tool that is run twice.
	IsServer, IsClient bool
	// GuessesNodes is set where the count of nodes depends on which MPI it is, as for a bare list of hosts.
	GuessesNodes bool
}

// Match gives each result, in order of line, the reading of its command, or nil.
// A command holds for the results after it, until the next one.
func (l *Log) Match(results []Result) []*Reading {
	readings := make([]*Reading, len(results))
	echoes := l.echoes
	var open []*echo
	for from, to := 0, 0; from < len(results); from = to {
		before := 0
		for before < len(echoes) && echoes[before].line <= results[from].Line {
			before++
		}
		open, echoes = current(echoes[:before]), echoes[before:]
		for to = from + 1; to < len(results) && (len(echoes) == 0 || results[to].Line < echoes[0].line); {
			to++
		}
		// A job's standard error, which holds the trace, follows all its output.
		if len(open) == 0 && from == 0 && to == len(results) {
			open = slices.DeleteFunc(slices.Clone(echoes), func(e *echo) bool { return e.certainty != traced || !e.read().IsSpeltOut() })
		}
		matchOpen(open[max(len(open)-mostCandidates, 0):], results[from:to], readings[from:to])
	}
	return readings
}

// Variables gives what the log says of a result that has no command: the variables that were exported before it,
// and those set for the script that was run last. It is nil if there are none.
func (l *Log) Variables(line int) *Reading {
	last := func(echoes []*echo) *echo {
		if at := sort.Search(len(echoes), func(i int) bool { return echoes[i].line > line }); at > 0 {
			return echoes[at-1]
		}
		return &echo{}
	}
	e := last(l.exports)
	if script := last(l.echoes); script.line >= e.line && script.certainty >= prompted && !script.read().IsSpeltOut() && !slices.Contains(utilities, script.read().Name()) {
		e = script
	}
	if l.Truncated || len(e.read().Env) == 0 {
		return nil
	}
	if e.variables == nil {
		e.variables = &Reading{Entries: maps.Clone(e.said())}
		maps.DeleteFunc(e.variables.Entries, func(key, _ string) bool { return !isTuning(key[strings.IndexByte(key, '.')+1:]) })
	}
	return e.variables
}

// current returns the commands whose output may still follow.
// Of two that may be the same launch, such as a listing's and a trace's, it keeps the more certain.
func current(echoes []*echo) (open []*echo) {
	ended := false
	for _, e := range echoes {
		ended = ended || e.followsOutput
		switch call := e.read(); {
		case call.Program == "" || slices.Contains(utilities, call.Name()):
			continue
		case len(open) == 0:
		case e.certainty < open[0].certainty && (open[0].read().IsSpeltOut() && !ended || e.certainty == mentioned):
			continue
		case !call.IsSpeltOut() && !ended:
		case e.certainty > open[0].certainty && call.IsSpeltOut(), e.certainty >= prompted && ended && (call.IsSpeltOut() || e.certainty == prompted):
			open = nil
		}
		open, ended = append(open, e), false
	}
	return open
}

func matchOpen(open []*echo, results []Result, readings []*Reading) {
	byKind := map[Result][]int{}
	for i, result := range results {
		result.Line = 0
		byKind[result] = append(byKind[result], i)
	}
	for kind, indexes := range byKind {
		candidates := candidatesFor(open, kind)
		if len(candidates) == 0 {
			continue
		}
		shared := agreement(candidates)
		for n, i := range indexes {
			// As many launches as results are theirs in turn.
			if readings[i] = shared; len(candidates) == len(indexes) && len(candidates) > 1 {
				readings[i] = agreement(candidates[n : n+1])
			}
		}
	}
}

// candidatesFor keeps the commands that fit a result best.
func candidatesFor(open []*echo, result Result) (candidates []*echo) {
	best := 1
	for _, e := range open {
		if fit := e.fit(result); fit > best {
			best, candidates = fit, []*echo{e}
		} else if fit == best {
			candidates = append(candidates, e)
		}
	}
	// Of a server and its client, the client says what is measured.
	if slices.ContainsFunc(candidates, (*echo).isClient) {
		candidates = slices.DeleteFunc(candidates, (*echo).isServer)
	}
	return candidates
}

// fit is 0 for a command that cannot have printed the result, and higher the more its name shows that it did.
func (e *echo) fit(result Result) int {
	call, name := e.read(), result.Benchmark
	tool := call.tool()
	family, _, _ := strings.Cut(name, "_")
	isKnown := slices.Contains([]string{"osu", "ib", "ibv", "ucx", "ucc", "fi", "mpi4py", "imb", "nccl"}, family)
	switch own := familyOfProgram(tool); {
	case name != "" && (tool == name || call.Name() == name || call.Benchmark() == name):
		return 4
	case own == family && own != "" && (own != "osu" && own != "ib" || strings.HasPrefix(tool, name) || strings.HasPrefix(name, tool)):
		return 3
	case own != "" && isKnown:
		return 0
	case call.IsSpeltOut():
		return 2
	case result.Custom:
		return 1
	}
	return 0
}

// agreement keeps what all the commands say.
func agreement(candidates []*echo) *Reading {
	last := candidates[len(candidates)-1]
	r := &Reading{Entries: maps.Clone(last.said()), Hosts: last.read().Hosts(last.host), IsServer: last.isServer(), IsClient: last.isClient()}
	r.Benchmark, r.GuessesNodes = last.read().Benchmark(), last.read().guessesNodes()
	ambiguous := map[string]bool{}
	for _, e := range candidates[:len(candidates)-1] {
		for _, entries := range []map[string]string{e.said(), last.said()} {
			for key := range entries {
				if e.said()[key] != last.said()[key] {
					ambiguous[key] = true
					delete(r.Entries, key)
				}
			}
		}
		if !slices.Equal(r.Hosts, e.read().Hosts(e.host)) {
			r.Hosts = nil
		}
		if e.read().Benchmark() != r.Benchmark {
			r.Benchmark = ""
		}
	}
	r.Ambiguous = slices.DeleteFunc(slices.Sorted(maps.Keys(ambiguous)), func(key string) bool { return strings.HasPrefix(key, "info.") })
	if len(ambiguous) == 0 {
		key, line := Storable("info."+CommandKey, Quote(last.words))
		r.Entries[key] = line
	}
	if r.IsServer || len(r.Hosts) == 1 && last.read().Launcher == "" {
		r.Hosts = nil
	}
	return r
}

func (e *echo) read() *Call {
	if e.call == nil {
		e.call = Read(e.words, e.site)
	}
	return e.call
}

func (e *echo) said() map[string]string {
	if e.entries == nil {
		e.entries = map[string]string{}
		for key, value := range e.read().Entries(nil) {
			if key, value = Storable(key, value); value != "" {
				e.entries[key] = value
			}
		}
	}
	return e.entries
}

func (e *echo) isClient() bool {
	_, paired := e.read().twoSided()
	_, peers := e.read().tuning()
	return paired && len(peers) > 0
}

func (e *echo) isServer() bool {
	_, paired := e.read().twoSided()
	return paired && !e.isClient() && e.read().Launcher == ""
}

// OnlyLine returns the program and arguments of a script whose launches all have the same, or "".
func OnlyLine(script string) (line string) {
	for _, e := range Scan(script, nil).echoes {
		own := Quote(e.read().Line())
		if line = cmp.Or(line, own); line != own {
			return ""
		}
	}
	return line
}
