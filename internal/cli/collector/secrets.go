package collector

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"benchline/internal/launch"
)

const redacted = "[redacted]"

// IsRedacted reports whether a secret was taken out of a text.
func IsRedacted(text string) bool { return strings.Contains(text, redacted) }

var (
	// namedValue finds the name in --token=x, A_KEY=x, ?sig=x and "Authorization: x".
	namedValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w.-]+)(=|: )`) })
	// shaped finds what is a secret under any name: a URL's user, and well-known kinds of token.
	shaped = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(://)[^/\s@]+(@)|(\bBearer )[\w.~+/=-]{8,}|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|ASIA)[\w-]{16,}`)
	})
)

// secrets remembers secret values, to hide them wherever else they turn up.
type secrets struct{ values []string }

func secretsOf(env environment) *secrets {
	s := &secrets{}
	s.learn(env)
	return s
}

func (s *secrets) learn(env environment) {
	for name, value := range env {
		if launch.IsSecretName(name) {
			s.add(name, value)
		}
	}
}

// add ignores a value so ordinary that hiding it everywhere could change a
// measurement or a benchmark's name. Beside its name it is hidden all the same.
func (s *secrets) add(name, value string) {
	value = strings.TrimSpace(value)
	numeric := strings.Trim(value, "0123456789.-+e") == "" && len(value) < 16
	mixed := len(value) >= 8 && strings.ContainsAny(value, "0123456789")
	if numeric || len(value) < 6 || !launch.IsPlainlySecret(name) && !mixed && len(value) < 20 || slices.Contains(s.values, value) {
		return
	}
	s.values = append(s.values, value)
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
}

// redact hides the values of secret options and assignments, and remembers them.
func (s *secrets) redact(words []string) []string {
	safe := slices.Clone(words)
	for i, word := range words {
		if i > 0 && launch.IsSecretName(words[i-1]) && !strings.ContainsAny(words[i-1], "= ") {
			option := strings.HasPrefix(words[i-1], "-") && !strings.HasPrefix(word, "--")
			if option || i > 1 && slices.Contains(launch.PairOptions(), strings.TrimLeft(words[i-2], "-")) {
				s.add(words[i-1], word)
				safe[i] = redacted
				continue
			}
		}
		for _, match := range namedValue().FindAllStringSubmatchIndex(word, -1) {
			if name, value := word[match[2]:match[3]], word[match[1]:]; launch.IsSecretName(name) {
				s.add(name, value)
				s.add(name, value[:valueLength(value)])
				safe[i] = word[:match[1]] + redacted
				break
			}
		}
	}
	return safe
}

// valueLength measures the shell word at the start of text.
func valueLength(text string) int {
	var quote byte
	for i := range len(text) {
		switch c := text[i]; {
		case quote == 0 && strings.IndexByte(" \t\n;&|", c) >= 0:
			return i
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == quote:
			quote = 0
		}
	}
	return len(text)
}

// scrubOutput hides the known values, and changes nothing else.
func (s *secrets) scrubOutput(text string) string {
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, redacted)
	}
	return text
}

// scrub makes one value of metadata safe.
func (s *secrets) scrub(text string) string {
	return hideAfter(namedValue(), shaped().ReplaceAllString(s.scrubOutput(text), "${1}${3}"+redacted+"${2}"))
}

// scrubScript also hides what follows "--password" or "--mca a_key" and a space.
func (s *secrets) scrubScript(script string) string {
	spaced := regexp.MustCompile(`(?:^|\s)(?:--?(?:` + strings.Join(launch.PairOptions(), "|") + `)\s+|-)([\w.-]+)\b`)
	return hideAfter(spaced, s.scrub(script))
}

// hideAfter hides the word after each match whose first group is a secret's name.
func hideAfter(pattern *regexp.Regexp, text string) string {
	matches := pattern.FindAllStringSubmatchIndex(text, -1)
	for _, match := range slices.Backward(matches) {
		value := strings.TrimLeft(text[match[1]:], " \t")
		if launch.IsSecretName(text[match[2]:match[3]]) && value != "" && value[0] != '=' && !strings.HasPrefix(value, redacted) {
			text = text[:len(text)-len(value)] + redacted + value[valueLength(value):]
		}
	}
	return text
}

// WithoutSecrets hides what a script assigns to secret names, and what is shaped like a token.
func WithoutSecrets(script string) string { return new(secrets).scrubScript(script) }
