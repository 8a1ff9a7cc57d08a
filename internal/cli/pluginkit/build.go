// Package pluginkit builds a parser's folder into a plugin, and tests a plugin against its samples.
package pluginkit

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"benchline/internal/model"
)

// Build compiles the parser in dir to dir/NAME.wasm, where NAME is the folder's
// name, and returns that path. What the compiler says goes to log.
func Build(ctx context.Context, dir string, log io.Writer) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	// The "./" keeps a name that starts with a hyphen from being taken for an option.
	output := "./" + filepath.Base(absolute) + ".wasm"
	command, advice, err := compiler(ctx, dir, output)
	if err != nil {
		return "", err
	}
	command.Dir, command.Stdout, command.Stderr = dir, log, log
	if err := command.Run(); err != nil {
		return "", model.Errorf(model.ErrInvalid, "%s failed (%w); fix what it reports above%s", filepath.Base(command.Path), err, advice)
	}
	return filepath.Join(dir, output), nil
}

const clangAdvice = "on Debian, apt-get install clang lld wasi-libc libclang-rt-dev-wasm32; elsewhere, put wasi-sdk's bin first on PATH"

// compiler picks the command by the sources in dir, with advice for when it fails.
func compiler(ctx context.Context, dir, output string) (command *exec.Cmd, advice string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, "", model.Errorf(model.ErrInvalid, "%w; name a parser's folder, such as benchline plugin new writes", err)
	}
	sources := map[string][]string{}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' {
			sources[filepath.Ext(name)] = append(sources[filepath.Ext(name)], "./"+name)
		}
	}
	switch {
	case len(sources[".go"]) > 0:
		command = exec.CommandContext(ctx, "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", output, ".")
		command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
		if slices.Contains(sources[".mod"], "./go.mod") {
			command.Env = append(command.Env, "GOWORK=off") // a workspace above it does not list it
		}
		return command, "", installed(command, "install Go 1.24 or later")
	case slices.Contains(sources[".rs"], "./main.rs"):
		rustc, target, err := findRust(ctx)
		return exec.CommandContext(ctx, rustc, "--edition=2021", "--target="+target, "-O", "-Cstrip=debuginfo", "-o", output, "main.rs"), "", err
	case len(sources[".c"]) > 0:
		flags := []string{"--target=wasm32-wasi", "-O2", "-mbulk-memory", "-Wall", "-Wl,--strip-debug", "-Wl,--stack-first", "-Wl,-z,stack-size=1048576", "-o", output}
		command = exec.CommandContext(ctx, "clang", append(flags, sources[".c"]...)...)
		return command, ", or if the WASI library is missing: " + clangAdvice, installed(command, clangAdvice)
	}
	return nil, "", model.Errorf(model.ErrInvalid, "%s holds no *.go, *.c or main.rs; name a parser's folder, or start one with benchline plugin new NAME", dir)
}

func installed(command *exec.Cmd, cure string) error {
	if command.Err != nil {
		return model.Errorf(model.ErrNotFound, "%s is not on PATH; %s", command.Args[0], cure)
	}
	return nil
}

// findRust returns the first rustc on PATH that has the library for WASI, and its name
// for that target. A system's Rust often has it where rustup's, before it, does not.
func findRust(ctx context.Context) (rustc, target string, err error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if rustc = filepath.Join(dir, "rustc"); !filepath.IsAbs(rustc) {
			continue
		}
		for _, target := range []string{"wasm32-wasip1", "wasm32-wasi"} {
			library, err := exec.CommandContext(ctx, rustc, "--print=target-libdir", "--target="+target).Output()
			if files, _ := os.ReadDir(strings.TrimSpace(string(library))); err == nil && len(files) > 0 {
				return rustc, target, nil
			}
		}
	}
	return "", "", model.Errorf(model.ErrNotFound, "no rustc on PATH has the WASI target; run rustup target add wasm32-wasip1, or on Debian apt-get install rustc libstd-rust-dev-wasm32 lld")
}
