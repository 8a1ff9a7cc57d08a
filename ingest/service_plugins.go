package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/plugins"
)

// installPatience is how long an installation parses waiting runs before it leaves the rest to the background.
const installPatience = 15 * time.Second

// Plugin is one version of a parser that the site has, or has had.
type Plugin struct {
	model.Parser
	Match   []string `json:"match"`
	Builtin bool     `json:"builtin"`
	// Active is false for a parser that was replaced or removed.
	Active    bool      `json:"active"`
	Installed time.Time `json:"installed,omitzero"`
	By        string    `json:"by,omitempty"`
}

// Installation is the answer to installing or restoring a module.
type Installation struct {
	Module  string   `json:"module"`
	Parsers []Plugin `json:"parsers"`
	// Reparsed counts the waiting runs that could be read before the answer.
	Reparsed int `json:"reparsed"`
}

// pluginList is the stored history of modules, oldest first.
type pluginList struct {
	Modules []installedModule `json:"modules"`
}

type installedModule struct {
	SHA256  string   `json:"sha256"`
	Parsers []Plugin `json:"parsers"`
	Active  bool     `json:"active"`
}

func (m installedModule) has(name string) bool {
	return slices.ContainsFunc(m.Parsers, func(p Plugin) bool { return p.Name == name })
}

// provides reports whether an active module from the given place on has the parser.
func (l pluginList) provides(from int, name string) bool {
	return slices.ContainsFunc(l.Modules[from:], func(m installedModule) bool { return m.Active && m.has(name) })
}

func (l *pluginList) add(module installedModule) {
	l.Modules = slices.DeleteFunc(l.Modules, func(m installedModule) bool { return m.SHA256 == module.SHA256 })
	l.Modules = append(l.Modules, module)
	for i, old := range l.Modules {
		l.Modules[i].Active = old.Active && slices.ContainsFunc(old.Parsers, func(p Plugin) bool { return !l.provides(i+1, p.Name) })
	}
}

// InstallPlugin checks and stores a module, and parses the unparsed runs with it.
// Its parsers replace any of the same names.
func (s *Service) InstallPlugin(ctx context.Context, wasm []byte, by string) (*Installation, error) {
	module, err := s.library.host.Load(ctx, wasm)
	if err != nil {
		return nil, err
	}
	installed := installedModule{SHA256: module.SHA256(), Parsers: describeParsers(module), Active: true}
	for i := range installed.Parsers {
		installed.Parsers[i].Installed, installed.Parsers[i].By = now(), by
	}
	if err := module.Close(); err != nil {
		return nil, err
	}
	if err := s.store.PutModule(ctx, installed.SHA256, wasm); err != nil {
		return nil, err
	}
	if err := s.changePlugins(ctx, func(list *pluginList) error { list.add(installed); return nil }); err != nil {
		return nil, err
	}
	// The queued pass covers a server that dies now, and uploads that crossed the installation.
	if err := s.store.Enqueue(ctx, waitingTask("", time.Now().Add(2*installPatience))); err != nil {
		return nil, err
	}
	read, err := s.parseWaiting(ctx, "", time.Now().Add(installPatience))
	if err != nil {
		s.logger.Warn("the waiting runs are left to the background", "error", err)
	}
	return &Installation{installed.SHA256, installed.Parsers, read}, nil
}

// RestorePlugin installs a stored module again, by its hash or the start of it.
func (s *Service) RestorePlugin(ctx context.Context, sha256, by string) (*Installation, error) {
	list, err := s.library.list(ctx)
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(list.Modules, func(m installedModule) bool {
		return len(sha256) > len(m.SHA256) || m.SHA256[:len(sha256)] != sha256
	})
	if len(matching) != 1 {
		return nil, model.Errorf(model.ErrNotFound, "%d stored modules have a hash that starts with %q; benchline plugin list shows the hashes", len(matching), sha256)
	}
	wasm, err := s.store.Module(ctx, matching[0].SHA256)
	if err != nil {
		return nil, err
	}
	return s.InstallPlugin(ctx, wasm, by)
}

// RemovePlugin takes the modules that hold the named parser out of use. They
// stay stored, and the runs that they read stay as they are.
func (s *Service) RemovePlugin(ctx context.Context, name string) error {
	return s.changePlugins(ctx, func(list *pluginList) error {
		if !list.provides(0, name) {
			return model.Errorf(model.ErrNotFound, "no installed parser is called %q, and built-in ones can only be replaced; benchline plugin list shows them", name)
		}
		for i, module := range list.Modules {
			list.Modules[i].Active = module.Active && !module.has(name)
		}
		return nil
	})
}

// Plugins lists the installed parsers, newest first, and then the built-in ones.
func (s *Service) Plugins(ctx context.Context) ([]Plugin, error) {
	list, err := s.library.list(ctx)
	if err != nil {
		return nil, err
	}
	var all []Plugin
	for i, module := range slices.Backward(list.Modules) {
		for _, parser := range module.Parsers {
			parser.Active = module.Active && !list.provides(i+1, parser.Name)
			all = append(all, parser)
		}
	}
	for _, parser := range describeParsers(s.library.builtin) {
		parser.Builtin, parser.Active = true, !list.provides(0, parser.Name)
		all = append(all, parser)
	}
	return all, nil
}

func describeParsers(module *plugins.Module) []Plugin {
	var described []Plugin
	for _, parser := range module.Parsers() {
		described = append(described, Plugin{Parser: parser.Parser, Match: append([]string{}, parser.Match...), Active: true})
	}
	return described
}

func (s *Service) changePlugins(ctx context.Context, change func(*pluginList) error) error {
	if err := s.library.records.Create(ctx, pluginListKey, pluginList{}); err != nil && !errors.Is(err, model.ErrConflict) {
		return err
	}
	_, err := s.library.records.Update(ctx, pluginListKey, change)
	return err
}
