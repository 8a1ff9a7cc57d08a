package words

import "strings"

// Distinguish shortens the long names in an ordered list to the part in which each differs from its neighbours,
// as 1.19.0-nightly.20260060+g4ecc6c to …20260060+g4ecc6c.
func Distinguish(names []string, most int) []string {
	short := make([]string, len(names))
	for i, name := range names {
		runes := []rune(Printable(name))
		if short[i] = string(runes); len(runes) <= most {
			continue
		}
		start := 0
		for _, neighbour := range []int{i - 1, i + 1} {
			if neighbour >= 0 && neighbour < len(names) {
				start = max(start, sharedStart(runes, []rune(Printable(names[neighbour]))))
			}
		}
		differs := start
		for start > 0 && differs-start < most/2 && !strings.ContainsRune(".-+_~/ ", runes[start-1]) {
			start--
		}
		const worthCutting = 4
		if start >= worthCutting && start < len(runes) {
			runes = append([]rune("…"), runes[start:]...)
		}
		if len(runes) > most {
			runes = append(runes[:most-1], '…')
		}
		short[i] = string(runes)
	}
	return short
}

func sharedStart(a, b []rune) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}
