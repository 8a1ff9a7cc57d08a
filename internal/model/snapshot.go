package model

import (
	"regexp"
	"slices"
	"strings"
)

// snapshot is a build from a branch, whose place among the releases only its first run can tell.
type snapshot struct {
	// series is the branch's numbers, as 5 and 0 in v5.0.x. It is empty for the trunk.
	series []string
	// stamp is a nightly build's date and time.
	stamp string
	// isPackage marks a package that has a hash for its patch level, and may be any release of its series.
	isPackage bool
}

var (
	// Open MPI's branches and nightly builds: v5.0.x, v5.0.x-202412110241-2a43602, main-202412110241-2a43602.
	seriesBranch = regexp.MustCompile(`^(\d+(?:\.\d+)?)\.x(?:[-_](20\d{6,12})\b|[-_+]|$)`)
	trunkNightly = regexp.MustCompile(`^(?:main|master)[-_](20\d{6,12})\b`)
	// UCX's own .deb: 1.17.9c4dd57.
	hashedPatch = regexp.MustCompile(`^(\d+\.\d+)\.([0-9a-f]{7,})(?:[-+~]|$)`)
)

func parseSnapshot(text string) (snapshot, bool) {
	if match := seriesBranch.FindStringSubmatch(text); match != nil {
		series, _ := parseNumbers(match[1])
		return snapshot{series: series, stamp: match[2]}, true
	}
	if match := trunkNightly.FindStringSubmatch(text); match != nil {
		return snapshot{stamp: match[1]}, true
	}
	if match := hashedPatch.FindStringSubmatch(text); match != nil && isGitHash(match[2]) {
		series, _ := parseNumbers(match[1])
		return snapshot{series: series, isPackage: true}, true
	}
	return snapshot{}, false
}

// endOf is a place after every release of a series.
func endOf(series []string) release {
	return release{numbers: append(slices.Clip(series), strings.Repeat("9", 30))}
}

// place is the release that the snapshot follows, given those that ran before it.
func (s snapshot) place(ran []release) release {
	var highest *release
	for i, r := range ran {
		inSeries := true
		for at, number := range s.series {
			inSeries = inSeries && r.number(at) == number
		}
		if inSeries && (highest == nil || r.compare(*highest) > 0) {
			highest = &ran[i]
		}
	}
	switch {
	case highest != nil && len(s.series) == 0:
		// The trunk is ahead of every patch release, even of those still to come.
		return endOf([]string{highest.number(0), highest.number(1)})
	case highest != nil:
		return *highest
	case s.isPackage:
		return release{numbers: s.series}
	}
	return endOf(s.series)
}
