package backend

import (
	"strings"

	"benchline/internal/model"
)

// Signature is a Bloom filter of what a run can be selected by. It lets a scan
// of an index pass over nearly every run that a filter rejects without reading it.
type Signature [2]uint64

// Has reports whether a run with this signature may have all of wanted's terms.
func (s Signature) Has(wanted Signature) bool {
	return s[0]&wanted[0] == wanted[0] && s[1]&wanted[1] == wanted[1]
}

// Add includes a value under a selector's full key, or under "benchmark". Values
// that a selector treats as equal set the same bits.
func (s *Signature) Add(key, value string) {
	const shortestCommit = 7
	switch kind, _, _ := strings.Cut(key, "."); {
	case value == "", kind == "info", kind == "run", kind == "system":
		return // Info would fill the filter, and the others have indexes.
	case kind == "commit":
		value = value[:min(len(value), shortestCommit)]
	case kind == "stack":
		value = versionDigits(value)
	}
	hash := Hash(key, value)
	for range 4 {
		s[hash>>6&1] |= 1 << (hash & 63)
		hash >>= 7
	}
}

// versionDigits keeps what every spelling and build of a version shares.
func versionDigits(version string) string {
	version, _, _ = strings.Cut(version, "@")
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, version), "0")
}

func (s *Signature) addAll(prefix string, entries map[string]string) {
	for name, value := range entries {
		s.Add(prefix+name, value)
	}
}

func signatureOf(run *model.Run) (s Signature) {
	s.Add("branch", run.Branch)
	s.Add("commit", run.Commit)
	s.Add("job", run.Job)
	s.Add("benchmark", run.Benchmark)
	s.addAll("stack.", run.Stack)
	s.addAll("label.", run.Labels)
	s.addAll("param.", run.Params)
	for _, table := range run.Tables {
		s.Add("benchmark", table.Benchmark)
		s.addAll("param.", table.Params)
		s.addAll("label.", table.Labels)
	}
	for _, failure := range run.Failures {
		s.Add("benchmark", failure.Benchmark)
		s.addAll("label.", failure.Labels)
	}
	return s
}
