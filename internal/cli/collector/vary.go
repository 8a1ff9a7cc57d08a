package collector

import (
	"maps"
	"slices"
	"strings"

	"benchline/internal/cli/cienv"
	"benchline/internal/launch"
	"benchline/internal/tuning"
)

// Variation is a change to what a benchmark's ranks see.
type Variation struct {
	// Settings gives variables, and the options that Stated names, their values. Nil removes one.
	Settings map[string]*string
	// Args, unless nil, replace the first program's.
	Args []string
}

// Args returns the program's arguments.
func (b *Benchmark) Args() []string { return slices.Clone(b.call.Args) }

// Program returns the program as the command names it.
func (b *Benchmark) Program() string { return b.call.Program }

// StartsSeveral reports whether the command also starts other benchmarks, which Args and Stated do not tell of.
func (b *Benchmark) StartsSeveral() bool { return len(b.seen.further) > 0 }

// IsWrapped reports whether the command names neither a launcher nor a known benchmark, as where a script starts them.
func (b *Benchmark) IsWrapped() bool { return !launch.StartsBenchmark(b.seen.words...) }

// Stated returns the whole values of the variables and MCA parameters that are recorded as labels, unless they hold a secret.
// It adds the launcher's options for placement, under names such as "--bind-to".
func (b *Benchmark) Stated() map[string]string {
	stated := maps.Clone(b.call.Env)
	maps.DeleteFunc(stated, func(name, value string) bool {
		return b.Metadata.Labels[name] == "" || b.secrets.scrub(value) != value || strings.Contains(value, "$(…)")
	})
	for _, given := range b.call.Options {
		if tuning.IsOption(given.Name) {
			stated[given.Name] = given.Value
		}
	}
	return stated
}

// Vary returns the command with a variation.
// It puts env(1) right before the program, where it reaches every node and overrides all that the line or a launcher sets.
// What the launcher reads itself is given to the launcher.
func (b *Benchmark) Vary(v Variation) Command {
	seen := b.seen
	if seen.benchmark == nil {
		return Command{Argv: slices.Concat(b.varied(seen.words, v)...)}
	}
	// Edits go from the end of the script, so that the offsets before them hold.
	script := seen.argv[2]
	for _, call := range slices.Backward(seen.further) {
		own := *seen
		own.benchmark, own.words = call, expandCall(call, seen.variables)
		other := &Benchmark{seen: &own, call: launch.Read(own.words, siteOf(seen.shell, cienv.Context{}))}
		script = other.rewrite(script, Variation{Settings: v.Settings})
	}
	return Command{Argv: []string{seen.argv[0], "-c", b.rewrite(script, v)}}
}

// rewrite writes anew only the words that change, so the shell still expands the others.
func (b *Benchmark) rewrite(script string, v Variation) string {
	seen, call := b.seen, b.seen.benchmark
	varied, end := b.varied(seen.words, v), len(seen.words)
	for _, word := range slices.Backward(call.Args) {
		one := *call
		one.Assigns, one.Args = nil, append(call.Args[:0:0], word)
		start := end - len(expandCall(&one, seen.variables))
		if fields := slices.Concat(varied[start:end]...); !slices.Equal(fields, seen.words[start:end]) {
			from, to, text := word.Pos().Offset(), word.End().Offset(), launch.Quote(fields)
			if at := slices.Index(fields, seen.words[start]); at >= 0 && end-start == 1 {
				text = strings.TrimSpace(launch.Quote(fields[:at]) + " " + script[from:to] + " " + launch.Quote(fields[at+1:]))
			}
			script = script[:from] + text + script[to:]
		}
		end = start
	}
	return script
}

// varied gives what each word becomes.
func (b *Benchmark) varied(words []string, v Variation) [][]string {
	varied := make([][]string, len(words))
	for i, word := range words {
		varied[i] = []string{word}
	}
	forRanks := maps.Clone(v.Settings)
	maps.DeleteFunc(forRanks, func(name string, _ *string) bool { return tuning.IsLaunchers(name) })
	b.varyLauncher(varied, v.Settings)
	// Under a launcher, a colon starts another program.
	for start, end := 0, 0; start < len(words); start = end + 1 {
		call, segment := b.call, words[start:]
		if colon := slices.Index(segment, ":"); colon >= 0 && b.call.Launcher != "" {
			segment = segment[:colon]
		}
		if end = start + len(segment); start > 0 {
			call = launch.Read(append([]string{b.call.Launcher}, segment...), siteOf(b.seen.shell, cienv.Context{}))
		}
		at := end - len(call.Args) - 1
		if at < start || call.Program == "" {
			continue
		}
		if v.Args != nil {
			clear(varied[at+1 : end])
		}
		varied[at] = slices.Concat(withSettings(call.Program, call.Env, forRanks), v.Args)
	}
	return varied
}

func withSettings(program string, env environment, settings map[string]*string) []string {
	if len(settings) == 0 {
		return []string{program}
	}
	// Launchers also look in the working folder, and env does not.
	if !strings.Contains(program, "/") && env.find(program) == "" && env.find("./"+program) != "" {
		program = "./" + program
	}
	var removed, assigned []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if value := settings[name]; value == nil {
			removed = append(removed, "-u", name)
		} else {
			assigned = append(assigned, name+"="+*value)
		}
	}
	// It would take a path with an equals sign for an assignment.
	if strings.Contains(program, "=") {
		assigned = append(assigned, "nice", "-n", "0")
	}
	return slices.Concat([]string{"/usr/bin/env"}, removed, assigned, []string{program})
}

// varyLauncher takes the launcher's own settings off its line, and gives it the new values.
func (b *Benchmark) varyLauncher(varied [][]string, settings map[string]*string) {
	launcher := slices.Index(b.seen.words, b.call.Launcher)
	if b.call.Launcher == "" || launcher < 0 {
		return
	}
	for _, given := range b.call.Options {
		if _, changed := settings[given.Name]; changed && tuning.IsLaunchers(given.Name) {
			clear(varied[given.From:given.To])
		}
	}
	variables := map[string]*string{}
	var options []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch value := settings[name]; {
		case !tuning.IsLaunchers(name):
		case !tuning.IsOption(name):
			variables[name] = value
		case value != nil:
			options = append(options, name, *value)
		}
	}
	varied[launcher] = append(withSettings(b.call.Launcher, b.call.Env, variables), options...)
}
