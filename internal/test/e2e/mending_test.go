package e2e

import (
	"strings"
	"testing"

	"benchline/internal/test/testenv"
)

func TestAFolderUnderTheWrongVersionIsFoundByNameAndPutRight(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.launches("old", 1, 1)
	j.launches("größer", 100, 2)
	j.exits(0, "upload --stack ucx=1.15.0 old größer")
	all := strings.Count(j.exits(0, "runs list --limit 0").text, "UCX 1.15.0")
	counts := func(p printed, text string, want int) {
		t.Helper()
		if got := strings.Count(p.text, text); got != want || want == 0 {
			t.Errorf("%q is there %d times, want %d: %s", text, got, want, p.text)
		}
	}
	counts(j.exits(0, "runs correct --search größer/ --set stack.ucx=1.16.0 --dry-run"), "would correct", all/2)
	counts(j.exits(0, "runs list --where ucx=1.15.0"), "größer/", all/2)
	counts(j.exits(0, "runs correct --search größer/ --set stack.ucx=1.16.0"), "corrected", all/2)
	counts(j.exits(0, "runs exclude --where ucx=1.16.0 --reason busy"), "größer/", all/2)
	counts(j.exits(0, "runs list"), "excluded", all/2)
	j.exits(0, "runs include --system default")
	j.exits(1, "check --base ucx=1.15.0 --head ucx=1.16.0")

	j.exits(2, "runs exclude").says("name the runs")
	j.exits(2, "runs exclude --where ucx=9").says("no run matches")
}
