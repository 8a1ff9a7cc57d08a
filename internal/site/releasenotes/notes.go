// Package releasenotes keeps the release notes of components' versions, and imports
// them from the .changes files of RPM packages.
package releasenotes

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	longestNote = 256 << 10
	longestName = 200
)

// Book holds a site's release notes, one for each version of a component.
type Book struct {
	records storage.Records[model.ReleaseNote]
}

// New opens the book of a store.
func New(store *storage.Store) *Book {
	return &Book{storage.RecordsOf[model.ReleaseNote](store, "notes")}
}

// Put attaches a note to a version, in place of any that it had.
func (b *Book) Put(ctx context.Context, note model.ReleaseNote) error {
	note, err := tidy(note)
	if err != nil {
		return err
	}
	return b.records.Put(ctx, key(note.Component, note.Version), note)
}

// Delete removes a version's note.
func (b *Book) Delete(ctx context.Context, component, version string) error {
	if err := errors.Join(checkName("component", component), checkName("version", version)); err != nil {
		return err
	}
	err := b.records.Delete(ctx, key(component, version))
	if errors.Is(err, model.ErrNotFound) {
		return model.Errorf(model.ErrNotFound, "%s %s has no release note; `benchline notes list` shows those that exist", component, version)
	}
	return err
}

// List returns the notes of a component, or of all if it is empty, oldest version first.
func (b *Book) List(ctx context.Context, component string) ([]model.ReleaseNote, error) {
	prefix := ""
	if component != "" {
		prefix = key(component, "")
	}
	notes, err := b.records.All(ctx, prefix)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(notes, func(a, b model.ReleaseNote) int {
		if a.Component != b.Component {
			return strings.Compare(a.Component, b.Component)
		}
		return model.CompareVersions(a.Version, b.Version)
	})
	return append([]model.ReleaseNote{}, notes...), nil
}

// ImportChanges stores a note for each version that a .changes file announces.
// It stores nothing if the file is refused.
func (b *Book) ImportChanges(ctx context.Context, component string, file []byte) ([]model.ReleaseNote, error) {
	if err := checkName("component", component); err != nil {
		return nil, err
	}
	notes, err := readChanges(model.CanonicalComponent(component), file)
	if err != nil {
		return nil, err
	}
	for i := range notes {
		if notes[i], err = tidy(notes[i]); err != nil {
			return nil, err
		}
	}
	for _, note := range notes {
		if err := b.records.Put(ctx, key(note.Component, note.Version), note); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// Between returns the notes of what each change brings, or in a downgrade takes
// away: the versions after the older one, up to and including the newer.
func (b *Book) Between(ctx context.Context, changes []model.VersionChange) ([]model.ReleaseNote, error) {
	between := []model.ReleaseNote{}
	for _, change := range changes {
		if change.Component == "" || change.To == "" {
			continue
		}
		notes, err := b.List(ctx, change.Component)
		if err != nil {
			return nil, err
		}
		for _, note := range notes {
			if spans(change, note.Version) && !slices.Contains(between, note) {
				between = append(between, note)
			}
		}
	}
	return between, nil
}

func spans(change model.VersionChange, version string) bool {
	older, newer := change.From, change.To
	// No version lies between commits or branches, and no build between versions.
	if !model.IsRelease(older) || !model.IsRelease(newer) || !model.IsRelease(version) || strings.Contains(version, "@") {
		return describes(version, newer) && !describes(version, older)
	}
	if model.CompareVersions(older, newer) > 0 {
		older, newer = newer, older
	}
	if describes(version, older) {
		return false
	}
	return describes(version, newer) || model.CompareVersions(older, version) < 0 && model.CompareVersions(version, newer) <= 0
}

func describes(noted, version string) bool {
	return version != "" && model.VersionMatches(noted, version)
}

func plain(version string) string { return model.TrimTag(strings.TrimSpace(version)) }

func key(component, version string) string {
	return url.PathEscape(model.CanonicalComponent(component)) + "/" + plain(version)
}

func tidy(note model.ReleaseNote) (model.ReleaseNote, error) {
	if err := errors.Join(checkName("component", note.Component), checkName("version", note.Version)); err != nil {
		return note, err
	}
	note.Component, note.Version = model.CanonicalComponent(note.Component), plain(note.Version)
	text := decode([]byte(note.Text))
	note.Text = strings.TrimRightFunc(strings.TrimLeft(text, "\n"), unicode.IsSpace)
	switch name := note.Component + " " + note.Version; {
	case note.Text == "":
		return note, model.Errorf(model.ErrInvalid, "the note for %s is empty; send its text, or remove the note", name)
	case len(note.Text) > longestNote:
		return note, model.Errorf(model.ErrTooLarge, "the note for %s has %d bytes and the limit is %d; shorten it", name, len(note.Text), longestNote)
	case strings.ContainsRune(note.Text, 0):
		return note, model.Errorf(model.ErrInvalid, "the note for %s is not text; send plain text", name)
	}
	return note, nil
}

func checkName(what, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return model.Errorf(model.ErrInvalid, "the %s is missing; name both, as in component=ucx and version=1.8.1", what)
	case len(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(strings.TrimSpace(name), unicode.IsControl):
		return model.Errorf(model.ErrInvalid, "the %s %.40q is not a name; write one line of at most %d bytes", what, name, longestName)
	}
	return nil
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	colours  = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
)

func decode(file []byte) string {
	return colours.ReplaceAllString(lineEnds.Replace(model.DecodeText(file)), "")
}
