// Package tuning knows what the libraries' settings are for: which transport
// each belongs to, which cannot matter, and which choose transports and devices.
package tuning

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
)

// MCAPrefix starts the variables that set Open MPI's parameters.
const MCAPrefix = "OMPI_MCA_"

// Side is what is known of one side's configuration.
type Side struct {
	// Effective is what the libraries report, and Stated what the command sets.
	Effective, Stated map[string]string
	Choices           []model.LibraryChoice
	// ManyNodes says that the ranks may be on more than one node.
	ManyNodes bool
}

// Changes lists how two effective configurations differ, the likeliest to matter first.
// A library that only one side describes is left out.
func Changes(base, head Side) []model.SettingChange {
	inBase, inHead := libraries(base.Effective), libraries(head.Effective)
	scopeOf := Scopes(base, head)
	names := slices.AppendSeq(slices.Collect(maps.Keys(base.Effective)), maps.Keys(head.Effective))
	slices.Sort(names)
	var changes []model.SettingChange
	for _, name := range slices.Compact(names) {
		was, had := base.Effective[name]
		is, has := head.Effective[name]
		if IsBuildOption(name) {
			was, is = wordsOnlyIn(was, is), wordsOnlyIn(is, was)
		}
		if had == has && was == is || !inBase[library(name)] || !inHead[library(name)] || IsIncidental(name) {
			continue
		}
		change := model.SettingChange{Setting: name, Scope: scopeOf(name), Stated: base.Stated[name] != "" || head.Stated[name] != ""}
		if had {
			change.Base = &was
		}
		if has {
			change.Head = &is
		}
		changes = append(changes, change)
	}
	Sort(changes)
	return changes
}

// Sort puts first the nearer scope, and within it a changed value before a setting that came or went.
func Sort(changes []model.SettingChange) {
	rank := func(c model.SettingChange) int {
		rank := 2 * slices.Index([]model.Scope{model.InUse, model.General, model.Unused}, c.Scope)
		if c.Base == nil || c.Head == nil {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(changes, func(a, b model.SettingChange) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Setting, b.Setting))
	})
}

// IsBuildOption reports whether a name, such as ucx.configure, is of something that no variable sets.
func IsBuildOption(name string) bool { return strings.Contains(name, ".") }

// wordsOnlyIn keeps the options of one build that another lacks. One that only names another folder is the same.
func wordsOnlyIn(own, other string) string {
	name := func(word string) string {
		before, _, _ := strings.Cut(word, "/")
		return before
	}
	others := strings.Fields(other)
	return strings.Join(slices.DeleteFunc(strings.Fields(own), func(word string) bool {
		return slices.ContainsFunc(others, func(one string) bool { return name(one) == name(word) })
	}), " ")
}

// library is the start of a name, as UCX_ or ucx., which tells the tool that reported it.
func library(name string) string { return name[:strings.IndexAny(name, "_.")+1] }

func libraries(settings map[string]string) map[string]bool {
	found := map[string]bool{}
	for name := range settings {
		found[library(name)] = true
	}
	return found
}

// incidentalWords mark settings that say where things are installed, or what is printed.
var incidentalWords = []string{
	"log", "verbose", "warn", "info", "print", "show", "display", "help", "dump", "version", "dir", "directory", "file", "files", "prefix", "tmpdir", "nodename",
}

// IsIncidental reports whether a difference in an effective setting is not worth showing or trying.
func IsIncidental(name string) bool {
	// Open MPI keeps this one on the stack, so ompi_info prints a value that changes by chance.
	if name == "OMPI_MCA_pml_ucx_multi_send_nb" {
		return true
	}
	words := strings.Split(strings.ToLower(name), "_")
	return words[len(words)-1] == "path" || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(incidentalWords, word) })
}

// Off gives the value that turns off a switch which is on, or nil if the value is no such thing.
func Off(value string) *string {
	if off, isOn := map[string]string{"y": "n", "yes": "no", "try": "no", "on": "off", "true": "false"}[strings.ToLower(value)]; isOn {
		return &off
	}
	return nil
}
