package pages

import (
	"net/url"
	"regexp"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

var (
	assignment = regexp.MustCompile(`\s*=\s*|:\s+`)
	// joinedVersion is a name and a version as packages and modules write them: ucx-1.15.0, openmpi/4.1.6, ucx@1.15.0.
	joinedVersion = regexp.MustCompile(`^(\pL[\w-]*?)[-/@:](v?\d.*)$`)
	looksNumbered = regexp.MustCompile(`^v?\d`)
)

// parseVersions reads versions as people type them, such as "UCX 1.15.0" or "ucx=1.15.0 openmpi=4.1.6", into flat keys.
func parseVersions(text string) (url.Values, error) {
	versions := url.Values{}
	for _, part := range strings.FieldsFunc(assignment.ReplaceAllString(text, "="), func(r rune) bool { return strings.ContainsRune(",;\n", r) }) {
		var pending []string
		for word := range strings.FieldsSeq(part) {
			name, version, found := strings.Cut(word, "=")
			switch joined := joinedVersion.FindStringSubmatch(word); {
			case found:
			case looksNumbered.MatchString(word):
				name, version = "", word
			case joined != nil:
				name, version = joined[1], joined[2]
			default:
				pending = append(pending, word)
				continue
			}
			component := words.ComponentNamed(strings.TrimPrefix(strings.Join(append(pending, name), " "), "stack."))
			if component == "" || strings.Contains(component, " ") || version == "" || strings.Contains(version, "=") {
				return nil, unreadableVersions(part)
			}
			versions.Add("stack."+component, version)
			pending = nil
		}
		if pending != nil {
			return nil, unreadableVersions(part)
		}
	}
	return versions, nil
}

func unreadableVersions(text string) error {
	return model.Errorf(model.ErrInvalid, `%.80q does not pair each component with one version; write "UCX 1.15.0, Open MPI 4.1.6" or "ucx=master openmpi=4.1.6"`, strings.TrimSpace(text))
}

// box is a control that holds metadata.
type box struct {
	field, label string
	parse        func(string) (url.Values, error)
}

var (
	versionsBox = box{"stack", "Versions", parseVersions}
	labelsBox   = box{"labels", "Labels", func(text string) (url.Values, error) { return parseEntries(text, "label.") }}
	otherBox    = box{"other", "Other metadata", func(text string) (url.Values, error) { return parseEntries(text, "") }}
	systemBox   = box{"system", "System", func(text string) (url.Values, error) { return edited(nil, "system", text), nil }}
)

// readBoxes gathers the flat keys of some controls, and names the first control that makes them wrong.
func (v *visit) readBoxes(boxes ...box) (url.Values, error) {
	all := url.Values{}
	for _, b := range boxes {
		entries, err := b.parse(v.typed(b.field))
		for key, values := range entries {
			all[key] = append(all[key], values...)
		}
		if err == nil {
			_, err = model.ParseMetadata(all)
		}
		if err != nil {
			return nil, inField(b.field, b.label, err)
		}
	}
	return all, nil
}

// parseEntries reads lines of key=value, and puts a prefix before each key that lacks it.
func parseEntries(text, prefix string) (url.Values, error) {
	entries := url.Values{}
	for line := range strings.Lines(text) {
		key, value, found := strings.Cut(line, "=")
		if key = strings.TrimSpace(key); key == "time" && prefix == "" {
			value = exactTime(strings.TrimSpace(value))
		}
		if found {
			entries.Add(prefix+strings.TrimPrefix(key, prefix), strings.TrimSpace(value))
		} else if key != "" {
			return entries, model.Errorf(model.ErrInvalid, `the line %q has no "="; write one key=value on each line`, clip(80, key))
		}
	}
	return entries, nil
}
