package model

import (
	"slices"
	"strings"
	"time"
)

// Selector picks runs. The zero value picks every run.
type Selector struct {
	// Terms are sorted by key.
	Terms []Term
	// Since is inclusive and Until exclusive; zero means unbounded.
	Since, Until time.Time
}

// Term asks for a value under a full key such as "stack.ucx". An empty value
// asks for the key to be absent.
type Term struct{ Key, Value string }

// Subject is what a selector looks at.
type Subject struct {
	System         string
	Labels, Params map[string]string
	Origin
}

// Subject is what a selector sees of one of the series' curves.
func (s *Series) Subject(origin Origin) Subject { return Subject{s.System, s.Labels, s.Params, origin} }

// ParseSelector reads comma-separated key=value terms.
func ParseSelector(text string) (Selector, error) {
	var s Selector
	for _, part := range SplitList(text) {
		key, value, found := strings.Cut(part, "=")
		if !found {
			return Selector{}, Errorf(ErrInvalid, `selector %q: %q has no "="; write key=value, as in ucx=1.16.0, and \, for a comma in a value`, text, part)
		}
		if err := s.Add(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return Selector{}, Errorf(ErrInvalid, "selector %q: %w", text, err)
		}
	}
	return s, nil
}

// Add adds a term as users spell it, or a bound of time.
func (s *Selector) Add(key, value string) (err error) {
	switch key {
	case "since":
		s.Since, err = ParseTime(value)
		return err
	case "until":
		s.Until, err = ParseTime(value)
		return err
	}
	if key, err = SelectorKey(key); err != nil {
		return err
	}
	if _, twice := s.Value(key); twice {
		return Errorf(ErrInvalid, "%s is given twice; keep one", key)
	}
	*s = s.With(key, value)
	return nil
}

// SelectorKey gives a key its full spelling: "openucx" is "stack.ucx".
func SelectorKey(key string) (string, error) {
	kind, name, dotted := strings.Cut(key, ".")
	switch {
	case key == "" || !isText(key) || dotted && name == "":
	case !dotted && slices.Contains([]string{"system", "branch", "commit", "job", "run"}, key):
		return key, nil
	case !dotted:
		return "stack." + CanonicalComponent(key), nil
	case kind == "stack":
		return "stack." + CanonicalComponent(name), nil
	case kind == "label" || kind == "param" || kind == "info":
		return key, nil
	}
	return "", Errorf(ErrInvalid, "unknown key %q; use a component's name, stack.NAME, label.KEY, param.KEY, info.KEY, system, branch, commit, job, run, since or until", key)
}

// SplitList splits text at commas, reading `\,` as a comma and `\\` as a
// backslash, and drops empty parts.
func SplitList(text string) []string {
	var parts []string
	var part []byte
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == ',':
			if trimmed := strings.TrimSpace(string(part)); trimmed != "" {
				parts = append(parts, trimmed)
			}
			part = part[:0]
		case text[i] == '\\' && i+1 < len(text) && (text[i+1] == ',' || text[i+1] == '\\'):
			i++
			fallthrough
		default:
			part = append(part, text[i])
		}
	}
	return parts
}

// With returns a copy that asks for value under the full key.
func (s Selector) With(key, value string) Selector {
	s.Terms = append(s.Without(key).Terms, Term{key, value})
	slices.SortFunc(s.Terms, func(a, b Term) int { return strings.Compare(a.Key, b.Key) })
	return s
}

// Without returns a copy that says nothing of the full key.
func (s Selector) Without(key string) Selector {
	s.Terms = slices.DeleteFunc(slices.Clone(s.Terms), func(t Term) bool { return t.Key == key })
	return s
}

// Value returns what the selector asks of the full key, if it names it.
func (s Selector) Value(key string) (string, bool) {
	for _, term := range s.Terms {
		if term.Key == key {
			return term.Value, true
		}
	}
	return "", false
}

// Names reports whether the selector asks for a value under any of the full keys.
func (s Selector) Names(keys ...string) bool {
	return slices.ContainsFunc(s.Terms, func(term Term) bool { return term.Value != "" && slices.Contains(keys, term.Key) })
}

// Versions returns the terms that ask for a version of a component.
func (s Selector) Versions() []Term {
	return slices.DeleteFunc(slices.Clone(s.Terms), func(term Term) bool { return !strings.HasPrefix(term.Key, "stack.") || term.Value == "" })
}

// IsZero reports whether the selector picks everything.
func (s Selector) IsZero() bool { return len(s.Terms) == 0 && s.Since.IsZero() && s.Until.IsZero() }

var listEscaper = strings.NewReplacer(`\`, `\\`, `,`, `\,`)

// String writes the selector so that ParseSelector reads it back.
func (s Selector) String() string {
	var parts []string
	for _, term := range s.Terms {
		key := term.Key
		if short := strings.TrimPrefix(key, "stack."); short != "since" && short != "until" {
			if full, _ := SelectorKey(short); full == key {
				key = short
			}
		}
		parts = append(parts, listEscaper.Replace(key+"="+term.Value))
	}
	if !s.Since.IsZero() {
		parts = append(parts, "since="+s.Since.UTC().Format(time.RFC3339Nano))
	}
	if !s.Until.IsZero() {
		parts = append(parts, "until="+s.Until.UTC().Format(time.RFC3339Nano))
	}
	return strings.Join(parts, ",")
}

// Matches reports whether the subject meets every term. It knows nothing of
// other runs, so a bare version matches all its builds and a branch all its commits.
func (s Selector) Matches(subject Subject) bool {
	if !s.Since.IsZero() && subject.Time.Before(s.Since) || !s.Until.IsZero() && !subject.Time.Before(s.Until) {
		return false
	}
	for _, term := range s.Terms {
		if !term.Accepts(subject.Value(term.Key)) {
			return false
		}
	}
	return true
}

// shortestCommit is the length of git's shortest usual abbreviation.
const shortestCommit = 7

// Accepts reports whether a subject's value under the term's key meets the term.
func (t Term) Accepts(value string) bool {
	switch {
	case value == t.Value:
		return true
	case t.Value == "" || value == "":
		return false
	case t.Key == "commit":
		return len(t.Value) >= shortestCommit && strings.HasPrefix(value, t.Value)
	case strings.HasPrefix(t.Key, "stack."):
		return VersionMatches(t.Value, value)
	}
	return false
}

// Value returns the subject's value under a full key, or "" if it has none.
func (s Subject) Value(key string) string {
	kind, name, _ := strings.Cut(key, ".")
	switch kind {
	case "system":
		return s.System
	case "label":
		return s.Labels[name]
	case "param":
		return s.Params[name]
	case "run":
		return s.Run
	}
	if s.Context == nil {
		return ""
	}
	switch kind {
	case "stack":
		return s.Stack[name]
	case "info":
		return s.Info[name]
	case "branch":
		return s.Branch
	case "commit":
		return s.Commit
	case "job":
		return s.Job
	}
	return ""
}

// MatchesRun reports whether the run, or any one of its tables, meets the selector. Runs are listed by their stated time.
func (s Selector) MatchesRun(r *Run) bool {
	matches := func(labels, params, info map[string]string) bool {
		origin := r.origin(info)
		origin.Time = r.Time
		return s.Matches(Subject{r.System, r.LabelsOf(labels), params, origin})
	}
	return matches(nil, r.Params, nil) ||
		slices.ContainsFunc(r.Tables, func(t Table) bool { return matches(t.Labels, t.Params, t.facts()) }) ||
		slices.ContainsFunc(r.Failures, func(f Failure) bool { return matches(f.Labels, r.Params, nil) })
}
