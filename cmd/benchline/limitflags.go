package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"benchline/internal/model"
	"benchline/plugins"
)

func addLimitFlags(flags *pflag.FlagSet, uploads *model.Limits, sandbox *plugins.Limits) {
	*uploads = model.DefaultLimits()
	flags.Var((*byteLimit)(&uploads.UploadBytes), "max-upload", "the largest upload, after decompression")
	flags.Var((*countLimit)(&uploads.Points), "max-points", "the most points in an upload")
	flags.Var((*countLimit)(&uploads.MetadataEntries), "max-metadata-entries", "the most entries of metadata")
	flags.Var((*countLimit)(&uploads.KeyBytes), "max-metadata-key", "the most bytes in a metadata key")
	flags.Var((*countLimit)(&uploads.ValueBytes), "max-metadata-value", "the most bytes in a metadata value")

	// These stay zero unless given, and the sandbox applies its own defaults.
	flags.Var((*byteLimit)(&sandbox.ModuleBytes), "max-plugin-size", "the largest plugin module (default 32 MiB)")
	flags.Var((*timeLimit)(&sandbox.CompileTime), "max-compile-time", "the longest that compiling a module may take (default 1m)")
	flags.Var((*byteLimit)(&sandbox.CompileMemoryBytes), "max-compile-memory", "the most memory for compiling a module (default 2 GiB)")
	flags.Var((*byteLimit)(&sandbox.MemoryBytes), "max-parse-memory", "the most memory for one parse (default 256 MiB)")
	flags.Var((*byteLimit)(&sandbox.OutputBytes), "max-parse-output", "the most output from one parse (default 64 MiB)")
	flags.Var((*timeLimit)(&sandbox.ParseTime), "max-parse-time", "the processor time that one parse may use (default 5s)")
	flags.Var((*timeLimit)(&sandbox.ParseTimePerMiB), "max-parse-time-per-mib", "the time added for each MiB of input (default 1s)")
}

type byteLimit int64

func (*byteLimit) Type() string { return "size" }

func (l *byteLimit) String() string {
	if *l == 0 {
		return ""
	}
	return model.Size(*l).String()
}

func (l *byteLimit) Set(text string) error {
	size, err := model.ParseSize(text)
	if err != nil || size < 1 || size > 1<<40 {
		return errors.New("give a size above zero, such as 128MiB")
	}
	*l = byteLimit(size)
	return nil
}

type countLimit int

func (*countLimit) Type() string { return "count" }

func (l *countLimit) String() string { return strconv.Itoa(int(*l)) }

func (l *countLimit) Set(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return errors.New("give a whole number above zero")
	}
	*l = countLimit(count)
	return nil
}

type timeLimit time.Duration

func (*timeLimit) Type() string { return "duration" }

func (l *timeLimit) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (l *timeLimit) Set(text string) error {
	span, err := time.ParseDuration(text)
	if err != nil || span <= 0 {
		return errors.New("give a time above zero, such as 30s")
	}
	*l = timeLimit(span)
	return nil
}
