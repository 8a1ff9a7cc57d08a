package ingest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"benchline/plugins"
)

// samples holds real output, and files written to show a format that needs hardware to print.
const samples = "../plugins/parsers/testdata"

var sharedHost = sync.OnceValues(func() (*plugins.Host, error) {
	return plugins.NewHost(context.Background(), plugins.Options{CacheDir: plugins.DefaultCacheDir()})
})

func builtinModule(t testing.TB) *plugins.Module {
	t.Helper()
	host, err := sharedHost()
	if err != nil {
		t.Fatal(err)
	}
	module, err := host.Builtin(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func builtinReader(t testing.TB) *Reader { return NewReader(ReaderOptions{Builtin: builtinModule(t)}) }

func sample(t testing.TB, name string) []byte {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(samples, "*", name))
	if len(paths) != 1 {
		t.Fatalf("%d samples are named %s", len(paths), name)
	}
	raw, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	return raw
}
