package analysis_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

// fill runs each cell, slowed by its factor. A factor of 0 leaves the cell out.
func (l *lab) fill(factors map[string][]float64) {
	for _, openmpi := range []string{"4.1", "5.0"} {
		for i, factor := range factors[openmpi] {
			if factor > 0 {
				l.launch(8, fmt.Sprintf("ucx=1.%d openmpi=%s", 8+i, openmpi), slower(factor, 64, 1024))
			}
		}
	}
}

func TestAMatrixSaysWhichComponentAChangeFollows(t *testing.T) {
	for name, c := range map[string]struct {
		factors map[string][]float64
		want    string
	}{
		"nothing":         {map[string][]float64{"4.1": {1, 1, 1}, "5.0": {1, 1, 1}}, ""},
		"ucx, then fixed": {map[string][]float64{"4.1": {1, 1.5, 1.5, 1}, "5.0": {1, 1.5, 1.5, 1}}, "stack.ucx 1.8>1.9 fixed 1.11 under [4.1 5.0] not [] untested [] needs []"},
		"half fixed":      {map[string][]float64{"4.1": {1, 2, 1.5}}, "stack.ucx 1.8>1.9 fixed  under [4.1] not [] untested [] needs []"},
		"open mpi":        {map[string][]float64{"4.1": {1, 1}, "5.0": {1.5, 1.5}}, "stack.openmpi 4.1>5.0 fixed  under [1.8 1.9] not [] untested [] needs []"},
		"a hole":          {map[string][]float64{"4.1": {1, 1.5}, "5.0": {0, 1.5}}, "stack.ucx 1.8>1.9 fixed  under [4.1] not [] untested [5.0] needs [{1.8 5.0}]"},
		"only a diagonal": {map[string][]float64{"4.1": {1, 0}, "5.0": {0, 1.5}}, " > fixed  under [] not [] untested [] needs [{1.8 5.0} {1.9 4.1}]"},
		"only together": {map[string][]float64{"4.1": {1, 1}, "5.0": {1, 1.5}}, "stack.openmpi 4.1>5.0 fixed  under [1.9] not [1.8] untested [] needs []; " +
			"stack.ucx 1.8>1.9 fixed  under [5.0] not [4.1] untested [] needs []"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.fill(c.factors)
			var got []string
			for _, a := range l.matrix("").Attributions {
				text := fmt.Sprintf("%s %s>%s fixed %s under %v not %v untested %v needs %v", a.Follows, a.LastGood, a.FirstBad, a.FixedIn, a.Under, a.NotUnder, a.Untested, a.Needs)
				if got = append(got, text); a.Follows == "stack.openmpi" {
					got[0], got[len(got)-1] = text, got[0]
				}
				l.wantVerdict(l.compare(a.Base, a.Head), model.Regression, "slower")
			}
			want(t, "attributions", strings.Join(got, "; "), c.want)
		})
	}
}

func TestEachCellHasTheVerdictOfItsOwnComparison(t *testing.T) {
	l := newLab(t)
	l.fill(map[string][]float64{"4.1": {1, 1.5, 1}, "5.0": {0, 1.5, 1}})
	matrix := l.matrix("")
	var got []string
	for _, cell := range matrix.Cells {
		got = append(got, fmt.Sprintf("%s/%s:%d%s", cell.Row, cell.Column, cell.Launches, cell.Verdict))
		if cell.Verdict != "" {
			want(t, cell.Head, l.compare(cell.Base, cell.Head).Verdict, cell.Verdict)
		}
	}
	want(t, "cells", strings.Join(got, " "), "1.8/4.1:8 1.8/5.0:0 1.9/4.1:8regression 1.9/5.0:8regression 1.10/4.1:8pass 1.10/5.0:8pass")
	want(t, "another base", l.matrix("ucx=1.10").Base, "openmpi=4.1,ucx=1.10")
}

func TestFiveSmallLossesAreARegressionAgainstTheOldest(t *testing.T) {
	l := newLab(t)
	for i := range 6 {
		l.launch(10, fmt.Sprintf("ucx=1.%d openmpi=4.1", i), everywhere(math.Pow(1.02, float64(i))))
	}
	l.wantVerdict(l.compare("ucx=1.0", "ucx=1.5"), model.Regression, "slower")
	lastStep := l.compare("", "ucx=1.5")
	l.wantVerdict(lastStep, model.Pass)
	l.wantNote(lastStep.Notes, "Against the older ucx=1.0, osu_latency is")
	found := l.matrix("").Attributions
	if len(found) != 1 || !found[0].Creep || found[0].LastGood != "1.0" || found[0].FirstBad != "1.3" || found[0].FixedIn != "" {
		t.Errorf("got %+v", found)
	}
}

