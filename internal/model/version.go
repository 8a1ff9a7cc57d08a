package model

import "strings"

// VersionMatches reports whether a wanted version picks a recorded one: the v
// of a tag is optional, and a bare version picks each of its builds.
func VersionMatches(wanted, recorded string) bool {
	if !strings.Contains(wanted, "@") {
		recorded, _, _ = strings.Cut(recorded, "@")
	}
	return trimTag(wanted) == trimTag(recorded)
}

func trimTag(version string) string {
	if len(version) > 1 && (version[0] == 'v' || version[0] == 'V') && version[1] >= '0' && version[1] <= '9' {
		return version[1:]
	}
	return version
}
