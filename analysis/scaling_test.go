package analysis_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

// sweep launches at 4 to 32 nodes, with so many ranks a node.
func (l *lab) sweep(launches, perNode int, metadata string, at func(nodes float64) effect) (runs []*model.Run) {
	for nodes := 4; nodes <= 32; nodes *= 2 {
		counts := fmt.Sprintf("%s label.nodes=%d param.ranks=%d", metadata, nodes, nodes*perNode)
		runs = append(runs, l.launch(launches, counts, everywhere(math.Log2(float64(nodes))), at(float64(nodes)))...)
	}
	return runs
}

func unchanged(float64) effect { return everywhere(1) }

func TestAComparisonSaysWhetherItsLossGrows(t *testing.T) {
	for name, test := range map[string]struct {
		at    func(nodes float64) effect
		trend model.ScalingTrend
		sizes int
		last  float64
	}{
		"growing":             {func(n float64) effect { return everywhere(1 + n/100) }, model.Grows, 16, 1.32},
		"in one band":         {func(n float64) effect { return slower(1+n/100, 64, 128) }, model.Grows, 2, 1.32},
		"shrinking":           {func(n float64) effect { return everywhere(1 + 2/n) }, model.Shrinks, 16, 1.0625},
		"even":                {func(float64) effect { return everywhere(1.3) }, model.Flat, 16, 1.3},
		"under the threshold": {func(n float64) effect { return everywhere(1.3 + n/800) }, model.Flat, 16, 1.34},
	} {
		for _, benchmark := range []string{"osu_allreduce", "osu_bw"} {
			l := newLab(t)
			l.sweep(6, 16, "ucx=1 benchmark="+benchmark, unchanged)
			l.sweep(6, 16, "ucx=2 benchmark="+benchmark, test.at)
			got := l.compare("", "ucx=2").Scaling[0]
			want(t, name, fmt.Sprint(got.Trend, got.Counts, len(got.Sizes), got.Over, got.Title()), fmt.Sprint(test.trend, []int{64, 128, 256, 512}, test.sizes, "ranks", benchmark))
			if last := (model.Band{ChangePct: got.ChangePct[3]}).Slowdown(got.Better); math.Abs(last-test.last) > 0.02 {
				t.Errorf("%s: %s is %.3f times slower at 32 nodes", name, benchmark, last)
			}
		}
	}
}

func TestScalingNeedsThreeCountsAndSomeLaunches(t *testing.T) {
	l := newLab(t)
	base, head := l.sweep(1, 1, "", unchanged), l.sweep(1, 1, "", func(n float64) effect { return everywhere(n) })
	got := l.files(base, head).Scaling[0]
	want(t, "one launch a count", fmt.Sprint(got.Trend, " ", got.Untested), "flat true")
	want(t, "entries for two counts", len(l.files(base[:2], head).Scaling), 0)
}

func TestASweepOfRanksAndNodesHasAnEntryForEachDensity(t *testing.T) {
	l := newLab(t)
	for _, perNode := range []int{1, 2} {
		l.sweep(5, perNode, "ucx=1", unchanged)
		l.sweep(5, perNode, "ucx=2", func(n float64) effect { return everywhere(1 + float64(perNode-1)*n/50) })
	}
	got := l.compare("ucx=1", "ucx=2").Scaling
	want(t, "entries", fmt.Sprint(len(got), got[0].Counts, got[0].Trend, got[1].Counts, got[1].Trend), "2 [8 16 32 64]grows[4 8 16 32]flat")
}

