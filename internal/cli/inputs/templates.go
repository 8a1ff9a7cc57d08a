package inputs

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
)

// Match is what a text template found in a file.
type Match struct {
	Template string `json:"template"`
	Count    int    `json:"count"`
	// Line and Values are those of the first match.
	Line   int      `json:"line,omitempty"`
	Values []string `json:"values,omitempty"`
}

func (m Match) String() string {
	if m.Count == 0 {
		return fmt.Sprintf("no line matches %q", m.Template)
	}
	text := fmt.Sprintf("line %d: %s", m.Line, strings.Join(m.Values, ", "))
	if m.Count > 1 {
		text += fmt.Sprintf(" (the first of %d matches)", m.Count)
	}
	return text
}

type templates struct {
	Options
	path, text []*model.Template
}

func (o Options) compile() (t templates, err error) {
	t.Options = o
	for _, source := range o.FromPath {
		template, err := model.PathTemplate(source)
		if err != nil {
			return t, fmt.Errorf("--from-path: %w", err)
		}
		t.path = append(t.path, template)
	}
	if t.text, err = (model.Metadata{FromText: strings.Join(o.FromText, "\n")}).TextTemplates(); err != nil {
		return t, fmt.Errorf("--from-text: %w", err)
	}
	return t, nil
}

// apply completes each file's metadata. A spool's wins over a path's, and a path's over a text's.
func (t templates) apply(l *Listing) error {
	files := l.Files
	l.Files, l.Matches = nil, map[string][]Match{}
	for _, file := range files {
		matched, err := t.fromPath(&file)
		if !matched {
			l.Unmatched = append(l.Unmatched, file.Name)
			continue
		}
		parts := []File{file}
		if err == nil && len(t.text) > 0 {
			parts, err = t.fromText(file, l.Matches)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		for _, part := range parts {
			if t.ModTimes && part.Stated.Time.IsZero() && part.modified.Unix() > 0 {
				part.Stated.Time = part.modified.UTC().Truncate(time.Second)
			}
			l.Files = append(l.Files, part)
		}
	}
	if len(l.Files) == 0 && !t.DryRun {
		return model.Errorf(model.ErrInvalid, "--from-path matches none of the %d files; write it for a path below the folder given, such as %s", len(files), append(files[0].paths, "a/b.txt")[0])
	}
	return nil
}

// fromPath takes what every matching template captures. Of two values for a key the first counts.
func (t templates) fromPath(file *File) (matched bool, err error) {
	for _, template := range t.path {
		for _, path := range file.paths {
			captures := template.Match([]byte(strings.TrimSuffix(path, ".gz")))
			if captures == nil {
				captures = template.Match([]byte(path))
			}
			if captures != nil {
				matched, err = true, cmp.Or(err, t.complete(&file.Stated, captures))
				break
			}
		}
	}
	return matched || len(t.path) == 0, err
}

// complete adds the captures that the metadata lacks.
func (t templates) complete(stated *model.Metadata, captures []model.Capture) error {
	var found model.Metadata
	var hosts, times []string
	for _, c := range captures {
		switch c.Key {
		case model.HostKey:
			hosts = append(hosts, c.Value)
		case "time":
			times = append(times, c.Value)
		default:
			if err := found.Set(c.Key, c.Value); err != nil {
				return err
			}
		}
	}
	err := found.Set("info.hosts", strings.Join(slices.Compact(hosts), ","))
	if err == nil && len(times) > 0 {
		found.Time, err = capturedTime(strings.Join(times, "-"), zoneOr(t.Zone))
	}
	*stated = found.Overlay(*stated)
	return err
}

// hit is a line that one of the text templates matches.
type hit struct {
	line, template int
	captures       []model.Capture
}

// fromText leaves to the reader what tables can differ in, and states the rest.
// A file whose lines give two versions, or two times, holds several runs.
func (t templates) fromText(file File, matches map[string][]Match) ([]File, error) {
	raw, err := file.Bytes()
	if err != nil {
		return []File{file}, nil //nolint:nilerr // Its reader meets the error again, and goes on to the next file.
	}
	if file.isPipe {
		file = file.holding(raw)
	}
	text := model.ToUTF8(raw)
	var hits []hit
	var forTables []string
	first, differs := make([][]model.Capture, len(t.text)), false
	for i, template := range t.text {
		match := Match{Template: template.String()}
		for line, captures := range template.Matches(text) {
			if match.Count++; match.Count == 1 {
				first[i], match.Line = captures, line
			}
			differs = differs || !slices.Equal(ofRun(captures), ofRun(first[i]))
			hits = append(hits, hit{line, i, captures})
		}
		for _, c := range first[i] {
			match.Values = append(match.Values, c.Key+"="+c.Value)
		}
		if match.Count > 0 && slices.ContainsFunc(template.Keys(), model.IsTableKey) {
			forTables = append(forTables, template.String())
		}
		matches[file.Name] = append(matches[file.Name], match)
	}
	if differs {
		return t.split(file, text, hits, first)
	}
	file.Stated.FromText = cmp.Or(file.Stated.FromText, strings.Join(forTables, "\n"))
	for _, captures := range first {
		err = cmp.Or(err, t.complete(&file.Stated, ofRun(captures)))
	}
	return []File{file}, err
}

func ofRun(captures []model.Capture) []model.Capture {
	return slices.DeleteFunc(slices.Clone(captures), func(c model.Capture) bool { return model.IsTableKey(c.Key) })
}

// figures matches a line that looks like a result: one with a decimal that stands alone.
var figures = regexp.MustCompile(`(?:^|[\s,;|])\d+\.\d+(?:[\s,;|]|$)`)

// split starts a run wherever a template captures something new after results.
func (t templates) split(file File, text []byte, hits []hit, current [][]model.Capture) (parts []File, err error) {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.line, b.line) })
	start, startLine, end, number, hasResults := 0, 1, 0, 0, false
	emit := func() {
		part := file.holding(text[start:end:end])
		part.Name, part.Stated = fmt.Sprintf("%s (from line %d)", file.Name, startLine), file.Stated.Clone()
		for _, captures := range current {
			err = cmp.Or(err, t.complete(&part.Stated, captures))
		}
		parts, start, startLine, hasResults = append(parts, part), end, number, false
	}
	for line := range bytes.Lines(text) {
		number++
		isHit := false
		for ; len(hits) > 0 && hits[0].line == number; hits = hits[1:] {
			if hasResults && !slices.Equal(current[hits[0].template], hits[0].captures) {
				emit()
			}
			current[hits[0].template], isHit = hits[0].captures, true
		}
		hasResults = hasResults || !isHit && figures.Match(line)
		end += len(line)
	}
	// A closing line, such as the time at which the job ended, is no run.
	if !hasResults && len(parts) > 0 {
		last := &parts[len(parts)-1]
		*last = last.holding(text[int64(start)-last.size:])
	} else {
		emit()
	}
	return parts, err
}
