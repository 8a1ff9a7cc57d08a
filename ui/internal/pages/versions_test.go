package pages

import (
	"net/url"
	"testing"
)

func TestVersionsAreReadAsPeopleTypeThem(t *testing.T) {
	const both = "stack.openmpi=4.1.6&stack.ucx=1.15.0"
	for text, want := range map[string]string{
		"":                                  "",
		"UCX 1.15.0":                        "stack.ucx=1.15.0",
		"ucx=1.15.0 openmpi=4.1.6":          both,
		"Open MPI 4.1.6, UCX 1.15.0":        both,
		"UCX 1.15.0 Open MPI 4.1.6":         both,
		"openucx = 1.15.0; Open MPI: 4.1.6": both,
		"ucx-1.15.0 openmpi/4.1.6":          both,
		"open-mpi@4.1.6 stack.ucx=1.15.0":   both,
		"Cray MPICH 8.1, HPC-X v2.18":       "stack.cray-mpich=8.1&stack.hpcx=v2.18",
		"ucx=master@4f2a9c1":                "stack.ucx=master@4f2a9c1",
		"ucx 1.19.0-nightly.20260060+g4e":   "stack.ucx=1.19.0-nightly.20260060+g4e",
	} {
		versions, err := parseVersions(text)
		if got, _ := url.QueryUnescape(versions.Encode()); err != nil || got != want {
			t.Errorf("%q gives %q (%v), want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"1.15.0", "UCX", "ucx=", "ucx 1.15.0 1.16.0", "ucx=1.15.0 debug", "ucx=1.15.0 debug openmpi=4", "ucx= openmpi=4"} {
		if versions, err := parseVersions(text); err == nil {
			t.Errorf("%q gives %v", text, versions)
		}
	}
}
