// Command generate builds the built-in parsers into the current folder.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"benchline/plugins/internal/builtin/source"
)

func main() {
	if err := generate(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "generate the built-in parsers:", err)
		os.Exit(1)
	}
}

func generate(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "benchline-parsers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	built := filepath.Join(dir, "parsers.wasm")
	if err := source.Go(ctx, "build", "-buildmode=c-shared", "-ldflags=-s -w -buildid=", "-o", built, source.Package).Run(); err != nil {
		return err
	}
	wasm, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	stamp, err := source.Stamp(ctx, wasm)
	if err != nil {
		return err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	defer encoder.Close()
	if err := os.WriteFile("parsers.wasm.zst", encoder.EncodeAll(wasm, nil), 0o644); err != nil {
		return err
	}
	return os.WriteFile(source.StampFile, []byte(stamp), 0o644)
}
