package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/plugins/internal/abi"
	"benchline/plugins/sdk"
)

// These tests run the parsers natively, which makes thousands of parses cheap.
// Package ingest reads the same samples through WebAssembly.

func run(t testing.TB, parser sdk.Parser, text string, hints ...string) abi.Result {
	t.Helper()
	decoder := abi.NewDecoder(parser.Name, len(text), model.DefaultLimits().Points)
	_, err := decoder.Write([]byte(parser.Run(text, hints...)))
	result, end := decoder.Result()
	if err != nil || end != nil {
		t.Fatalf("%s printed what the host refuses: %v, %v", parser.Name, err, end)
	}
	return result
}

// read runs every parser that matches, and the general one only if they find nothing.
func read(t testing.TB, text string, hints ...string) (all abi.Result) {
	t.Helper()
	for _, parser := range parsers {
		matches := slices.ContainsFunc(parser.Match, func(match string) bool { return strings.Contains(text, match) })
		if !matches || parser.Name == "general" && len(all.Tables)+len(all.Failures) > 0 {
			continue
		}
		result := run(t, parser, text, hints...)
		if parser.Name == "general" && len(result.Tables) > 0 {
			all.Warnings, all.Stack = nil, result.Stack
		}
		all.Tables = append(all.Tables, result.Tables...)
		all.Failures = append(all.Failures, result.Failures...)
		all.Warnings = append(all.Warnings, result.Warnings...)
		for _, need := range result.Needs {
			all.Warnings = append(all.Warnings, model.Warning{Text: need.Text})
		}
	}
	return all
}

// samples returns the files that need no cleaning, by name.
func samples(t testing.TB) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*/*")
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(text), "<stdout>") {
			texts[filepath.Base(path)] = string(text)
		}
	}
	if len(texts) == 0 {
		t.Fatal("there are no samples")
	}
	return texts
}

func title(table model.Table) string {
	text := table.Benchmark
	for _, key := range slices.Sorted(maps.Keys(table.Params)) {
		text += " " + key + "=" + table.Params[key]
	}
	return text
}

// values lists every point as "benchmark params: metric@size=value unit".
func values(result abi.Result) (list []string) {
	for _, table := range result.Tables {
		name := title(table)
		for _, metric := range table.Metrics {
			for _, point := range metric.Points {
				list = append(list, fmt.Sprintf("%s: %s@%s=%.7g %s", name, metric.Name, point.Size.Number(), point.Value, metric.Unit))
			}
		}
	}
	return list
}

// outline gives each table's title with its headline's points, then the failures.
func outline(result abi.Result) string {
	var parts []string
	for _, table := range result.Tables {
		metric := table.Metrics[slices.IndexFunc(table.Metrics, func(m model.Metric) bool { return m.Headline })]
		part := title(table) + ": " + metric.Name
		for _, point := range metric.Points {
			part += fmt.Sprintf(" %s=%.7g", point.Size.Number(), point.Value)
		}
		parts = append(parts, part)
	}
	for _, failure := range result.Failures {
		if failure.Unreadable {
			parts = append(parts, failure.Benchmark+" unreadable")
		} else {
			parts = append(parts, failure.Benchmark+" failed")
		}
	}
	return strings.Join(parts, " | ")
}

// promise is a text with its outline, and words that a warning or failure must hold.
type promise struct {
	name, text, want, says string
	hints                  []string
}

func keep(t *testing.T, promises []promise) {
	t.Helper()
	for _, p := range promises {
		t.Run(p.name, func(t *testing.T) {
			result := read(t, p.text, p.hints...)
			if got := outline(result); got != p.want {
				t.Errorf("got  %s\nwant %s", got, p.want)
			}
			if said := fmt.Sprint(result.Warnings, result.Failures); !strings.Contains(said, p.says) {
				t.Errorf("nothing says %q in %s", p.says, said)
			}
		})
	}
}
