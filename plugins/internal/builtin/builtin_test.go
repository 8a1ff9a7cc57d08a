package builtin

import (
	"os"
	"testing"

	"benchline/plugins/internal/builtin/source"
)

func TestTheCommittedModuleWasBuiltFromTheseSources(t *testing.T) {
	wasm, err := Wasm()
	if err != nil {
		t.Fatal(err)
	}
	want, err := source.Stamp(t.Context(), wasm)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(source.StampFile)
	if err != nil || string(got) != want {
		t.Fatalf("the built-in parsers or the SDK changed after the module was built; run `go generate ./plugins/...` (%v)\ncommitted:\n%snow:\n%s", err, got, want)
	}
}
