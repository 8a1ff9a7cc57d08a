// Package offline parses benchmark output with no server, through the same
// reader and the same WebAssembly parsers that a server uses.
package offline

import (
	"context"
	"errors"
	"fmt"
	"os"

	"benchline/ingest"
	"benchline/plugins"
)

// Reader is an ingest.Reader that owns its plugins.
type Reader struct {
	*ingest.Reader
	host     *plugins.Host
	attached attached
}

// Open loads the built-in parsers and the plugins in the named files. Later plugins win.
func Open(ctx context.Context, pluginFiles []string) (*Reader, error) {
	host, err := plugins.NewHost(ctx, plugins.Options{CacheDir: plugins.DefaultCacheDir()})
	if err != nil {
		return nil, err
	}
	options, err := load(ctx, host, pluginFiles)
	if err != nil {
		return nil, errors.Join(limitError{err}, host.Close())
	}
	return &Reader{Reader: ingest.NewReader(options), host: host}, nil
}

func load(ctx context.Context, host *plugins.Host, pluginFiles []string) (options ingest.ReaderOptions, err error) {
	for _, file := range pluginFiles {
		wasm, err := os.ReadFile(file)
		if err != nil {
			return options, fmt.Errorf("read the plugin: %w; name a .wasm file, such as benchline plugin build makes", err)
		}
		module, err := host.Load(ctx, wasm)
		if err != nil {
			return options, fmt.Errorf("%s: %w", file, err)
		}
		options.Installed = append(options.Installed, module)
	}
	options.Builtin, err = host.Builtin(ctx)
	return options, err
}

// Close frees the plugins.
func (r *Reader) Close() error { return r.host.Close() }
