package model

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// HostKey is the key under which a template captures one host.
const HostKey = "host"

const (
	mostTemplates   = 16
	longestTemplate = 400
	// longestSearch bounds the part of a line in which a template is sought.
	longestSearch = 4 << 10
)

// Template captures metadata from a path or from a line, as in "{system}/size{label.nodes}/**".
type Template struct {
	source  string
	pattern *regexp.Regexp
	keys    []string
	// literal is in every match, and is far cheaper to look for.
	literal []byte
}

// Capture is a value under a flat key of the metadata, or under HostKey.
type Capture struct{ Key, Value string }

var templatePart = regexp.MustCompile(`\{[^{}]*\}|\*\*/|\*\*|\*|[ \t]+|[^{*\t ]+|\{`)

// PathTemplate compiles a template that matches a whole path, or the folders that it starts with.
func PathTemplate(source string) (*Template, error) {
	return compileTemplate(source, "^", "(?:/|$)", func(key string, _ bool) string {
		if key == "label.nodes" || key == "param.ranks" {
			return `\d+`
		}
		if key == "time" {
			// A date holds the dashes that also part the pieces of a name.
			return `\d{4}[-_.]?\d\d[-_.]?\d\d(?:[T_ .-]?\d\d[-_:.h]?\d\d(?:[-_:.m]?\d\d)?Z?)?|\d[^/]*?`
		}
		return `[^/]+?`
	})
}

// textTemplate compiles a template that matches anywhere in a line. A value is one word,
// unless it is a time or the template goes on with a mark such as a quote.
func textTemplate(source string) (*Template, error) {
	return compileTemplate(source, "", "", func(key string, closed bool) string {
		switch {
		case key == HostKey:
			return `\w(?:[\w.-]*\w)?`
		case key == "label.nodes" || key == "param.ranks" || key == "exit_code":
			return `\d+`
		case closed:
			return `\S.*?`
		case key == "time":
			return `\S.*`
		}
		return `\S*[^\s,;.:)\]"']`
	})
}

// compileTemplate asks value for each key's pattern. closed says that a mark, and no space, follows it.
func compileTemplate(source, start, end string, value func(key string, closed bool) string) (*Template, error) {
	if len(source) > longestTemplate || strings.Contains(source, "\n") || !isText(source) {
		return nil, Errorf(ErrInvalid, "the template %.40q must be one line of text, of at most %d bytes", source, longestTemplate)
	}
	t, pattern := &Template{source: source}, start
	parts := templatePart.FindAllString(strings.TrimSuffix(strings.TrimSpace(source), "/"), -1)
	for i, part := range parts {
		switch {
		case part == "**/":
			pattern += `(?:.*?/)??`
		case part == "**":
			pattern += `.*?`
		case part == "*":
			pattern += `[^/]*?`
		case part == "{":
			return nil, Errorf(ErrInvalid, "the template %q opens a brace and does not close it; write a key as {stack.ucx}, and * for a brace in the text", source)
		case part[0] == '{':
			key := strings.TrimSpace(part[1 : len(part)-1])
			if err := t.addKey(key); err != nil {
				return nil, err
			}
			pattern += "(" + value(key, i+1 < len(parts) && strings.IndexByte(`"')]|`, parts[i+1][0]) >= 0) + ")"
		case strings.TrimSpace(part) == "":
			pattern += `\s+`
		default:
			pattern += regexp.QuoteMeta(part)
			if len(part) > len(t.literal) {
				t.literal = []byte(part)
			}
		}
	}
	if len(t.keys) == 0 {
		return nil, Errorf(ErrInvalid, "the template %q captures nothing; put a key in braces, as in ucx-{stack.ucx}", source)
	}
	var err error
	t.pattern, err = regexp.Compile(pattern + end)
	return t, err
}

func (t *Template) addKey(key string) error {
	if key != HostKey && (key == "from_text" || new(Metadata).Set(key, "") != nil) {
		return Errorf(ErrInvalid, "the template %q names {%s}, which is no key; use host, system, stack.NAME, label.KEY, param.KEY, info.KEY, time, job, branch or commit", t.source, key)
	}
	if key != HostKey && key != "time" && slices.Contains(t.keys, key) {
		return Errorf(ErrInvalid, "the template %q names {%s} twice; write * for one of them", t.source, key)
	}
	t.keys = append(t.keys, key)
	return nil
}

func (t *Template) String() string { return t.source }

// Keys lists what the template captures, in order.
func (t *Template) Keys() []string { return t.keys }

// Match returns what the template captures from a path or a line, or nil.
func (t *Template) Match(text []byte) []Capture {
	if !bytes.Contains(text, t.literal) {
		return nil
	}
	groups := t.pattern.FindSubmatch(text)
	if groups == nil {
		return nil
	}
	captures := make([]Capture, len(t.keys))
	for i, key := range t.keys {
		captures[i] = Capture{key, strings.ToValidUTF8(string(bytes.TrimSpace(groups[i+1])), "")}
	}
	if _, rest, found := strings.Cut(t.source, "{host}"); found {
		if between, _, twice := strings.Cut(rest, "{host}"); twice && between != "" {
			at := slices.Index(t.keys, HostKey)
			splitEvenly(&captures[at], &captures[at+1], between)
		}
	}
	return captures
}

// splitEvenly parts two hosts at the middle separator where their own names hold it too, as in node-01-node-02.
func splitEvenly(first, second *Capture, separator string) {
	parts := strings.Split(first.Value+separator+second.Value, separator)
	if half := len(parts) / 2; len(parts)%2 == 0 && !strings.ContainsAny(separator, "{*") {
		first.Value, second.Value = strings.Join(parts[:half], separator), strings.Join(parts[half:], separator)
	}
}

// Matches yields the number, from 1, and the captures of each line that matches.
func (t *Template) Matches(text []byte) iter.Seq2[int, []Capture] {
	return func(yield func(int, []Capture) bool) {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			if captures := t.Match(line[:min(len(line), longestSearch)]); captures != nil && !yield(number, captures) {
				return
			}
		}
	}
}

// IsTableKey reports whether the tables of one run can differ in a key.
func IsTableKey(key string) bool {
	kind, _, _ := strings.Cut(key, ".")
	return kind == HostKey || kind == "label" || kind == "param" || kind == "info"
}

// TextTemplates compiles FromText.
func (m Metadata) TextTemplates() (templates []*Template, err error) {
	for source := range strings.Lines(m.FromText) {
		if len(templates) == mostTemplates {
			return nil, Errorf(ErrTooLarge, "the limit is %d templates for a text; give fewer", mostTemplates)
		}
		template, err := textTemplate(strings.TrimSpace(source))
		if err != nil {
			return nil, err
		}
		templates = append(templates, template)
	}
	return templates, nil
}
