package plugins

import (
	"cmp"
	"fmt"
	"os"
	"testing"
)

// sharedCache spares the tests from compiling the built-in module more than once.
var sharedCache string

func TestMain(m *testing.M) {
	var err error
	if sharedCache, err = os.MkdirTemp("", "benchline-plugins-test"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(sharedCache)
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHost(t testing.TB, options Options) *Host {
	t.Helper()
	options.CacheDir = cmp.Or(options.CacheDir, sharedCache)
	host, err := NewHost(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, host.Close()) })
	return host
}

func builtinParser(t testing.TB, host *Host, name string) *Parser {
	t.Helper()
	module, err := host.Builtin(t.Context())
	must(t, err)
	for _, p := range module.Parsers() {
		if p.Name == name {
			return p
		}
	}
	t.Fatalf("no built-in parser is named %s", name)
	return nil
}

func mustParse(t testing.TB, p *Parser, input []byte) *Output {
	t.Helper()
	output, err := p.Parse(t.Context(), input, nil)
	must(t, err)
	if len(output.Tables) == 0 {
		t.Fatalf("%s found no table: %+v", p.Name, output)
	}
	return output
}
