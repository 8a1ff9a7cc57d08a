package inputs

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"benchline/internal/model"
	"benchline/internal/words"
)

// ManifestOptions settles what a table leaves open.
type ManifestOptions struct {
	// Columns maps a heading to its meaning: a metadata key, "file", "settings" or "skip".
	Columns map[string]string
	// Zone is that of times that state none. If it is nil they are refused.
	Zone *time.Location
}

// Manifest is a table with a row for each file.
type Manifest struct {
	Files []File
	// Guessed lists the headings that have no known meaning, and were kept as info.
	Guessed []string
}

// The meanings of a column other than a metadata key.
const (
	fileColumn     = "file"
	settingsColumn = "settings"
	skipColumn     = "skip"
)

var headings = map[string]string{
	"file": fileColumn, "filename": fileColumn, "file_name": fileColumn, "path": fileColumn,
	"setting": settingsColumn, "settings": settingsColumn, "label": settingsColumn, "labels": settingsColumn, "skip": skipColumn,
	"time": "time", "date": "time", "timestamp": "time", "started": "time", "started_at": "time", "start_time": "time",
	"system": "system", "branch": "branch", "commit": "commit", "job": "job", "launch": "launch",
	"exit_code": "exit_code", "benchmark": "benchmark", "size": "size", "parser": "parser",
	"ranks": "param.ranks", "transport": "param.transport", "nodes": "label.nodes",
}

func plainHeading(heading string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("_-#", r)
	}), "_")
}

// meaning returns "" for a heading that has none.
func meaning(heading string) string {
	if kind, name, dotted := strings.Cut(heading, "."); dotted && slices.Contains([]string{"label", "param", "stack", "info"}, strings.ToLower(kind)) {
		return strings.ToLower(kind) + "." + name
	}
	plain := plainHeading(heading)
	component := model.CanonicalComponent(strings.TrimSuffix(plain, "_version"))
	if words.IsComponent(component) {
		return "stack." + component
	}
	return headings[plain]
}

func (o ManifestOptions) meaning(heading string) string {
	for name, stated := range o.Columns {
		if plainHeading(name) == plainHeading(heading) {
			return meaning(stated)
		}
	}
	return meaning(heading)
}

// ReadManifest checks every row, so that a mistake stops an upload before it starts.
// Files are found from the manifest's folder.
func ReadManifest(path string, options ManifestOptions) (*Manifest, error) {
	text, err := File{Name: path}.Bytes()
	if err != nil {
		return nil, err
	}
	header, rows, err := readTable(text, func(cells []string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return options.meaning(cell) == fileColumn })
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case header.cells == nil:
		return nil, model.Errorf(model.ErrInvalid, `%s has no column headed "file"; head one so, or name it with --column HEADING=file, and separate columns with tabs, commas or semicolons`, path)
	case len(rows) == 0:
		return nil, model.Errorf(model.ErrInvalid, "%s has no rows under its header; add one for each file", path)
	}
	m := manifestReader{dir: filepath.Dir(path), header: header.cells, times: timeReader{zone: options.Zone}}
	manifest := &Manifest{}
	if manifest.Guessed, err = m.readHeader(options); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, header.line, err)
	}
	if column := slices.Index(m.keys, "time"); column >= 0 {
		for _, row := range rows {
			if column < len(row.cells) {
				m.times.learn(row.cells[column])
			}
		}
	}
	lines := map[string]int{}
	for _, row := range rows {
		file, err := m.readRow(row.cells)
		if first := lines[file.Name]; err == nil && first != 0 {
			err = model.Errorf(model.ErrInvalid, "%s is also on line %d; list each file once", file.Name, first)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, row.line, err)
		}
		manifest.Files, lines[file.Name] = append(manifest.Files, file), row.line
	}
	return manifest, nil
}

type manifestReader struct {
	dir string
	// keys holds the meaning of each heading.
	header, keys []string
	times        timeReader
}

