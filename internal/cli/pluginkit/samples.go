package pluginkit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/words"
	"benchline/plugins"
)

const (
	expectedSuffix = ".expected"
	hintsSuffix    = ".hints"
)

// TestOptions says what Test runs.
type TestOptions struct {
	// Dir holds the folder "samples".
	Dir string
	// Plugin is the module's file.
	Plugin string
	// Update writes the expected results, rather than holding the plugin to them.
	Update bool
	// ShowInput prints each sample as the parser received it.
	ShowInput bool
	Report    io.Writer
}

type tester struct {
	TestOptions
	reader *ingest.Reader
	module *plugins.Module
	parses []plugins.Observation
}

// Test reads each sample as a server would, but with this plugin alone, and
// compares the result with the one expected. It returns how many failed.
func Test(ctx context.Context, options TestOptions) (failed int, err error) {
	samples, err := findSamples(filepath.Join(options.Dir, "samples"))
	if err != nil {
		return 0, err
	}
	wasm, err := os.ReadFile(options.Plugin)
	if err != nil {
		return 0, err
	}
	t := &tester{TestOptions: options}
	host, err := plugins.NewHost(ctx, plugins.Options{
		CacheDir: plugins.DefaultCacheDir(),
		Observe:  func(parse plugins.Observation) { t.parses = append(t.parses, parse) },
	})
	if err != nil {
		return 0, err
	}
	defer host.Close()
	if t.module, err = host.Load(ctx, wasm); err != nil {
		return 0, fmt.Errorf("%s: %w", options.Plugin, err)
	}
	t.reader = ingest.NewReader(ingest.ReaderOptions{Installed: []*plugins.Module{t.module}})
	for _, sample := range samples {
		passed, err := t.check(ctx, sample)
		if err != nil {
			return failed, fmt.Errorf("%s: %w", sample, err)
		}
		if !passed {
			failed++
		}
	}
	return failed, nil
}

func findSamples(dir string) (samples []string, err error) {
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch name, suffix := entry.Name(), filepath.Ext(path); {
		case name[0] == '.' && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && name[0] != '.' && !strings.HasSuffix(name, "~") && suffix != expectedSuffix && suffix != hintsSuffix:
			samples = append(samples, path)
		}
		return nil
	})
	if len(samples) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		return nil, model.Errorf(model.ErrNotFound, "there are no samples; put files of real output in %s", dir)
	}
	return samples, err
}

func (t *tester) check(ctx context.Context, sample string) (passed bool, err error) {
	raw, err := os.ReadFile(sample)
	if err != nil {
		return false, err
	}
	run, err := t.read(ctx, sample, raw)
	if err != nil {
		return false, err
	}
	var notes strings.Builder
	faulted := false
	for _, p := range t.parses {
		if p.Err != nil {
			faulted = true
			fmt.Fprintln(&notes, p.Err)
		} else if p.Stderr != "" {
			fmt.Fprintf(&notes, "standard error:\n%s\n", strings.TrimRight(p.Stderr, "\n"))
		}
	}
	outcome := "FAIL"
	if !faulted { // a fault is never the expected result
		if outcome, err = t.compare(sample, run, &notes); err != nil {
			return false, err
		}
	}
	if len(t.parses) > 0 {
		if input := t.parses[0].Input; t.ShowInput {
			showInput(&notes, string(input))
		} else if outcome != "ok" && !bytes.Equal(input, raw) {
			fmt.Fprintln(&notes, "cleaning changed this sample; --show-input prints what the parser received")
		}
	}
	fmt.Fprintf(t.Report, "%-7s %s\n", outcome, sample)
	for line := range strings.Lines(notes.String()) {
		fmt.Fprint(t.Report, "    ", line)
	}
	return outcome != "FAIL", nil
}

func showInput(notes io.Writer, input string) {
	number := 0
	for line := range strings.Lines(input) {
		number++
		fmt.Fprintf(notes, "%4d | %s\n", number, words.Printable(strings.TrimSuffix(line, "\n")))
	}
}

func (t *tester) compare(sample string, run *model.Run, notes io.Writer) (outcome string, err error) {
	got, path := render(run), sample+expectedSuffix
	want, err := readText(path)
	if err != nil {
		return "", err
	}
	if got == want {
		return "ok", nil
	}
	if run.Status == model.Unparsed {
		t.explainUnparsed(run, notes)
	}
	switch {
	case t.Update:
		return "updated", os.WriteFile(path, []byte(got), 0o666)
	case want == "":
		fmt.Fprintf(notes, "%s is missing; if this result is right, run again with --update\n\n%s", filepath.Base(path), got)
	default:
		fmt.Fprint(notes, udiff.Unified(filepath.Base(path), "the plugin's result", want, got))
	}
	return "FAIL", nil
}

func (t *tester) explainUnparsed(run *model.Run, notes io.Writer) {
	if len(t.parses) == 0 {
		for _, p := range t.module.Parsers() {
			fmt.Fprintf(notes, "%s did not run, as the sample holds none of its matches: %q\n", p.Name, p.Match)
		}
		return
	}
	fmt.Fprintln(notes, "the parser ran, and reported no table with points")
	for _, warning := range run.Warnings {
		if !strings.Contains(warning.Text, "benchline plugin new") { // advice that its author has taken
			fmt.Fprintln(notes, renderWarning(warning))
		}
	}
}

// readText reads a file as it was before editors and checkouts had their way, or "" if there is none.
func readText(path string) (string, error) {
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	text := model.DecodeText(file)
	var clean strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		clean.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
	}
	return clean.String(), nil
}

func (t *tester) read(ctx context.Context, sample string, raw []byte) (*model.Run, error) {
	hints, err := readText(sample + hintsSuffix)
	if err != nil {
		return nil, err
	}
	var stated model.Metadata
	for line := range strings.Lines(hints) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key != "" && key[0] != '#' {
			if err := stated.Add(strings.TrimSpace(key), value); err != nil {
				return nil, fmt.Errorf("in its hints: %w", err)
			}
		}
	}
	t.parses = nil
	return t.reader.Read(ctx, raw, stated)
}
