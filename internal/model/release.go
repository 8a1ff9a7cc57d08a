package model

// IsRelease tells a numbered version from a commit or a branch name, which only time can order.
func IsRelease(version string) bool {
	_, isRelease := parseRelease(version)
	return isRelease
}
