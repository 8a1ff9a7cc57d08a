package words

import (
	"regexp"
	"strings"
)

var unfitForName = regexp.MustCompile(`[^\p{L}\p{N}._+]+`)

// FileName names a download by what it holds, as in "vm_ucx-1.16.0.csv". Empty parts are left out.
func FileName(extension string, parts ...string) string {
	const longestPart = 50
	fit := make([]string, len(parts))
	for i, part := range parts {
		fit[i] = strings.Trim(unfitForName.ReplaceAllString(Clip(part, longestPart), "-"), "-.")
	}
	return Join("_", fit...) + "." + extension
}
