package plugins

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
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

func builtinOSU(t testing.TB, host *Host) *Parser {
	t.Helper()
	module, err := host.Builtin(t.Context())
	must(t, err)
	for _, p := range module.Parsers() {
		if p.Name == "osu" {
			return p
		}
	}
	t.Fatal("no built-in parser is named osu")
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

// engines runs a test with the compiler, and with the interpreter that other platforms use.
func engines(t *testing.T, options Options, test func(t *testing.T, host *Host)) {
	for name, interpret := range map[string]bool{"compiler": false, "interpreter": true} {
		t.Run(name, func(t *testing.T) {
			host := newHost(t, options)
			host.portable = interpret
			test(t, host)
		})
	}
}

func load(t testing.TB, host *Host, wasm []byte) *Parser {
	t.Helper()
	module, err := host.Load(t.Context(), wasm)
	must(t, err)
	return module.Parsers()[0]
}

func wantError(t testing.TB, err, kind error, parts ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want one of the kind %q", err, kind)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error does not say %q: %v", part, err)
		}
	}
}