func TestSeriesArePairedAcrossIgnoredKeys(t *testing.T) {
	l := newLab(t)
	aws := l.sweep(5, 96, "system=aws", unchanged)
	gcp := l.sweep(5, 56, "system=gcp", func(n float64) effect { return everywhere(1 + n/50) })
	for _, compare := range []func(...func(*analysis.Request)) *model.Comparison{
		func(c ...func(*analysis.Request)) *model.Comparison {
			return l.compare("system=aws", "system=gcp", c...)
		},
		func(c ...func(*analysis.Request)) *model.Comparison { return l.files(aws, gcp, c...) },
	} {
		l.wantNote(compare().Notes, "add --ignore param.ranks,")
		result := compare(ignoring("param.ranks"))
		l.wantVerdict(result, model.Regression, "slower")
		want(t, "scaling", fmt.Sprint(len(result.Series), result.Scaling[0].Over, result.Scaling[0].Counts, result.Scaling[0].Trend), "4nodes[4 8 16 32]grows")
	}
}

func TestAnIgnoredKeyPairsTheNearestValues(t *testing.T) {
	l := newLab(t)
	for _, ranks := range []int{16, 64, 512} {
		l.launch(5, fmt.Sprint("ucx=1 param.ranks=", ranks), everywhere(float64(ranks)))
	}
	l.launch(5, "ucx=2 param.ranks=16", everywhere(16))
	l.launch(5, "ucx=2 param.ranks=56", everywhere(64))
	for _, base := range []string{"ucx=1", ""} {
		result := l.compare(base, "ucx=2", ignoring("param.ranks"))
		l.wantVerdict(result, model.Pass)
		want(t, "series", fmt.Sprint(len(result.Series), spans(result.Series[0].Bands), spans(result.Series[1].Bands)), "2 [] []")
		l.wantNote(result.Notes, "(ranks=512) was skipped")
	}
}

func TestAMatrixPairsAcrossIgnoredKeys(t *testing.T) {
	l := newLab(t)
	l.launch(5, "ucx=1 openmpi=4 label.image=a")
	l.launch(5, "ucx=2 openmpi=4 label.image=b", everywhere(2))
	request := analysis.MatrixRequest{Request: l.request("", "", ignoring("label.image")), Rows: "stack.ucx", Columns: "stack.openmpi"}
	result, err := analysis.Matrix(t.Context(), analysis.SourceOf(l.runs), request)
	l.encodes(result, err)
	want(t, "the second cell", result.Cells[1].Verdict, model.Regression)
}

func TestScalingHasALineForEachSystemAndStack(t *testing.T) {
	l := newLab(t)
	l.noise = 0
	l.sweep(2, 96, "system=aws ucx=1.10", func(float64) effect { return everywhere(2) })
	l.sweep(3, 96, "system=aws ucx=1.9", unchanged)
	l.sweep(1, 56, "system=gcp ucx=1.9", unchanged)
	l.launch(1, "system=gcp ucx=1.9 param.ranks=56")
	l.launch(2, "system=gcp ucx=1.9 param.ranks=9000")
	l.launch(1, "benchmark=osu_bw")
	request := analysis.ScalingRequest{Sizes: []model.Size{1, 3}}
	stored, err := analysis.Scale(t.Context(), analysis.SourceOf(l.runs), request)
	l.encodes(stored, err)
	files, err := analysis.ScaleRuns(t.Context(), []analysis.Candidate{{Name: "archive", Runs: l.runs}}, request)
	l.encodes(files, err)
	for _, result := range []*model.Scaling{stored, files} {
		s := result.Series[0]
		var lines []string
		for _, line := range s.Lines {
			lines = append(lines, fmt.Sprint(line.Name, ": ", len(line.Points), *line.Median(32, 0)))
		}
		want(t, "lines", strings.Join(lines, "; "), "aws, UCX 1.9: 4 50.01; aws, UCX 1.10: 4 100.01; gcp, UCX 1.9: 5 50.01")
		want(t, "axes", fmt.Sprint(s.Over, s.Counts, s.Sizes), "nodes[1 4 8 16 32] [1 B]")
		l.wantNote(s.Notes, "2 launches were left out for stating no number of nodes")
		l.wantNote(s.Notes, "No launch has a value at 3 B")
		l.wantNote(result.Notes, "1 other series did not run at two")
	}
}
