package e2e

import (
	"net/url"
	"testing"

	"benchline/internal/test/testenv"
)

func TestPandasAndRReadAnExportWithNoOptions(t *testing.T) {
	rscript, python := testenv.Program(t, "Rscript"), "/usr/bin/python3"
	server := testenv.Serve(t, "--data", t.TempDir())
	j := newJob(t, server).with("LANG=C.UTF-8")
	testenv.Need(t, j.command(python, "-c", "import pandas").Run() == nil, "pandas")
	j.write("log", []byte("# OSU MPI Latency Test v7.3\n# Size Latency (us)\n8 0.25\n16 2.00\n"))
	j.exits(0, "upload --stack ucx=1.16.0 log")
	server.Want(t, 201, "POST /api/v1/runs?info.note="+url.QueryEscape("#µ, \"a\"\\\nb'"), []byte("# OSU MPI Barrier Latency Test v7.3\n# Avg Latency(us)\n4.50\n"))
	j.shell(0, "benchline export >points.csv && benchline export --format jsonl >points.jsonl && benchline parse --format csv log >parsed.csv")

	j.finish(0, j.command(python, "-c", `import pandas as pd
for t in pd.read_csv("points.csv"), pd.read_json("points.jsonl", lines=True):
    print(len(t), t["value"].sum(), t["size"].sum(), t["stack.ucx"][2], t["headline"].dtype, repr(t["info.note"][0]), pd.to_datetime(t["time"]).dt.tz)
t = pd.read_csv("parsed.csv")
print(list(t["run"]), list(t["value"]))`)).says(
		`3 6.75 24.0 1.16.0 bool '#µ, "a"\\ b\'' UTC`, `3 6.75 24.0 1.16.0 bool '#µ, "a"\\\nb\'' UTC`, `['log', 'log'] [0.25, 2.0]`)
	j.finish(0, j.command(rscript, "-e", `t <- read.csv("points.csv"); cat(nrow(t), sum(t$value), sum(t$size, na.rm=TRUE), t$stack.ucx[3], t$info.note[1])`)).
		says(`3 6.75 24 1.16.0 #µ, "a"\ b'`)
}
