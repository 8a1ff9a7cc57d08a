package collector

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"benchline/internal/cli/cienv"
	"benchline/internal/launch"
	"benchline/internal/model"
)

// Command is a program with its arguments, or else a line for the shell.
type Command struct {
	Argv   []string
	Script string
}

// environment is the variables that a command sees. PWD is its folder, if that was changed.
type environment map[string]string

func environmentOf(entries []string) environment {
	env := environment{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

func (e environment) list() []string {
	entries := make([]string, 0, len(e))
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	return entries
}

func (e environment) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e["PWD"], name)
}

// find looks for a program as the command's own shell would, and returns "" if there is none.
func (e environment) find(program string) string {
	if strings.Contains(program, "/") {
		return executable(e.path(program))
	}
	for _, dir := range filepath.SplitList(e["PATH"]) {
		if path := executable(e.path(filepath.Join(dir, program))); path != "" {
			return path
		}
	}
	return ""
}

func (e environment) shell() string { return cmp.Or(e.find("bash"), "/bin/sh") }

func executable(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return ""
	}
	return path
}

// resolved is a command with its shell syntax worked out.
type resolved struct {
	// argv is what to execute, and text the same for people, without secrets.
	argv []string
	text string
	// words are those of the one call that starts the benchmark, in the environment shell.
	words []string
	shell environment
	// benchmark is that call in a script, and variables are what it was expanded with.
	benchmark *syntax.CallExpr
	variables environment
	// further are the script's later calls that also start a launcher or a known benchmark.
	further []*syntax.CallExpr
}

func (c Command) resolve(ctx context.Context, env environment, hidden *secrets) (*resolved, error) {
	env["PWD"], _ = os.Getwd()
	argv := slices.Clone(c.Argv)
	// One quoted argument, or leading assignments, can only be meant for a shell.
	switch {
	case len(argv) == 1 && strings.ContainsAny(argv[0], " \t\n") && env.find(argv[0]) == "":
		c.Script = argv[0]
	case len(argv) > 0 && launch.IsAssignment(argv[0]):
		argv = append([]string{"env"}, argv...)
	}
	if c.Script != "" {
		argv = []string{env.shell(), "-c", c.Script}
	}
	if len(argv) == 0 {
		return nil, model.Errorf(model.ErrInvalid, "the command is empty; give the benchmark's command line")
	}
	r := &resolved{argv: argv, words: argv, shell: env, text: launch.Quote(hidden.redact(argv))}
	if launch.IsShellScript(argv) {
		if err := r.readScript(ctx, hidden); err != nil {
			return nil, err
		}
	}
	program := argv[0]
	if r.argv[0] = env.find(program); r.argv[0] == "" {
		return nil, notFound(hidden.scrub(program))
	}
	return r, nil
}

func notFound(program string) error {
	return model.Errorf(model.ErrNotFound, "cannot launch %q: no such executable; give its path, or load its module first", program)
}

// readScript finds the call that starts the benchmark, after lines such as "module load ucx".
func (r *resolved) readScript(ctx context.Context, hidden *secrets) error {
	script := r.argv[2]
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return model.Errorf(model.ErrInvalid, "the command is not valid shell (%w); check its quotes", err)
	}
	var setup []string
	var calls []*syntax.CallExpr
	statements := flatten(file.Stmts)
	for len(statements) > 1 && isSetup(statements[0]) {
		setup = append(setup, strings.TrimSuffix(script[statements[0].Pos().Offset():statements[0].End().Offset()], ";"))
		statements = statements[1:]
	}
	if len(setup) > 0 {
		r.shell = afterSetup(ctx, r.argv[0], setup, r.shell)
		hidden.learn(r.shell)
	}
	variables := maps.Clone(r.shell)
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if ok && len(call.Args) == 0 {
			assigned := expandCall(call, variables)
			hidden.redact(assigned)
			for name, value := range environmentOf(assigned) {
				if _, exported := r.shell[name]; !exported {
					variables[name] = value
				}
			}
		} else if ok {
			calls = append(calls, call)
		}
		return !ok
	})
	r.words = nil
	for _, call := range calls {
		words := expandCall(call, variables)
		hidden.redact(words)
		switch {
		case call.Pos().Offset() < statements[0].Pos().Offset():
		case likelihood(words) > likelihood(r.words):
			r.words, r.benchmark, r.variables = words, call, variables
		case likelihood(words) == surelyBenchmark:
			r.further = append(r.further, call)
		}
	}
	if len(r.words) == 0 {
		return model.Errorf(model.ErrInvalid, "the command runs no program; give the benchmark's command line")
	}
	r.text = hidden.scrubScript(script)
	// After set-up or other calls, the program may be a function, or yet to be built.
	if call := launch.Read(r.words, siteOf(r.shell, cienv.Context{})); len(calls) == 1 && len(setup) == 0 && launch.StartsBenchmark(r.words...) {
		if program := cmp.Or(call.Container, call.Launcher, call.Program); environment(call.Env).find(program) == "" {
			return notFound(hidden.scrub(program))
		}
	}
	return nil
}

const surelyBenchmark = 3

var shellUtilities = strings.Fields("echo printf date hostname sleep mkdir rm cd make [ test : true false exit wait trap read")

// likelihood ranks calls by how likely each is to be the benchmark.
func likelihood(words []string) int {
	switch {
	case len(words) == 0:
		return 0
	case slices.Contains(shellUtilities, words[0]):
		return 1
	case !launch.StartsBenchmark(words...):
		return 2
	}
	return surelyBenchmark
}

// flatten lists the statements that run one after another.
func flatten(statements []*syntax.Stmt) (flat []*syntax.Stmt) {
	for _, statement := range statements {
		if chain, ok := statement.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
			flat = append(flat, flatten([]*syntax.Stmt{chain.X, chain.Y})...)
		} else {
			flat = append(flat, statement)
		}
	}
	return flat
}

var setupCommands = []string{"module", "ml", "source", ".", "cd", "spack", "conda", "hpcx_load", "unset", "set", "ulimit", "eval"}

// isSetup reports whether a statement only prepares the environment, and so may be run once more.
func isSetup(statement *syntax.Stmt) bool {
	switch call := statement.Cmd.(type) {
	case *syntax.DeclClause:
		return true
	case *syntax.CallExpr:
		return len(call.Args) == 0 || slices.Contains(setupCommands, call.Args[0].Lit())
	}
	return false
}

func afterSetup(ctx context.Context, shell string, setup []string, env environment) environment {
	script := "{\n" + strings.Join(setup, "\n") + "\n} >/dev/null 2>&1\n/usr/bin/env -0"
	ended, err := execute(ctx, []string{env.find(shell), "-c", script}, env.list(), time.Minute)
	if err != nil || ended.status != 0 {
		return env
	}
	return environmentOf(strings.Split(string(ended.output), "\x00"))
}

// expandCall gives a call's assignments and words. It runs nothing.
func expandCall(call *syntax.CallExpr, variables environment) (words []string) {
	config := &expand.Config{
		Env: expand.ListEnviron(variables.list()...),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, "$(…)")
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "<(…)", nil },
	}
	for _, assignment := range call.Assigns {
		if value, err := expand.Literal(config, assignment.Value); err == nil {
			words = append(words, assignment.Name.Value+"="+value)
		}
	}
	for _, word := range call.Args {
		fields, _ := expand.Fields(config, word) // The shell will report what is wrong with it.
		words = append(words, fields...)
	}
	return words
}
