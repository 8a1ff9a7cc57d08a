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

// IsRelease tells a numbered version from a commit, a branch or a nightly build, which only time can order.
func IsRelease(version string) bool {
	_, isRelease := parseRelease(version)
	return isRelease
}

// CompareVersions orders two versions by their text alone, as their makers mean them:
// 1.9 < 1.10.0a1 < 1.10.0rc1 < 1.10.0 < 1.10.0-2.el9 < 1.10.1 < v1.10.x.
// Builds and spellings of one version are equal.
// Git hashes and other branches follow all releases, alphabetically; OrderVersions places them properly.
func CompareVersions(a, b string) int {
	place := func(version string) (release, string) {
		if r, isRelease := parseRelease(version); isRelease {
			return r, ""
		}
		text := plainVersion(version)
		s, _ := parseSnapshot(text)
		return s.place(nil), text
	}
	x, xText := place(a)
	y, yText := place(b)
	return cmp.Or(x.compare(y), strings.Compare(xText, yText))
}

// OrderVersions sorts versions, oldest first, given when each first ran.
// Releases sort by number, and builds of one release by first run.
// Anything else follows the highest release that had run by its own first run: of its series, if it names one.
// Nightly builds of one branch sort by their stamps.
func OrderVersions(firstRun map[string]time.Time) []string {
	type entry struct {
		version string
		place   release
		stamp   string
	}
	var (
		entries   []*entry
		releases  []release
		highest   release
		nightlies = map[string][]*entry{}
	)
	for _, version := range slices.SortedFunc(maps.Keys(firstRun), func(a, b string) int {
		if order := firstRun[a].Compare(firstRun[b]); order != 0 {
			return order
		}
		return cmp.Or(CompareVersions(a, b), strings.Compare(a, b))
	}) {
		e := &entry{version: version, place: highest}
		if r, isRelease := parseRelease(version); isRelease {
			e.place, releases = r, append(releases, r)
			if r.compare(highest) > 0 {
				highest = r
			}
		} else if s, isSnapshot := parseSnapshot(plainVersion(version)); isSnapshot {
			e.place, e.stamp = s.place(releases), s.stamp
			if branch := strings.Join(s.series, "."); s.stamp != "" {
				nightlies[branch] = append(nightlies[branch], e)
			}
		}
		entries = append(entries, e)
	}
	for _, builds := range nightlies {
		slices.SortStableFunc(builds, func(a, b *entry) int { return strings.Compare(a.stamp, b.stamp) })
		// A build that ran late is still no newer than the next night's.
		for i := len(builds) - 2; i >= 0; i-- {
			if builds[i].place.compare(builds[i+1].place) > 0 {
				builds[i].place = builds[i+1].place
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Or(a.place.compare(b.place), strings.Compare(a.stamp, b.stamp)) })
	ordered := make([]string, len(entries))
	for i, e := range entries {
		ordered[i] = e.version
	}
	return ordered
}
