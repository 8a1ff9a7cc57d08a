// Package sdk is for writing Benchline parsers in Go. A parser reads lines of
// benchmark output from an Input and reports what it finds to an Output:
//
//	func init() { sdk.Register(sdk.Parser{Name: "mine", Version: "1", Match: []string{"My Bench"}, Parse: parse}) }
//	func main() { sdk.Main() }
//
// The same source builds as a WebAssembly plugin and as a native program, so
// tests and debuggers work as usual. Leave out regexp, fmt and encoding/json:
// in WebAssembly they double the size of a plugin and slow it several times.
package sdk

import (
	"io"
	"strings"
)

// Parser describes one format and the function that reads it.
type Parser struct {
	// Name identifies the parser. Taking a built-in parser's name replaces it.
	Name string
	// Version is recorded with each run. Change it when the results change.
	Version string
	// Match lists texts, one of which is in every upload of this format. The
	// parser runs only on uploads that hold one, or that name the parser.
	Match []string
	// Cues is optional, and makes long logs cheap. Far above the first match and the
	// first figures, lines that hold none of these texts may then arrive empty.
	Cues []string
	// Raw asks for the upload as it was sent, without the usual cleaning.
	Raw bool
	// Parse reads one upload. It should report nothing for text it does not know.
	Parse func(in *Input, out *Output)
}

// Run parses text in this process and returns the records that the host would
// receive. Hints are written KEY=VALUE. It is meant for tests.
func (p Parser) Run(text string, hints ...string) string {
	var records strings.Builder
	p.run(strings.NewReader(text), &records, hints)
	return records.String()
}

func (p Parser) run(text io.Reader, records io.Writer, hints []string) {
	in := &Input{source: text, hints: hints}
	out := &Output{sink: records, in: in}
	p.Parse(in, out)
	out.flush()
}

var registered []Parser

// Register adds parsers to the plugin. Call it from an init function: the host
// starts a plugin from a snapshot taken after init, and never calls main.
func Register(parsers ...Parser) { registered = append(registered, parsers...) }

// Main runs the registered parsers as a command, which takes the arguments
// "describe" or "parse NAME [HINT=VALUE...]". Call it from main.
func Main() {
	if complaint := serve(arguments(), stdin, stdout); complaint != "" {
		_, _ = io.WriteString(stderr, complaint+"\n")
		exit(2)
	}
}

// serve answers one request, and returns what is wrong with it, if anything.
func serve(args []string, text io.Reader, records io.Writer) string {
	switch {
	case len(registered) == 0:
		return "no parser is registered; call sdk.Register from an init function"
	case len(args) == 1 && args[0] == "describe":
		describe(&Output{sink: records})
		return ""
	case len(args) >= 2 && args[0] == "parse":
		for _, p := range registered {
			if p.Name == args[1] {
				p.run(text, records, args[2:])
				return ""
			}
		}
		return "no parser is named " + args[1] + "; run with the argument describe to list them"
	}
	return "usage: describe | parse NAME [HINT=VALUE...] < FILE"
}

func describe(out *Output) {
	for _, p := range registered {
		out.record("parser", "1", p.Name, p.Version)
		for _, text := range p.Match {
			out.record("match", text)
		}
		for _, text := range p.Cues {
			out.record("cue", text)
		}
		if p.Raw {
			out.record("input", "raw")
		}
	}
	out.flush()
}
