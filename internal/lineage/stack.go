package lineage

import (
	"hash/maphash"
	"maps"
	"slices"

	"benchline/internal/model"
)

// Stack maps components to their versions.
type Stack = map[string]string

// Selector picks the runs of a stack.
func Selector(stack Stack) model.Selector {
	var selector model.Selector
	for _, component := range slices.Sorted(maps.Keys(stack)) {
		selector.Terms = append(selector.Terms, model.Term{Key: "stack." + component, Value: model.TrimTag(stack[component])})
	}
	return selector
}

var digestSeed = maphash.MakeSeed()

func digestEntry(key, value string) uint64 {
	return maphash.Comparable(digestSeed, [2]string{key, value})
}

// Digest identifies a map's content within this process, without sorting or allocating.
func Digest(entries map[string]string) (sum uint64) {
	for key, value := range entries {
		sum += digestEntry(key, value)
	}
	return sum
}

// Identity is equal for the spellings of one stack. It is a sum, so a component can be taken out again.
func Identity(stack Stack) (sum uint64) {
	for component, version := range stack {
		sum += digestEntry(component, model.TrimTag(version))
	}
	return sum
}

// DifferingKeys lists the keys under which two maps differ, in order.
func DifferingKeys(a, b map[string]string) []string {
	keys := []string{}
	for key, value := range a {
		if value != b[key] {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, inBoth := a[key]; !inBoth {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Differences lists the components in which two stacks differ, or that only one states.
func Differences(a, b Stack) []string {
	return slices.DeleteFunc(DifferingKeys(a, b), func(name string) bool { return model.TrimTag(a[name]) == model.TrimTag(b[name]) })
}

// Changes lists the components whose version differs. That a version is stated at last is no change.
func Changes(base, head Stack) []model.VersionChange {
	changes := []model.VersionChange{}
	for _, name := range Differences(base, head) {
		if base[name] != "" && head[name] != "" {
			changes = append(changes, model.VersionChange{Component: name, From: model.TrimTag(base[name]), To: model.TrimTag(head[name])})
		}
	}
	return changes
}

// Agree reports whether two stacks could be one, each known in part.
func Agree(a, b Stack) bool {
	for name, version := range a {
		if other, inBoth := b[name]; inBoth && model.TrimTag(version) != model.TrimTag(other) {
			return false
		}
	}
	return SameMPI(a, b)
}

// SameMPI is false only where both stacks name an implementation, and they differ.
func SameMPI(a, b Stack) bool {
	first, second := model.MPIOf(a), model.MPIOf(b)
	return first == second || first == "" || second == ""
}

// Undo returns a stack as it would be without some changes.
func Undo(stack Stack, changes []model.VersionChange) Stack {
	undone := maps.Clone(stack)
	for _, change := range changes {
		undone[change.Component] = change.From
	}
	return undone
}