func (m *manifestReader) readHeader(options ManifestOptions) (guessed []string, err error) {
	for name, stated := range options.Columns {
		if !slices.ContainsFunc(m.header, func(heading string) bool { return plainHeading(heading) == plainHeading(name) }) {
			return nil, model.Errorf(model.ErrInvalid, "--column names %q, but the columns are %s; use one of those", name, strings.Join(m.header, ", "))
		}
		if meaning(stated) == "" {
			return nil, model.Errorf(model.ErrInvalid, "--column %s=%s: the meaning is unknown; use a key such as label.%s, stack.NAME, system or time, or file, settings or skip", name, stated, name)
		}
	}
	for _, heading := range m.header {
		key := options.meaning(heading)
		switch {
		case heading == "":
			key = skipColumn // a spreadsheet's margin, or a data frame's index
		case key == "":
			key, guessed = "info."+cmp.Or(plainHeading(heading), heading), append(guessed, heading)
		}
		if other := slices.Index(m.keys, key); other >= 0 && key != skipColumn && key != settingsColumn {
			return nil, model.Errorf(model.ErrInvalid, "the columns %q and %q both mean %s; rename one, or leave it out with --column", m.header[other], heading, key)
		}
		m.keys = append(m.keys, key)
	}
	return guessed, nil
}

func (m *manifestReader) readRow(cells []string) (file File, err error) {
	if len(cells) > len(m.keys) {
		return file, model.Errorf(model.ErrInvalid, "the row has %d cells and the header %d; put quotes around a value that holds the separator", len(cells), len(m.keys))
	}
	for i, cell := range cells {
		switch key := m.keys[i]; {
		case key == skipColumn || slices.Contains([]string{"", "-", "–", "—", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", `\N`}, cell):
		case strings.ContainsRune(cell, unicode.ReplacementChar):
			err = model.Errorf(model.ErrInvalid, "%q is not UTF-8; save the table as CSV UTF-8", cell)
		case strings.Contains(cell, "\n") && !strings.HasPrefix(key, "info.") && key != settingsColumn:
			err = model.Errorf(model.ErrInvalid, "the value runs over several lines; write it on one")
		case key == fileColumn:
			file.Name, err = m.findFile(cell)
		case key == settingsColumn:
			err = addSettings(&file.Stated, cell)
		case key == "time":
			file.Stated.Time, err = m.times.read(cell)
		case strings.HasPrefix(key, "stack.") && mangledVersion.MatchString(cell):
			err = model.Errorf(model.ErrInvalid, "%q looks like a version that a spreadsheet turned into a date or a number; format the column as text, and type it again", cell)
		case key == "param.ranks" || key == "label.nodes" || key == "exit_code":
			err = addWhole(&file.Stated, key, cell)
		default:
			err = file.Stated.Add(key, cell)
		}
		if err != nil {
			return file, fmt.Errorf("column %s: %w", m.header[i], err)
		}
	}
	if file.Name == "" {
		return file, model.Errorf(model.ErrInvalid, "the row names no file; name one, or delete the row")
	}
	return file, nil
}

var (
	mangledVersion = regexp.MustCompile(`^(\d+/\d+/\d+|\d\d\.\d\d\.(19|20)\d\d|\d+,\d+|\d+-[A-Z][a-z]{2}(-\d+)?|\d+\.\d+E\+\d+)$`)
	settingStart   = regexp.MustCompile(`(?:^|[\s,;]+)([A-Za-z_][\w.-]*)=`)
)

func (m *manifestReader) findFile(name string) (string, error) {
	var err error
	for _, name := range []string{name, strings.ReplaceAll(name, `\`, "/")} {
		if !filepath.IsAbs(name) {
			name = filepath.Join(m.dir, name)
		}
		info, statErr := os.Stat(name)
		if statErr == nil && info.IsDir() {
			return "", model.Errorf(model.ErrInvalid, "%s is a folder; give each of its files a row", name)
		} else if statErr == nil {
			return name, nil
		}
		err = cmp.Or(err, explain(name, statErr))
	}
	return "", fmt.Errorf("%w, which starts from the manifest's folder", err)
}

// addWhole reads a count, which a data frame writes as 2.0 and a spreadsheet may write as 2.00E+00.
func addWhole(stated *model.Metadata, key, cell string) error {
	if number, err := strconv.ParseFloat(cell, 64); err == nil && number == float64(int32(number)) {
		cell = strconv.Itoa(int(number))
	}
	return stated.Add(key, cell)
}

// addSettings reads labels written as "UCX_TLS=self,tcp mode=Debug".
func addSettings(stated *model.Metadata, cell string) error {
	if strings.EqualFold(cell, "default") || strings.EqualFold(cell, "none") {
		return nil
	}
	starts := settingStart.FindAllStringSubmatchIndex(cell, -1)
	if len(starts) == 0 || starts[0][0] != 0 {
		return stated.Add("label.setting", cell)
	}
	for i, start := range starts {
		end := len(cell)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if err := stated.Add("label."+cell[start[2]:start[3]], cell[start[1]:end]); err != nil {
			return err
		}
	}
	return nil
}
