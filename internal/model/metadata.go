package model

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// DefaultSystem is the system of a run whose uploader names none.
const DefaultSystem = "default"

// Metadata is what an uploader can say about a run.
type Metadata struct {
	System   string            `json:"system,omitempty"`
	Labels   map[string]string `json:"labels,omitzero"`
	Params   map[string]string `json:"params,omitzero"`
	Stack    map[string]string `json:"stack,omitzero"`
	Info     map[string]string `json:"info,omitzero"`
	Branch   string            `json:"branch,omitempty"`
	Commit   string            `json:"commit,omitempty"`
	Job      string            `json:"job,omitempty"`
	Launch   string            `json:"launch,omitempty"`
	Time     time.Time         `json:"time,omitzero"`
	ExitCode int               `json:"exit_code,omitempty"`
	// File names what was uploaded. It has no flat key and no part in a run's id, so a renamed file is the same run.
	File string `json:"file,omitempty"`

	// Hints for text that does not name its benchmark, size or format.
	Benchmark string `json:"benchmark,omitempty"`
	Size      string `json:"size,omitempty"`
	Parser    string `json:"parser,omitempty"`
	// FromText holds templates, one to a line, that take each table's hosts, labels, params and info from the text.
	FromText string `json:"from_text,omitempty"`
}

const metadataKeys = "system, label.KEY, param.KEY, stack.NAME, info.KEY, branch, commit, job, launch, time, exit_code, benchmark, size, parser and from_text"

// ParseMetadata reads metadata from flat keys such as "system" and "stack.ucx".
func ParseMetadata(values url.Values) (Metadata, error) {
	var m Metadata
	for _, key := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[key] {
			if err := m.Add(key, value); err != nil {
				return Metadata{}, err
			}
		}
	}
	return m, nil
}

// Add is Set, but refuses to replace a different value.
func (m *Metadata) Add(key, value string) error {
	before := m.get(key)
	if err := m.Set(key, value); err != nil {
		return err
	}
	if after := m.get(key); before != "" && before != after {
		return Errorf(ErrInvalid, "%s is given twice, as %q and as %q; keep one", key, before, after)
	}
	return nil
}

// Set changes the entry with the given flat key. An empty value removes it.
func (m *Metadata) Set(key, value string) error {
	if !isText(key) || !isText(value) {
		return Errorf(ErrInvalid, "metadata %q must be UTF-8 text without NUL", key)
	}
	value = strings.TrimSpace(value)
	if entries, name := m.entries(key); entries != nil {
		switch {
		case name == "":
			return Errorf(ErrInvalid, "%q lacks a name after the dot, as in stack.ucx or label.nodes", key)
		case strings.Contains(name, "="):
			return Errorf(ErrInvalid, "the name in %q holds an equals sign, so no selector could name it; rename it", key)
		case value == "":
			delete(*entries, name)
		case *entries == nil:
			*entries = map[string]string{name: value}
		default:
			(*entries)[name] = value
		}
		return nil
	}
	var err error
	switch field := m.field(key); {
	case key == "size" && value != "":
		var size Size
		size, err = ParseSize(value)
		m.Size = size.Number()
	case key == "from_text":
		m.FromText = value
		_, err = m.TextTemplates()
	case field != nil:
		*field = value
	case key == "time":
		if m.Time = (time.Time{}); value != "" {
			m.Time, err = ParseTime(value)
		}
	case key == "exit_code":
		if m.ExitCode = 0; value != "" {
			if m.ExitCode, err = strconv.Atoi(value); err != nil {
				err = Errorf(ErrInvalid, "exit_code is %q; give the benchmark's exit status as a whole number", value)
			}
		}
	default:
		err = Errorf(ErrInvalid, "unknown parameter %q; metadata is %s", key, metadataKeys)
	}
	return err
}

// Values returns the metadata as flat keys, the inverse of ParseMetadata.
func (m Metadata) Values() url.Values {
	values := url.Values{}
	for _, key := range []string{"system", "branch", "commit", "job", "launch", "time", "exit_code", "benchmark", "size", "parser", "from_text"} {
		if value := m.get(key); value != "" {
			values.Set(key, value)
		}
	}
	for prefix, entries := range map[string]map[string]string{"label.": m.Labels, "param.": m.Params, "stack.": m.Stack, "info.": m.Info} {
		for name, value := range entries {
			values.Set(prefix+name, value)
		}
	}
	return values
}

// Clone returns a copy that shares no map with m.
func (m Metadata) Clone() Metadata {
	m.Labels, m.Params = maps.Clone(m.Labels), maps.Clone(m.Params)
	m.Stack, m.Info = maps.Clone(m.Stack), maps.Clone(m.Info)
	return m
}

func (m *Metadata) get(key string) string {
	if entries, name := m.entries(key); entries != nil {
		return (*entries)[name]
	}
	switch field := m.field(key); {
	case field != nil:
		return *field
	case key == "time" && !m.Time.IsZero():
		return m.Time.UTC().Format(time.RFC3339Nano)
	case key == "exit_code" && m.ExitCode != 0:
		return strconv.Itoa(m.ExitCode)
	}
	return ""
}

func (m *Metadata) entries(key string) (*map[string]string, string) {
	kind, name, dotted := strings.Cut(key, ".")
	if !dotted {
		return nil, ""
	}
	name = strings.TrimSpace(name)
	switch kind {
	case "label":
		return &m.Labels, name
	case "param":
		return &m.Params, name
	case "stack":
		return &m.Stack, CanonicalComponent(name)
	case "info":
		return &m.Info, name
	}
	return nil, ""
}

func (m *Metadata) field(key string) *string {
	switch key {
	case "system":
		return &m.System
	case "branch":
		return &m.Branch
	case "commit":
		return &m.Commit
	case "job":
		return &m.Job
	case "launch":
		return &m.Launch
	case "benchmark":
		return &m.Benchmark
	case "size":
		return &m.Size
	case "parser":
		return &m.Parser
	case "from_text":
		return &m.FromText
	}
	return nil
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// ParseTime reads an RFC 3339 time, or a date, to the microsecond in UTC.
func ParseTime(text string) (time.Time, error) {
	// An unescaped "+02:00" reaches a server as " 02:00".
	if n := len(text) - len(" 02:00"); n >= len("2006-01-02T15:04:05") && text[n] == ' ' {
		text = text[:n] + "+" + text[n+1:]
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02 15:04:05.999999999Z07:00", "2006-01-02T15:04:05.999999999Z0700", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil && t.UTC().Year() >= 1970 && t.UTC().Year() <= 9999 {
			return t.UTC().Truncate(time.Microsecond), nil
		}
	}
	return time.Time{}, Errorf(ErrInvalid, "%q is not a time; write RFC 3339 with a zone, such as 2026-03-01T14:30:00Z, or a date", text)
}

// MainLine names the branches whose runs count in trends, baselines and
// findings. The zero value means main and master.
type MainLine []string

// Has reports whether a branch is on the main line. No branch at all always is.
func (m MainLine) Has(branch string) bool {
	if len(m) == 0 {
		return branch == "" || branch == "main" || branch == "master"
	}
	return branch == "" || slices.Contains(m, branch)
}
