package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"benchline/internal/model"
	"benchline/plugins"
	"benchline/storage"
)

const (
	pluginListKey = "installed"
	// reloadAfter spaces the attempts to load a module that failed to.
	reloadAfter = time.Minute
)

// library keeps the loaded modules in step with the store's list, which any server may change.
type library struct {
	host      *plugins.Host
	store     *storage.Store
	records   storage.Records[pluginList]
	builtin   *plugins.Module
	maxPoints int
	logger    *slog.Logger

	mutex  sync.Mutex
	loaded map[string]*loadedModule
}

type loadedModule struct {
	// users and retired are guarded by the library's mutex.
	users   int
	retired bool

	once   sync.Once
	module *plugins.Module
	err    error
	tried  time.Time
}

func newLibrary(ctx context.Context, host *plugins.Host, store *storage.Store, maxPoints int, logger *slog.Logger) (*library, error) {
	builtin, err := host.Builtin(ctx)
	return &library{
		host: host, store: store, records: storage.RecordsOf[pluginList](store, "plugins"),
		builtin: builtin, maxPoints: maxPoints, logger: logger, loaded: map[string]*loadedModule{},
	}, err
}

func (l *library) list(ctx context.Context) (pluginList, error) {
	list, err := l.records.Get(ctx, pluginListKey)
	if errors.Is(err, model.ErrNotFound) {
		return pluginList{}, nil
	}
	return list, err
}

// read parses with the built-in and the installed modules, and with trial if it is not empty.
func (l *library) read(ctx context.Context, raw []byte, stated model.Metadata, trial []byte) (*model.Run, error) {
	list, err := l.list(ctx)
	if err != nil {
		return nil, err
	}
	l.retireInactive(list)
	return l.readWith(ctx, list, raw, stated, trial)
}

func (l *library) readWith(ctx context.Context, list pluginList, raw []byte, stated model.Metadata, trial []byte) (*model.Run, error) {
	options := ReaderOptions{Builtin: l.builtin, MaxPoints: l.maxPoints}
	var warnings []model.Warning
	for _, installed := range list.Modules {
		if !installed.Active {
			continue
		}
		loaded := l.acquire(ctx, installed.SHA256)
		defer l.release(loaded)
		switch {
		case loaded.err == nil:
			options.Installed = append(options.Installed, loaded.module)
		case isPassing(loaded.err):
			return nil, loaded.err
		default:
			warnings = append(warnings, model.Warning{Text: fmt.Sprintf("the plugin %s could not be loaded, so it did not read this run: %v", installed.Parsers[0].Name, loaded.err)})
		}
	}
	if len(trial) > 0 {
		module, err := l.host.Load(ctx, trial)
		if err != nil {
			return nil, err
		}
		defer module.Close()
		options.Installed = append(options.Installed, module)
	}
	run, err := NewReader(options).Read(ctx, raw, stated)
	if err != nil {
		return nil, err
	}
	run.Warnings = append(run.Warnings, warnings...)
	return run, nil
}

func isPassing(err error) bool {
	return errors.Is(err, model.ErrUnavailable) || errors.Is(err, model.ErrBusy)
}

func (l *library) acquire(ctx context.Context, sha256 string) *loadedModule {
	l.mutex.Lock()
	loaded := l.loaded[sha256]
	if loaded == nil {
		loaded = &loadedModule{}
		l.loaded[sha256] = loaded
	}
	loaded.users++
	l.mutex.Unlock()

	loaded.once.Do(func() {
		// Others wait for this load, so it must outlive the request that began it.
		ctx := context.WithoutCancel(ctx)
		var wasm []byte
		if wasm, loaded.err = l.store.Module(ctx, sha256); loaded.err == nil {
			loaded.module, loaded.err = l.host.Load(ctx, wasm)
		}
		if loaded.tried = time.Now(); loaded.err != nil {
			l.logger.Error("loading an installed plugin", "module", sha256, "error", loaded.err)
		}
	})
	if loaded.err != nil && (isPassing(loaded.err) || time.Since(loaded.tried) > reloadAfter) {
		l.mutex.Lock()
		if l.loaded[sha256] == loaded {
			delete(l.loaded, sha256)
		}
		l.mutex.Unlock()
	}
	return loaded
}

func (l *library) release(loaded *loadedModule) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	loaded.users--
	loaded.closeIfDone()
}

func (l *library) retireInactive(list pluginList) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, installed := range list.Modules {
		if loaded := l.loaded[installed.SHA256]; loaded != nil && !installed.Active {
			delete(l.loaded, installed.SHA256)
			loaded.retired = true
			loaded.closeIfDone()
		}
	}
}

func (m *loadedModule) closeIfDone() {
	if m.retired && m.users == 0 && m.module != nil {
		_ = m.module.Close() // nothing of it is in use, and nothing could be done
	}
}
