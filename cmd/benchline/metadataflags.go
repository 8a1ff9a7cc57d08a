package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"benchline/internal/cli/cienv"
	"benchline/internal/model"
	"benchline/internal/words"
)

// metadataFlags gathers what a user says about runs, under flat keys such as "stack.ucx".
type metadataFlags struct {
	// entries keeps empty values, which remove what would otherwise be recorded.
	entries map[string]string
	noCI    bool
}

var metadataUsage = map[string]string{
	"system":    "the `name` of the machine or cluster (default \"default\")",
	"stack":     "a software version, as `NAME=VERSION`; repeatable",
	"label":     "a setting that makes numbers incomparable, as `KEY=VALUE`; repeatable",
	"param":     "a param that the output does not state, as `KEY=VALUE`; repeatable",
	"info":      "a fact to show, as `KEY=VALUE`; repeatable",
	"branch":    "the `name` of the branch; only the main line counts in trends and baselines",
	"commit":    "the commit's `hash`",
	"job":       "the `name` of the allocation that the launches shared",
	"launch":    "a `name` that a server's and a client's output of one launch share",
	"time":      "`when` it ran, in RFC 3339 (default: now)",
	"exit-code": "the benchmark's exit `status`",
	"benchmark": "the benchmark's `name`, for output that does not state it",
	"size":      "the message `size`, for output that does not state it",
	"parser":    "the `name` of the parser to use, for output that it does not recognise",
}

// addFlags adds the named flags, or if none is named, all of them.
func (m *metadataFlags) addFlags(cmd *cobra.Command, names ...string) {
	m.entries = map[string]string{}
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(metadataUsage))
	}
	for _, name := range names {
		cmd.Flags().Func(name, metadataUsage[name], func(value string) error { return m.set(name, value) })
	}
}

func (m *metadataFlags) addCIFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&m.noCI, "no-ci", false, "take nothing from the variables of CI systems and Slurm")
}

func (m *metadataFlags) where() cienv.Context {
	if m.noCI {
		return cienv.Context{}
	}
	return cienv.Detect(os.Getenv)
}

// warnOfMainLine is for a command that is about to store runs.
func (m *metadataFlags) warnOfMainLine(messages io.Writer) {
	if warning := m.where().Warning; warning != "" && m.entries["branch"] == "" {
		fmt.Fprintln(messages, words.Printable("warning: these runs will join the main line, though "+warning+
			"; give --branch and --commit, or --branch main if that is right"))
	}
}

func (m *metadataFlags) set(flag, text string) error {
	if !slices.Contains([]string{"stack", "label", "param", "info"}, flag) {
		return m.add(strings.ReplaceAll(flag, "-", "_"), text)
	}
	// a=1,b=2 is two entries, and UCX_TLS=self,tcp is one.
	pairs := model.SplitList(text)
	if flag == "info" || len(pairs) == 0 || slices.ContainsFunc(pairs, func(pair string) bool { return !strings.Contains(pair, "=") }) {
		pairs = []string{text}
	}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			example := map[string]string{"stack": "ucx=1.18.1", "label": "mode=Release", "param": "ranks=64", "info": "image=ubuntu-24.04"}[flag]
			return fmt.Errorf(`it has no "="; write it like --%s %s`, flag, example)
		}
		if flag == "stack" {
			name = model.CanonicalComponent(name)
		}
		if err := m.add(flag+"."+strings.TrimSpace(name), value); err != nil {
			return err
		}
	}
	return nil
}

func (m *metadataFlags) add(key, value string) error {
	if before, given := m.entries[key]; given && before != value {
		return fmt.Errorf("%s is given twice, as %q and as %q; keep one", key, before, value)
	}
	m.entries[key] = value
	return new(model.Metadata).Set(key, value)
}

// over returns a copy of the metadata with the flags applied.
func (m *metadataFlags) over(metadata model.Metadata) model.Metadata {
	metadata = metadata.Clone()
	for key, value := range m.entries {
		_ = metadata.Set(key, value) // add has checked it.
	}
	return metadata
}
