package model

import (
	"cmp"
	"strings"
	"time"
)

// release is a numbered version.
type release struct {
	numbers []string
	suffix  []suffixPart
}

type suffixPart struct {
	rank int
	text string
}

// Ranks of the parts of a suffix. Those below rankEnd precede the release itself.
const (
	rankSnapshot = iota - 4
	rankAlpha
	rankBeta
	rankCandidate
	rankEnd
	rankWord
	rankNumber
)

var prereleaseRanks = map[string]int{
	"dev": rankSnapshot, "snapshot": rankSnapshot, "nightly": rankSnapshot,
	"a": rankAlpha, "alpha": rankAlpha, "b": rankBeta, "beta": rankBeta,
	"pre": rankCandidate, "preview": rankCandidate, "rc": rankCandidate,
}

// plainVersion drops a version's build, the v of its tag, its case and a packager's epoch.
func plainVersion(version string) string {
	text, _, _ := strings.Cut(version, "@")
	text = strings.ToLower(TrimTag(text))
	if epoch, rest, found := strings.Cut(text, ":"); found && leading(epoch, isDigit) == epoch {
		return rest
	}
	return text
}

func parseRelease(version string) (release, bool) {
	text := plainVersion(version)
	if _, isSnapshot := parseSnapshot(text); isSnapshot || text == "" || !isDigit(text[0]) || isGitHash(text) {
		return release{}, false
	}
	numbers, rest := parseNumbers(text)
	// A lone letter is a prerelease in MVAPICH's 2.3a, and a patch level in OpenSSL's 1.1.1b.
	return release{numbers, parseSuffix(rest, len(numbers) == 2)}, true
}

// parseNumbers reads numbers that are parted by dots, without their leading zeros.
func parseNumbers(text string) (numbers []string, rest string) {
	for {
		number := leading(text, isDigit)
		numbers, text = append(numbers, strings.TrimLeft(number, "0")), text[len(number):]
		if len(text) < 2 || text[0] != '.' || !isDigit(text[1]) {
			return numbers, text
		}
		text = text[1:]
	}
}

func parseSuffix(text string, letterIsPrerelease bool) []suffixPart {
	var parts []suffixPart
	for separator := byte(0); text != ""; {
		word, number := leading(text, isLetter), leading(text, isDigit)
		if word == "" && number == "" {
			separator, text = text[0], text[1:]
			continue
		}
		text = text[len(word)+len(number):]
		rank, isPrerelease := prereleaseRanks[word]
		isPrerelease = isPrerelease && len(parts) == 0 && separator != '+'
		if len(word) == 1 && leading(text, isDigit) == "" {
			isPrerelease = isPrerelease && letterIsPrerelease
		}
		switch {
		case isPrerelease:
			parts = append(parts, suffixPart{rank: rank})
		case separator == '~':
			parts = append(parts, suffixPart{rankSnapshot, word}, suffixPart{rankNumber, strings.TrimLeft(number, "0")})
		case word != "":
			parts = append(parts, suffixPart{rankWord, word})
		default:
			parts = append(parts, suffixPart{rankNumber, strings.TrimLeft(number, "0")})
		}
		separator = 0
	}
	return parts
}

func (r release) compare(other release) int {
	for i := range max(len(r.numbers), len(other.numbers)) {
		if order := compareDigits(r.number(i), other.number(i)); order != 0 {
			return order
		}
	}
	for i := range max(len(r.suffix), len(other.suffix)) {
		a, b := r.part(i), other.part(i)
		order := cmp.Compare(a.rank, b.rank)
		if order == 0 && a.rank == rankNumber {
			order = compareDigits(a.text, b.text)
		}
		if order = cmp.Or(order, strings.Compare(a.text, b.text)); order != 0 {
			return order
		}
	}
	return 0
}

// number is "" for a zero, so that 1.10 is 1.10.0.
func (r release) number(i int) string {
	if i < len(r.numbers) {
		return r.numbers[i]
	}
	return ""
}

func (r release) part(i int) suffixPart {
	if i < len(r.suffix) {
		return r.suffix[i]
	}
	return suffixPart{rank: rankEnd}
}

// compareDigits orders numbers of any length that have no leading zeros.
func compareDigits(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// isGitHash also accepts a hash that is all digits, unless it reads as a date.
func isGitHash(text string) bool {
	hex := leading(text, func(c byte) bool { return isDigit(c) || c >= 'a' && c <= 'f' })
	if len(hex) < shortestCommit || strings.HasPrefix(text[len(hex):], ".") {
		return false
	}
	if digits := leading(hex, isDigit); digits == hex && len(digits) >= len("20060102") && digits[:2] == "20" {
		_, err := time.Parse("20060102", digits[:len("20060102")])
		return err != nil
	}
	return true
}

func leading(text string, accepts func(byte) bool) string {
	end := 0
	for end < len(text) && accepts(text[end]) {
		end++
	}
	return text[:end]
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }
