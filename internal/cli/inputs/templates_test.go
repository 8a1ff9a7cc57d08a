package inputs

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestPathsGiveMetadata(t *testing.T) {
	for _, c := range []struct{ template, path, want string }{
		{"{system}/cpu/size{label.nodes}/**", "aws/cpu/size32/osu/a.txt", "label.nodes=32 system=aws"},
		{"**/ucx-{stack.ucx}.txt", "ucx-1.15.0.txt.gz", "stack.ucx=1.15.0"},
		{"**/ompi-{stack.ompi}", "a/b/ompi-4.1.6/c.txt", "stack.openmpi=4.1.6"},
		{"{time}-{stack.ucx}.log", "2020-06-01-1.8.1.log", "stack.ucx=1.8.1 time=2020-06-01T00:00:00Z"},
		{"*_{time}.out", "osu_bw_20200601-1230.out", "time=2020-06-01T12:30:00Z"},
		{"{time}/{time}/{time}", "2020/06/01/a", "time=2020-06-01T00:00:00Z"},
		{"{host}_{host}.txt", "n-1_n-2.txt", "info.hosts=n-1,n-2"},
	} {
		inFolder(t, map[string]string{"r/" + c.path: "x"})
		if got := contents(t, Options{FromPath: []string{c.template}}, "r"); !cmp.Equal(got, []string{c.path + " | x | " + c.want}) {
			t.Errorf("%s gives %q", c.template, got)
		}
	}
}

func TestWhatTemplatesMissIsNamed(t *testing.T) {
	inFolder(t, map[string]string{"r.tar": tarOf(t, map[string]string{"top/aws/cpu/a": "UCX 1.8.\n", "top/aws/cpu/b": "x", "top/aws/gpu/c": "x"})})
	listing, err := Options{FromPath: []string{"{system}/cpu/*"}, FromText: []string{"UCX {stack.ucx}"}, ModTimes: true}.List([]string{"r.tar"})
	must(t, err)
	var out strings.Builder
	must(t, listing.Write(&out, false))
	listing.Tell(&out)
	want := `r.tar/top/aws/cpu/a  stack.ucx=1.8, system=aws, time=2001-09-09T01:46:40Z
  line 1: stack.ucx=1.8
r.tar/top/aws/cpu/b  system=aws, time=2001-09-09T01:46:40Z
  no line matches "UCX {stack.ucx}"
r.tar/top/aws/gpu/c  skipped: no --from-path matches
skipped, as no --from-path matches: r.tar/top/aws/gpu/c
no line matches "UCX {stack.ucx}" in: r.tar/top/aws/cpu/b
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
	for template, want := range map[string]string{"{ucx}": "no key", "a/{system": "does not close", "a/*": "captures nothing", "x/{system}": "matches none"} {
		_, err := Options{FromPath: []string{template}}.List([]string{"r.tar"})
		wantError(t, err, want)
	}
}

func TestALogOfTwoVersionsIsTwoRuns(t *testing.T) {
	inFolder(t, map[string]string{"r/a": "8 0.40\nucx 1.8\non n1\n8 0.41\nucx 1.9\n8 0.42\nucx 2.0\n", "r/b": "ucx 1.8\non n1\n8 0.41\non n2\n8 0.42\n"})
	want := []string{
		"a (from line 1) | 8 0.40\nucx 1.8\non n1\n8 0.41\n | info.hosts=n1 stack.ucx=1.8",
		"a (from line 5) | ucx 1.9\n8 0.42\nucx 2.0\n | info.hosts=n1 stack.ucx=1.9",
		"b | ucx 1.8\non n1\n8 0.41\non n2\n8 0.42\n | from_text=on {host} stack.ucx=1.8",
	}
	if diff := cmp.Diff(want, contents(t, Options{FromText: []string{"ucx {stack.ucx}", "on {host}"}}, "r")); diff != "" {
		t.Error(diff)
	}
}

func TestTimesAreReadAsNamesAndLogsHoldThem(t *testing.T) {
	zone := time.FixedZone("CEST", 2*3600)
	for _, text := range []string{
		"2020-06-01_14-30-00", "20200601T123000Z", "1591014600", "Mon Jun  1 14:30:00 2020", "Mon Jun  1 12:30:00 UTC 2020 on n1",
		"Mon 01 Jun 2020 02:30:00 PM CEST", "2020-06-01 14:30:00, job 7", "2020-06-01T08:30:00-04:00",
		"Mon Jun  1 05:30:00 PDT 2020", "2020-06-01 21:30:00 JST on n1", "2020-06-01 14:30:00 CEST", "2020-06-01 12:30:00 GMT", "2020-06-01 21:30:00 +0900 JST", "Mon, 01 Jun 2020 12:30:00 +0000",
	} {
		if got, err := capturedTime(text, zone); err != nil || got.Unix() != 1591014600 {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	_, err := capturedTime("latest", zone)
	wantError(t, err, "not a time")
	for _, text := range []string{"Mon Jun  1 20:30:00 CST 2020", "2020-06-01 20:30:00 CST"} {
		_, err = capturedTime(text, time.UTC)
		wantError(t, err, "--time-zone")
		if got, err := capturedTime(text, time.FixedZone("CST", 8*3600)); err != nil || got.Unix() != 1591014600 {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
