package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// VersionMatches reports whether a wanted version picks a recorded one: the v
// of a tag is optional, and a bare version picks each of its builds.
func VersionMatches(wanted, recorded string) bool {
	if !strings.Contains(wanted, "@") {
		recorded, _, _ = strings.Cut(recorded, "@")
	}
	return TrimTag(wanted) == TrimTag(recorded)
}

// TrimTag drops the v of a tag such as v1.8.1.
func TrimTag(version string) string {
	if len(version) > 1 && (version[0] == 'v' || version[0] == 'V') && isDigit(version[1]) {
		return version[1:]
	}
	return version
}

// CompareVersions orders two versions by their text alone, as their makers mean
// them: 1.9 < 1.10.0a1 < 1.10.0rc1 < 1.10.0 < 1.10.0-2.el9 < 1.10.1. Builds and
// spellings of one version are equal. Git hashes and branch names follow all
// releases, alphabetically; OrderVersions places them properly.
func CompareVersions(a, b string) int {
	x, xIsRelease := parseRelease(a)
	y, yIsRelease := parseRelease(b)
	switch {
	case xIsRelease && yIsRelease:
		return x.compare(y)
	case xIsRelease:
		return -1
	case yIsRelease:
		return 1
	}
	a, _, _ = strings.Cut(a, "@")
	b, _, _ = strings.Cut(b, "@")
	return strings.Compare(a, b)
}

// OrderVersions sorts versions, oldest first, given when each first ran.
// Releases sort by number, and builds of one release by first run. A git hash or
// a branch name follows the highest release that had run by its own first run.
func OrderVersions(firstRun map[string]time.Time) []string {
	byTime := slices.SortedFunc(maps.Keys(firstRun), func(a, b string) int {
		return cmp.Or(firstRun[a].Compare(firstRun[b]), CompareVersions(a, b), strings.Compare(a, b))
	})
	places := make(map[string]release, len(byTime))
	var highest release
	for _, version := range byTime {
		place, isRelease := parseRelease(version)
		if !isRelease {
			place = highest
		} else if place.compare(highest) > 0 {
			highest = place
		}
		places[version] = place
	}
	slices.SortStableFunc(byTime, func(a, b string) int { return places[a].compare(places[b]) })
	return append([]string{}, byTime...)
}

// release is a numbered version. The zero value precedes every other.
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

func parseRelease(version string) (release, bool) {
	text, _, _ := strings.Cut(version, "@")
	text = strings.ToLower(TrimTag(text))
	// A packager's epoch says nothing of the software, and other sources leave it out.
	if epoch, rest, found := strings.Cut(text, ":"); found && leading(epoch, isDigit) == epoch {
		text = rest
	}
	if text == "" || !isDigit(text[0]) || isGitHash(text) || strings.HasSuffix(text, ".x") {
		return release{}, false
	}
	var r release
	for {
		number := leading(text, isDigit)
		r.numbers, text = append(r.numbers, strings.TrimLeft(number, "0")), text[len(number):]
		if len(text) < 2 || text[0] != '.' || !isDigit(text[1]) {
			break
		}
		text = text[1:]
	}
	for len(r.numbers) > 1 && r.numbers[len(r.numbers)-1] == "" {
		r.numbers = r.numbers[:len(r.numbers)-1]
	}
	r.suffix = parseSuffix(text)
	return r, true
}

func parseSuffix(text string) []suffixPart {
	var parts []suffixPart
	for separator := byte(0); text != ""; {
		word, number := leading(text, isLetter), leading(text, isDigit)
		if word == "" && number == "" {
			separator, text = text[0], text[1:]
			continue
		}
		text = text[len(word)+len(number):]
		rank, isPrerelease := prereleaseRanks[word]
		// A lone letter is a patch level (1.1.1b) unless a number follows (5.0.0b1).
		isPrerelease = isPrerelease && len(parts) == 0 && separator != '+' && (len(word) > 1 || leading(text, isDigit) != "")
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
	if order := slices.CompareFunc(r.numbers, other.numbers, compareDigits); order != 0 {
		return order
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
