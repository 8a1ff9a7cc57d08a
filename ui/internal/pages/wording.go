package pages

import (
	"cmp"
	"crypto/rand"
	"html/template"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"benchline/internal/model"
	"benchline/internal/words"
	"benchline/ui/internal/assets"
	"benchline/ui/internal/chart"
)

// functions are those that templates may call.
func (s *server) functions() template.FuncMap {
	return template.FuncMap{
		"link":       s.link,
		"asset":      func(name string) string { return s.PathPrefix + assets.Path(name) },
		"nonce":      rand.Text,
		"count":      words.Number,
		"plural":     words.Count,
		"sentence":   func(text string) string { return words.Sentence(capital(text)) },
		"capital":    capital,
		"clipWords":  clipWords,
		"clip":       clip,
		"ago":        func(t time.Time) string { return ago(time.Since(t)) },
		"date":       func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
		"minute":     chart.Minute,
		"instant":    instant,
		"isWebLink":  isWebLink,
		"stateTitle": stateTitle,
		"some":       words.Some,
		"medianGap":  words.MedianGap,
		"join":       strings.Join,
		"stack":      words.Stack,
		"component":  words.Component,
		"keyTitle":   words.Key,
		"unit":       words.Unit,
		"detectable": words.Detectable,
		"band":       func(s model.Series, b model.Band) string { return words.Band(&s, b) },
		"explained":  func(s model.Series, b model.Band) string { return words.Explanations(s.Axis, b) },
		"setting":    words.Setting,
		"origin":     words.Origin,
		"sizesOf":    words.ChoiceSizes,
		"evidence":   words.Evidence,
		"floor":      func(s model.Series, f model.MissedFloor) string { return words.Floor(&s, f) },
		"selector":   selectorTitle,
	}
}

// capital starts a text with a capital, unless it starts with a name such as osu_bw.
func capital(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if first, size := utf8.DecodeRuneInString(text); size > 0 && !strings.ContainsAny(word, "_.=0123456789") {
		return string(unicode.ToUpper(first)) + text[size:]
	}
	return text
}

func clip(length int, text string) string { return words.Clip(text, length) }

// clipWords shortens the long names in a sentence, and keeps the rest of it.
func clipWords(text string) string {
	fields := strings.Fields(text)
	for i, field := range fields {
		fields[i] = words.Clip(field, 48)
	}
	return words.Clip(strings.Join(fields, " "), 400)
}

func ago(age time.Duration) string {
	switch {
	case age < -time.Hour:
		return "in the future"
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return words.Count(int(age.Minutes()), "minute", "minutes") + " ago"
	case age < 48*time.Hour:
		return words.Count(int(age.Hours()), "hour", "hours") + " ago"
	}
	return words.Count(int(age.Hours()/24), "day", "days") + " ago"
}

func instant(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func isWebLink(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}

func stateTitle(state model.FindingState) string {
	if state == model.FalseAlarm {
		return "false alarm"
	}
	return string(state)
}

// valueTitle words a key's value where the key is named nearby.
func valueTitle(value string) string { return cmp.Or(value, "not set") }

// selectorTitle words a selector, as in "UCX 1.16.0, mode=Release".
func selectorTitle(text string) string {
	selector, err := model.ParseSelector(text)
	if err != nil {
		return text
	}
	stack, parts := map[string]string{}, []string{}
	for _, term := range selector.Terms {
		if component, isStack := strings.CutPrefix(term.Key, "stack."); isStack && term.Value != "" {
			stack[component] = term.Value
		} else {
			parts = append(parts, words.Term(term))
		}
	}
	if len(stack) > 0 {
		parts = slices.Insert(parts, 0, words.Stack(stack))
	}
	moment := func(t time.Time) string { return strings.TrimSuffix(chart.Minute(t), " 00:00") }
	switch since, until := selector.Since, selector.Until; {
	case !since.IsZero() && !until.IsZero():
		parts = append(parts, moment(since)+" to "+moment(until))
	case !since.IsZero():
		parts = append(parts, "since "+moment(since))
	case !until.IsZero():
		parts = append(parts, "before "+moment(until))
	}
	return strings.Join(parts, ", ")
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }

// aligned writes a number for a column: two decimals, as benchmarks print them,
// and more only where a small value needs them.
func aligned(value float64) string {
	size := math.Abs(value)
	if size != 0 && size < 0.1 || size >= 1e15 {
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	return english.Sprintf("%.2f", value)
}

var english = message.NewPrinter(language.English)
