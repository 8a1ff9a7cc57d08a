package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

// tunedScript is bench under a UCX whose defaults depend on $VERSION. It logs each launch's transports.
// A deep queue slows the first thousand iterations, a shallow one costs at large sizes, and version 2 rejects the old mode.
const (
	tunedDefaults = `if [ "$VERSION" = 1 ]; then : ${UCX_DEPTH:=64} ${UCX_MODE:=old} ${UCX_GONE:=1}; else : ${UCX_DEPTH:=256} ${UCX_MODE:=new} ${UCX_FRESH:=1} ${UCX_NOVEL:=y} ${UCX_OTHER:=try}; fi
: ${UCX_TLS:=all}
`
	tunedInfo = "#!/bin/sh\n" + tunedDefaults + `case $1 in
-v) echo "# Library version: 1.$VERSION.0";;
-c) echo UCX_LOG_BUFFER=1K; echo "UCX_QUIET=$VERSION"; set | grep ^UCX_ | tr -d "'";;
esac
`
	tunedScript = "#!/bin/sh\n" + tunedDefaults + `echo "$VERSION $UCX_TLS" >>"$COUNT.tls"
[ "$VERSION $UCX_MODE" != "2 old" ] || exit 1
small=${CODE:-1} large=1.5
[ "$UCX_DEPTH" = 64 ] || large=1
[ "$UCX_DEPTH" = 64 ] || [ "$2" -gt 1000 ] || small=3
[ "$UCX_TLS" != self ] || small=3
[ "$UCX_NOVEL" != "${HARMFUL:-none}" ] || small=3
exec bench $small $large
`
)

func newTunedStack(t *testing.T, server *testenv.Server) job {
	j := newExperiment(t, server)
	j.write("bin/ucx_info", []byte(tunedInfo))
	j.write("bin/tuned", []byte(tunedScript))
	return j
}

func confirmed(c model.Comparison) (names []string) {
	for _, cause := range c.Causes {
		if cause.Confirmed {
			names = append(names, cause.Setting)
		}
	}
	return names
}

func TestExplainProvesAChangedDefaultAndAFindingLeadsWithIt(t *testing.T) {
	server := testenv.Serve(t, "--data", t.TempDir())
	uploadSlowdown(t, "vm", server.Endpoint)
	testenv.Eventually(t, "there is a finding", func() bool { return len(allFindings(t, server.Endpoint)) == 1 })
	id := allFindings(t, server.Endpoint)[0].ID
	j := newTunedStack(t, server)
	c := result[model.Comparison](j, 1, "explain --iterations-flag=-i --spool kept --report bug.md --report bug.csv --finding "+id, "--base", "VERSION=1 tuned -i 100", "--head", "VERSION=2 tuned -i 100")
	d := c.Diagnosis
	// The line's own VERSION is no setting, or it would be the cause.
	if !slices.Equal(confirmed(c), []string{"UCX_DEPTH"}) || d.Outcome != model.Explained || d.Workaround != "export UCX_DEPTH=64" || *d.SharePct < 95 {
		t.Fatalf("%+v\n%+v", c.Causes, d)
	}
	if !*d.Reproduced || *d.Stays || len(d.Costs) != 1 || d.Costs[0].Bands[0].From != 64 {
		t.Errorf("%+v", d)
	}
	j.read("bug.md").says("The cause is the default of UCX_DEPTH going from 64 to 256", "#### Steps to reproduce", "VERSION=2 tuned -i 100", "Operating system")
	j.read("bug.csv").says("The cause is the default of UCX_DEPTH")
	j.exits(0, "finding show "+id).says("Workaround: export UCX_DEPTH=64")
	j.exits(0, "finding attach "+id+" bug.md")
	j.exits(1, "compare kept/base kept/head").says("UCX_DEPTH", "64 → 256")
	j.exits(0, "upload --remove kept/base kept/head")
	j.exits(1, "check --base ucx=1.1.0 --head ucx=1.2.0").says("UCX_DEPTH", "64 → 256")
	j.shell(0, `test -z "$(ls -A kept/base)"`)
}

func TestExplainBlamesNoSettingForTheCodeAndWidensNoTransport(t *testing.T) {
	j := newTunedStack(t, nil).with("UCX_DEPTH=64")
	c := result[model.Comparison](j, 1, "explain", "--base", "VERSION=1 tuned", "--head", "export CODE=2; VERSION=2 tuned")
	if d := c.Diagnosis; confirmed(c) != nil || d.Outcome != model.NoSetting || !strings.Contains(strings.Join(d.Details, " "), "benchline bisect") {
		t.Errorf("%+v\n%+v", c.Causes, d)
	}
	j.write("count.tls", nil)
	c = result[model.Comparison](j, 1, "explain", "--base", "VERSION=1 UCX_TLS=self,sm tuned", "--head", "VERSION=2 UCX_TLS=self tuned")
	if log := j.read("count.tls").text; !slices.Equal(confirmed(c), []string{"UCX_TLS"}) || strings.Contains(log, "2 self,sm") || strings.Contains(log, "all") {
		t.Errorf("%+v after the launches\n%s", c.Causes, log)
	}
}

func TestExplainTurnsOffANewSwitchAndMovesTheLaunchersBinding(t *testing.T) {
	j := newTunedStack(t, nil).with("UCX_DEPTH=64")
	c := result[model.Comparison](j.with("HARMFUL=y"), 1, "explain", "--base", "VERSION=1 tuned", "--head", "VERSION=2 tuned")
	if d := c.Diagnosis; !slices.Equal(confirmed(c), []string{"UCX_NOVEL"}) || d.Workaround != "export UCX_NOVEL=n" || d.Outcome != model.Explained {
		t.Errorf("%+v\n%+v", c.Causes, d)
	}
	j.write("bin/mpirun", []byte(`#!/bin/sh
while :; do case $1 in --bind-to) [ $2 = core ] || export CODE=2; shift 2;; --map-by) shift 2;; --version) exit;; *) exec "$@";; esac; done`))
	c = result[model.Comparison](j, 1, "explain", "--base", "mpirun --bind-to core tuned", "--head", "mpirun --map-by slot --bind-to none tuned")
	if d := c.Diagnosis; !slices.Equal(confirmed(c), []string{"--bind-to"}) || d.Workaround != "# launch with --bind-to core" || !*d.Reproduced {
		t.Errorf("%+v\n%+v", c.Causes, d)
	}
}

// The receiver comes late, which a rendezvous waits for and an eager send does not. So a busy machine cannot hide the setting.
func TestExplainFindsAPlantedSettingInRealUCX(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seventy real launches")
	}
	script, _ := filepath.Abs("testdata/handshake.py")
	mpirun := strings.Join(testenv.MPI(t), " ") + " '" + script + "'"
	const planted = "UCX_TCP_NODELAY=n UCX_KEEPALIVE_INTERVAL=30s UCX_MAX_RNDV_RAILS=1 UCX_RNDV_THRESH=256 "
	c := result[model.Comparison](newJob(t, nil), 1, "explain --threshold 100", "--base", mpirun, "--head", planted+mpirun)
	if !slices.Equal(confirmed(c), []string{"UCX_RNDV_THRESH"}) || c.Diagnosis.Workaround != "export UCX_RNDV_THRESH=auto" {
		t.Errorf("%+v\n%+v", c.Causes, c.Diagnosis)
	}
	if e := c.Series[0].Bands[0].Explanations; len(e) == 0 || e[0].From != 512 || !strings.Contains(e[0].Base, "eager") || !strings.Contains(e[0].Head, "rendezvous") {
		t.Errorf("the explanations are %+v", e)
	}
}
