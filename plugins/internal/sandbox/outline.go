package sandbox

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"benchline/plugins/internal/meter"
)

// Most of a short command's time would go to rewriting and validating code that is compiled already:
// the runtime does not skip that for a module in its cache.
// So a trusted module is also cached as an outline, whose functions are empty, beside the real machine code.
// Should the runtime ever compile an outline instead, every call of it traps.

const outlineFile, factsFile = "outline.wasm", "facts.json"

type facts struct {
	Module meter.Module
	SHA256 string
}

func outlineEntry(config Config, key []byte) entry {
	return entryFor(config, slices.Concat(meter.Revision(), key))
}

// Reopen returns the program that was kept under Config.Key, or nil.
func Reopen(ctx context.Context, config Config) *Program {
	entry := outlineEntry(config, config.Key)
	if config.Key == nil || !entry.intact() {
		return nil
	}
	var known facts
	text, _ := os.ReadFile(filepath.Join(entry.dir, factsFile))
	outline, err := os.ReadFile(filepath.Join(entry.dir, outlineFile))
	if err != nil || json.Unmarshal(text, &known) != nil || known.Module.MemoryBytes > config.Memory {
		return nil
	}
	compiled, err := compileHere(ctx, outline, entry.dir, false)
	if err != nil {
		return nil
	}
	p, _ := newProgram(ctx, compiled, known, config)
	return p
}

// keepOutline lets Reopen find a module that has just been compiled. Like all caching, it may fail unnoticed.
func keepOutline(ctx context.Context, known facts, config Config) {
	code := machineCode(entryFor(config, known.Module.Wasm).dir)
	if code == "" {
		return
	}
	entry, outline := outlineEntry(config, config.Key), known.Module.Outline()
	dir := entry.stage()
	defer os.RemoveAll(dir)
	// Only the runtime knows what it calls a module's file.
	compiled, err := compileHere(ctx, outline, dir, false)
	if err != nil {
		return
	}
	compiled.close()
	known.Module.Wasm = nil
	text, _ := json.Marshal(known)
	name := machineCode(dir)
	if os.Remove(name) == nil && os.Link(code, name) == nil &&
		os.WriteFile(filepath.Join(dir, outlineFile), outline, 0o600) == nil && os.WriteFile(filepath.Join(dir, factsFile), text, 0o600) == nil {
		entry.publish(dir)
	}
}

// machineCode names the one file that the runtime has written in a folder, or is empty.
func machineCode(dir string) string {
	names, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if dir == "" || len(names) != 1 {
		return ""
	}
	return names[0]
}
