package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// documented returns "Type.Field type" for each field in the comments of a types.go.
func documented(source []byte) map[string]bool {
	fields, owner := map[string]bool{}, ""
	for _, match := range regexp.MustCompile(`(?m)^//\ttype (\w+)|^//\t\t(\w[^/\n]*)`).FindAllStringSubmatch(string(source), -1) {
		if match[1] != "" {
			owner = match[1]
		} else {
			fields[owner+"."+strings.Join(strings.Fields(match[2]), " ")] = true
		}
	}
	return fields
}

func TestEveryFieldThatTheClientDocumentsIsStillThere(t *testing.T) {
	committed, err := os.ReadFile("../../types.go")
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := generate("../../../../internal/model")
	promised, present := documented(committed), documented(fresh)
	if err != nil || !promised["Band.ChangePct float64"] {
		t.Fatalf("the fields were not found: %v", err)
	}
	for field := range promised {
		if !present[field] {
			t.Errorf("%s is gone, though programs may use it", field)
		}
	}
}
