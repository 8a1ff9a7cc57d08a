package launch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
)

// The first collector kept neither slots nor every variable that is now a label, so Upgrade cannot give those.
// Today's collector therefore says what its launch would have come to, and such runs can be found and completed.
const (
	// FormerKey is the info that lists where the first collector's record of a launch would differ, with that record's values.
	FormerKey = "formerly"
	// AssumedKey is the info that lists what a run of the first collector was given. A run that states it is given nothing.
	AssumedKey = "assumed"
)

// Former gives the value of FormerKey for a launch, of which today's collector has recorded the metadata.
// record must store entries as it did, without secrets and under what the user stated.
func Former(words []string, site Site, today model.Metadata, redact func([]string) []string, record func(map[string]string) model.Metadata) string {
	call := read(words, site, true)
	entries := call.firstEntries(redact)
	entries["info."+CommandKey], entries["info.kernel"], entries["job"] = today.Info[CommandKey], today.Info["kernel"], today.Job
	if call.Launcher != "" {
		entries["info.hosts"] = cmp.Or(strings.Join(call.offer, ","), site.Hosts)
	}
	was, is := settingOf(Upgrade(record(entries))), settingOf(today)
	for key, value := range is {
		switch was[key] {
		case value:
			delete(was, key)
		case "":
			was[key] = "" // It lacks the key, which the list must say.
		}
	}
	list := listEntries(was)
	if len(list) > longestValue {
		return ""
	}
	return list
}

// settingOf gives the labels, the params and the program's name.
func settingOf(m model.Metadata) map[string]string {
	name, _, _ := strings.Cut(m.Info[ProgramKey], " ")
	return model.Metadata{Labels: m.Labels, Params: m.Params, Info: map[string]string{ProgramKey: name}}.Flat()
}

// IsOfFirstCollector reports whether a run may lack what today's collector records.
func IsOfFirstCollector(stated model.Metadata) bool {
	return IsCollected(stated) && stated.Info[ProgramKey] == "" && stated.Info[AssumedKey] == ""
}

// Unrecorded names what the first collector knew of a collected run's setting, which is equal for runs that it could not tell apart.
// The list holds what today's collector knows beyond that.
func Unrecorded(stated model.Metadata) (setting, list string) {
	known, beyond := settingOf(Upgrade(stated)), map[string]string{}
	for key, former := range entriesOf(stated.Info[FormerKey]) {
		if !strings.HasPrefix(key, "info.") {
			beyond[key] = known[key]
		}
		if known[key] = former; former == "" {
			delete(known, key)
		}
	}
	return model.RunID([]byte(listEntries(known)), model.Metadata{System: cmp.Or(stated.System, model.DefaultSystem)}), listEntries(beyond)
}

// Assume puts a run in the series of the other collector's, given a list from Unrecorded.
// One of the first collector gets the list's entries, and one of today's does without them.
func Assume(stated model.Metadata, list string) model.Metadata {
	m := Upgrade(stated)
	if list == "" {
		return m
	}
	former := entriesOf(stated.Info[FormerKey])
	for key, value := range entriesOf(list) {
		if stated.Info[ProgramKey] != "" {
			value = former[key]
		}
		_ = m.Set(key, value) // They come from metadata.
	}
	_ = m.Set("info."+AssumedKey, list)
	return m
}

// AssumeAmong completes the first collector's runs in a set, where today's runs of their setting all agree.
func AssumeAmong(all []*model.Metadata) {
	lists := map[string][]string{}
	for _, m := range all {
		if m.Info[ProgramKey] == "" {
			continue
		}
		if setting, list := Unrecorded(*m); !slices.Contains(lists[setting], list) {
			lists[setting] = append(lists[setting], list)
		}
	}
	for _, m := range all {
		if !IsOfFirstCollector(*m) {
			continue
		}
		if setting, _ := Unrecorded(*m); len(lists[setting]) == 1 {
			*m = Assume(*m, lists[setting][0])
		}
	}
}

// DescribeAssumed words a list, as "MPICH_A=1, no nodes". It is empty for text that is no list.
func DescribeAssumed(list string) string {
	var parts []string
	entries := entriesOf(list)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, name, _ := strings.Cut(key, "."); entries[key] == "" {
			parts = append(parts, "no "+name)
		} else {
			parts = append(parts, name+"="+entries[key])
		}
	}
	return strings.Join(parts, ", ")
}

// listEntries writes KEY=VALUE words. An empty value says that the key is absent.
func listEntries(entries map[string]string) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		words = append(words, key+"="+entries[key])
	}
	return Quote(words)
}

func entriesOf(list string) map[string]string {
	entries := map[string]string{}
	for _, word := range slices.Concat(split(list, nil)...) {
		key, value, _ := strings.Cut(word, "=")
		if strings.HasPrefix(key, "label.") || strings.HasPrefix(key, "param.") || key == "info."+ProgramKey {
			entries[key] = value
		}
	}
	return entries
}
