package gate

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

func pastedTable(factor float64) string {
	text := "# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n"
	for size := 1; size <= 8; size *= 2 {
		text += fmt.Sprintf("%d  %.2f\n", size, 10*factor)
	}
	return text
}

func pastedLaunches(factor float64) (text string) {
	for i := range 6 {
		text += pastedTable(factor + float64(i)/200)
	}
	return text
}

func comparePasted(t *testing.T, text string) (*model.Comparison, error) {
	files := Files{Base: "-", Stdin: strings.NewReader(text), Messages: io.Discard}
	return files.ComparePaste(t.Context(), nil, analysis.Request{})
}

func TestAPasteIsJudgedHoweverItHoldsItsVariants(t *testing.T) {
	const nccl = "# size count type time algbw busbw #wrong\n8 2 float %.2f 1.00 %.2f 0\n"
	fast, slow := pastedTable(1), pastedTable(2)
	for name, c := range map[string]struct {
		text, says string
		verdict    model.Verdict
	}{
		"in turn":             {text: fast + slow},
		"after, then before":  {text: "**After**\n" + slow + "**Before**\n" + fast},
		"CR line ends":        {text: strings.ReplaceAll("After\n"+slow+"Before\n"+fast, "\n", "\r")},
		"names of two words":  {text: "# OSU MPI Latency Test v7.4\n# Size  UCX 1.14  UCX 1.15\n8  10.00  20.00\n", says: "ucx_1_14"},
		"names a space apart": {text: "# OSU MPI Latency Test v7.4\n# Size Open MPI 4 Open MPI 5\n8  10.00  20.00\n", says: "open_mpi_5"},
		"side by side":        {text: "# OSU MPI Latency Test v7.4    # OSU MPI Latency Test v7.4\n8  10.00                       8  20.00\n", says: "left"},
		"a column each":       {text: "size | zeta (us) | alpha (us)\n8 | 10 | 20\n", says: "zeta"},
		"new, then old":       {text: "size,new (us),old (us),diff (us)\n8,20,10,10\n"},
		"under OSU's title":   {text: "# OSU MPI Latency Test v7.4\n# Size  1.9  1.10\n8  10.00  20.00\n"},
		"a version column":    {text: "test,ucx,time (us)\na,1.15,10\na,1.16,20\n"},
		"other commands":      {text: "$ mpirun -np 2 -x UCX_TLS=rc osu_latency\n" + fast + "$ mpirun -np 2 -x UCX_TLS=tcp osu_latency\n" + slow, says: "only head has `-x UCX_TLS=tcp`"},
		"other versions":      {text: "# Library version: 1.15.0\n" + pastedLaunches(1) + "# Library version: 1.16.0\n" + pastedLaunches(2), says: "ucx:1.16.0", verdict: model.Regression},
		"captions":            {text: "Open MPI 4\n" + pastedLaunches(1) + "Open MPI 5\n" + pastedLaunches(2), says: "Open MPI 5", verdict: model.Regression},
		"long captions":       {text: "Built on gcc 12 and UCX 1.11.2 from source\n" + pastedLaunches(1) + "Built on gcc 12 and UCX 1.12 (any patch)\n" + pastedLaunches(2), says: "UCX 1.12", verdict: model.Regression},
		"NCCL":                {text: fmt.Sprintf(nccl+nccl, 10.0, 4.0, 20.0, 2.0)},
	} {
		result, err := comparePasted(t, c.text)
		if err != nil || len(result.Series) != 1 {
			t.Errorf("%s: got %+v, %v", name, result, err)
			continue
		}
		point := result.Series[0].Points[0]
		if c.verdict == "" {
			c.verdict = model.Inconclusive
		}
		if ratio := *point.Head / *point.Base; ratio < 1.9 || ratio > 2.1 || result.Verdict != c.verdict || !strings.Contains(fmt.Sprint(result), c.says) {
			t.Errorf("%s: head is %v times base in %+v", name, ratio, result)
		}
		if name == "NCCL" && (point.HeadBusBandwidth == nil || *point.BaseBusBandwidth != 4000 || *point.HeadBusBandwidth != 2000) {
			t.Errorf("NCCL's time lacks its bus bandwidth: %+v", point)
		}
	}
}

func TestAPasteSaysWhatItShowsWithoutATest(t *testing.T) {
	for _, c := range []struct {
		text, says string
		verdict    model.Verdict
	}{
		{pastedTable(1) + pastedTable(1.01), "look alike", model.Inconclusive},
		{pastedTable(1) + "# OSU MPI Latency Test v7.4\n", "no failure", model.Inconclusive},
		{pastedTable(1) + "# OSU MPI Latency Test v7.4\n", "No measurement could be read", model.Inconclusive},
		{"With UCX 1.15 I get:\n" + pastedTable(1) + "but with UCX 1.16:\n" + pastedTable(2), "0.01 UCX 1.15 UCX 1.16 [", model.Inconclusive},
		{pastedTable(1) + "$ mpirun -np 2 osu_latency\nSegmentation fault\n", "Segmentation", model.Regression},
	} {
		if result, err := comparePasted(t, c.text); err != nil || result.Verdict != c.verdict || !strings.Contains(fmt.Sprint(result), c.says) {
			t.Errorf("want %s and %q, got %+v, %v", c.verdict, c.says, result, err)
		}
	}
	for text, want := range map[string]string{
		"hello\n":                        "no table",
		pastedTable(1):                   "comes twice",
		pastedLaunches(1):                `"before"`,
		"size,x_us,y_us,z_us\n8,1,2,3\n": "keep the two",
	} {
		if _, err := comparePasted(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
