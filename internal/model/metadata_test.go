package model

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func metadataOf(t *testing.T, query string) (Metadata, error) {
	t.Helper()
	values, err := url.ParseQuery(query)
	if err != nil {
		t.Fatal(err)
	}
	return ParseMetadata(values)
}

func TestMetadataIsReadInOneSpelling(t *testing.T) {
	got, err := metadataOf(t, "system=vm&stack.OpenUCX=1.8.1&stack.ompi=4.0.5%0D&label.UCX_TLS=self,sm&label.gone=&size=4KiB&exit_code=139&time=2026-03-01T14:30:00.1234567+02:00")
	want := Metadata{
		System: "vm", Stack: map[string]string{"ucx": "1.8.1", "openmpi": "4.0.5"}, Labels: map[string]string{"UCX_TLS": "self,sm"},
		Size: "4096", ExitCode: 139, Time: time.Date(2026, 3, 1, 12, 30, 0, 123456000, time.UTC),
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	if again, err := ParseMetadata(got.Values()); err != nil || !cmp.Equal(got, again) {
		t.Errorf("its values read back as %+v, %v", again, err)
	}
}

func TestBadMetadataNamesItsCause(t *testing.T) {
	for query, cause := range map[string]string{
		"systme=x":                        `"systme"`,
		"stack.=1":                        "lacks a name",
		"stack.ucx=1.8&stack.openucx=1.9": "given twice",
		"time=yesterday":                  "not a time",
		"time=2026-03-01T14:30:00":        "with a zone",
		"exit_code=crash":                 "whole number",
		"size=big":                        "not a size",
		"size=-1":                         "not a size",
		"size=NaN":                        "not a size",
		"info.host=a%00b":                 "without NUL",
		"label.%ff=1":                     "UTF-8",
		"label.a%3Db=1":                   "equals sign",
	} {
		if _, err := metadataOf(t, query); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want %q", query, err, cause)
		}
	}
}

// Stored runs and links depend on both hashes. The values were worked out with sha256sum.
func TestIdsNeverChange(t *testing.T) {
	stated := Metadata{System: "vm", Stack: map[string]string{"ucx": "1.8.1"}}
	if got := RunID([]byte("text\n"), stated); got != "6720958b4288174b9d658886" {
		t.Errorf("the run's id is %s", got)
	}
	series := Series{System: "vm", Benchmark: "osu_latency", Metric: "latency", Unit: "us", Params: map[string]string{"ranks": "2"}}
	if got := series.Hash(); got != "b2e1a7b12355cbc1c20e" {
		t.Errorf("the series' id is %s", got)
	}
}

func TestSizesAreNeverRounded(t *testing.T) {
	for size, want := range map[Size]string{0: "0 B", 1000: "1000 B", 1536: "1.5 KiB", 8192: "8 KiB", 8193: "8193 B", 1 << 20: "1 MiB", 1<<20 + 1024: "1025 KiB"} {
		back, err := ParseSize(size.String())
		if size.String() != want || back != size || err != nil {
			t.Errorf("%v is %q, and reads back as %v, %v", float64(size), size, float64(back), err)
		}
	}
}

func TestViewsOfOneLaunchShareItsName(t *testing.T) {
	table := func(launch string) Table {
		return Table{Benchmark: "b", Launch: launch, Metrics: []Metric{{Name: "m", Points: []Point{{8, 1}}}}}
	}
	names := func(run Run) (names []string) {
		for _, curve := range run.Curves() {
			names = append(names, curve.Launch)
		}
		return names
	}
	run := Run{ID: "id", Tables: []Table{table(""), table("a"), table("a"), table("")}}
	if diff := cmp.Diff([]string{"", "id/a", "id/a", ""}, names(run)); diff != "" {
		t.Error(diff)
	}
	run.Launch = "7"
	if diff := cmp.Diff([]string{"7#1", "7#2", "7#2", "7#3"}, names(run)); diff != "" {
		t.Error(diff)
	}
	if run.Excluded = (&Exclusion{}); names(run) != nil {
		t.Error("an excluded run has curves")
	}
}