func TestAMatrixNamesTheVersionThatCrashes(t *testing.T) {
	l := newLab(t)
	l.fill(map[string][]float64{"4.1": {1, 0, 1}})
	l.crash("ucx=1.9 openmpi=4.1")
	found := l.matrix("").Attributions
	if len(found) != 1 || found[0].FirstBad != "1.9" || found[0].FixedIn != "1.10" || !strings.Contains(found[0].Summary, "osu_latency fails") {
		t.Errorf("got %+v", found)
	}
}

func TestAMatrixOfNothingSaysWhatExists(t *testing.T) {
	l := newLab(t)
	l.launch(3, "ucx=1.8 mpich=4.3")
	matrix := l.matrix("")
	want(t, "verdict", matrix.Verdict, model.Inconclusive)
	l.wantNote(matrix.Notes, "No run states stack.openmpi")
	for _, axes := range [][2]string{{"stack.ucx", "stack.ucx"}, {"stack.ucx", ""}, {"run", "stack.ucx"}} {
		_, err := analysis.Matrix(t.Context(), analysis.SourceOf(l.runs), analysis.MatrixRequest{Rows: axes[0], Columns: axes[1]})
		want(t, fmt.Sprint("refusal of ", axes), errors.Is(err, model.ErrInvalid), true)
	}
}

func TestAnAxisWithNoOrderHasNoFirstBadValue(t *testing.T) {
	l := newLab(t)
	for i, ranks := range []string{"2", "16"} {
		l.launch(8, "ucx=1.8 param.ranks="+ranks, everywhere(float64(1+3*i)))
		l.launch(8, "ucx=1.9 param.ranks="+ranks, everywhere(float64(1+3*i)))
	}
	ask := func(base string) *model.Matrix {
		request := analysis.MatrixRequest{Request: l.request(base, ""), Rows: "stack.ucx", Columns: "param.ranks"}
		matrix, err := analysis.Matrix(t.Context(), analysis.SourceOf(l.runs), request)
		l.encodes(matrix, err)
		return matrix
	}
	want(t, "more ranks are no regression", ask("").Verdict, model.Pass)
	found := ask("param.ranks=2").Attributions
	if len(found) != 1 || found[0].Follows != "param.ranks" || found[0].FirstBad != "" || len(found[0].Under) != 2 {
		t.Errorf("against a named value: got %+v", found)
	}
}

func TestWhatStillLooksSlowIsNotFixed(t *testing.T) {
	l := newLab(t)
	l.launch(8, "ucx=1.8 openmpi=4.1")
	l.launch(8, "ucx=1.9 openmpi=4.1", slower(80, 64, 1024))
	l.launch(8, "ucx=1.10 openmpi=4.1", slower(80, 256, 256))
	want(t, "fixed in", l.matrix("").Attributions[0].FixedIn, "")
}

func TestAMatrixAttributesAcrossAKeyThatIsIgnored(t *testing.T) {
	l := newLab(t)
	for _, openmpi := range []string{"4.1", "5.0"} {
		for i, factor := range []float64{1, 1, 1.5} {
			l.launch(8, fmt.Sprintf("ucx=1.%d openmpi=%s label.image=%d", 8+i, openmpi, i), slower(factor, 64, 1024))
		}
	}
	want(t, "attributions without pairs", len(l.matrix("").Attributions), 0)
	request := analysis.MatrixRequest{Request: l.request("", ""), Rows: "stack.ucx", Columns: "stack.openmpi"}
	request.Ignore = []string{"label.image"}
	matrix, err := analysis.Matrix(l.Context(), analysis.SourceOf(l.runs), request)
	l.encodes(matrix, err)
	var got []string
	for _, a := range matrix.Attributions {
		got = append(got, fmt.Sprintf("%s %s>%s under %v", a.Follows, a.LastGood, a.FirstBad, a.Under))
	}
	want(t, "attributions", strings.Join(got, "; "), "stack.ucx 1.9>1.10 under [4.1 5.0]")
}
