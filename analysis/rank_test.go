package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

func (l *lab) rank(by string, changes ...func(*analysis.Request)) *model.Ranking {
	l.Helper()
	request := analysis.RankRequest{Request: l.request("", "", changes...), By: strings.Fields(by)}
	result, err := analysis.Rank(l.Context(), analysis.SourceOf(l.runs), request)
	l.encodes(result, err)
	return result
}

func ignoring(keys ...string) func(*analysis.Request) {
	return func(r *analysis.Request) { r.Ignore = keys }
}

// bestBands writes bands as in "1-128 [a b]".
func bestBands(s model.SeriesRanking) string {
	var texts []string
	for _, band := range s.Bands {
		texts = append(texts, fmt.Sprintf("%s-%s %v", band.From.Number(), band.To.Number(), band.Best))
	}
	return strings.Join(texts, ", ")
}

func TestARankingNamesTheBestOfEachBand(t *testing.T) {
	for _, benchmark := range []string{"osu_latency", "osu_bw"} {
		l := newLab(t)
		l.launch(6, "benchmark="+benchmark, slower(1.5, 1024, 1<<20))
		l.launch(6, "label.T=16k benchmark="+benchmark, slower(1.3, 1, 64))
		l.launch(6, "label.T=512 benchmark="+benchmark, slower(1.3, 1, 8), slower(1.03, 16, 1<<20))
		r := l.rank("label.T")
		want(t, "candidates", strings.Join(r.Candidates, ";"), "no T;512;16k")
		want(t, "bands", bestBands(r.Series[0]), "1-8 [no T], 16-64 [no T 512], 128-512 [no T 512 16k], 1024-32768 [512 16k]")
		want(t, "tuning", fmt.Sprint(r.Series[0].Tuning), "[{1 B 512 B no T} {1 KiB 32 KiB 16k}]")
		want(t, "labels", len(r.Series[0].Labels), 0)
	}
}

func TestARankingNamesWhatCandidatesLack(t *testing.T) {
	l := newLab(t)
	l.launch(5, "ucx=1.9")
	l.launch(5, "ucx=v1.10", everywhere(2))
	l.launch(1, "ucx=1.11", everywhere(3))
	l.launch(5, "ucx=1.12 benchmark=osu_bw")
	l.crash("ucx=1.13")
	l.launch(2, "")
	l.sizes = 14
	l.launch(5, "ucx=1.14")
	r := l.rank("stack.ucx")
	s := r.Series[0]
	want(t, "candidates", fmt.Sprint(r.Candidates), "[1.9 1.10 1.11 1.12 1.13 1.14]")
	want(t, "bands", bestBands(s), "1-8192 [1.9 1.11 1.14], 16384-32768 [1.9 1.11]")
	want(t, "tuning", fmt.Sprint(s.Tuning), "[{1 B 32 KiB 1.9}]")
	want(t, "absent", fmt.Sprint(s.Absent), "[1.12 1.13]")
	want(t, "unranked", r.Unranked[0].Candidate+" "+r.Unranked[0].Benchmark, "1.12 osu_bw")
	want(t, "failed", r.Failed[0].Candidate, "1.13")
	for _, standing := range s.Standings {
		want(t, standing.Candidate+" untested", standing.Untested, standing.Candidate == "1.11")
		want(t, standing.Candidate+" lacks", len(standing.Lacks) == 2, standing.Candidate == "1.14")
	}
	l.wantNote(r.Notes, "2 launches were left out for stating no UCX")

	r = l.rank("stack.ucx", func(r *analysis.Request) { r.Expect = map[string][]string{"stack.ucx": {"1.9", "1.10", "2.0"}} })
	want(t, "only some", fmt.Sprint(r.Candidates, r.Series[0].Absent), "[1.9 1.10 2.0] [2.0]")
}

func TestARankingNeverPoolsStacks(t *testing.T) {
	l := newLab(t)
	for _, mpi := range []string{"openmpi=4", "openmpi=5", "mpich=4"} {
		l.launch(5, "ucx=1.8 "+mpi)
		l.launch(5, "ucx=1.9 "+mpi, everywhere(map[string]float64{"openmpi=4": 1, "openmpi=5": 2, "mpich=4": 0.5}[mpi]))
	}
	l.launch(5, "ucx=1.9 openmpi=6", everywhere(9))
	got := map[string]string{}
	for _, s := range l.rank("stack.ucx").Series {
		got[fmt.Sprint(s.Stack)] = fmt.Sprint(s.Bands[0].Best, len(s.Notes))
	}
	want(t, "by UCX", fmt.Sprint(got), "map[map[mpich:4]:[1.9] 0 map[openmpi:4]:[1.8 1.9] 0 map[openmpi:5]:[1.8] 1]")

	byMPI := l.rank("mpi").Series
	want(t, "rankings by MPI", len(byMPI), 1)
	want(t, "by MPI", bestBands(byMPI[0]), "1-32768 [MPICH 4]")
	want(t, "stacks", len(l.rank("stack").Series[0].Standings), 7)
}

func TestSystemsMeetAcrossAnIgnoredKey(t *testing.T) {
	l := newLab(t)
	l.launch(5, "system=aws label.nodes=32 param.ranks=3072 openmpi=4")
	l.launch(5, "system=gcp label.nodes=32 param.ranks=1792 mpich=4", everywhere(2))
	l.wantNote(l.rank("system").Notes, "--ignore param.ranks")
	s := l.rank("system", ignoring("param.ranks")).Series[0]
	want(t, "bands", bestBands(s), "1-32768 [aws]")
	want(t, "also changed", fmt.Sprint(s.AlsoChanged), "[param.ranks stack.mpich stack.openmpi]")
}

func TestFilesAreRankedAcrossWhatSetsThemApart(t *testing.T) {
	l := newLab(t)
	var candidates []analysis.Candidate
	for i, tls := range []string{"sm", "sm", "tcp"} {
		candidate := analysis.Candidate{Name: fmt.Sprint("dir", i)}
		for _, nodes := range []int{2, 16} {
			candidate.Runs = append(candidate.Runs, l.launch(1, fmt.Sprintf("label.TLS=%s label.nodes=%d ucx=1.%d", tls, nodes, i),
				slower(float64(1+i), 1, 8), slower(float64(3-i), 16, 1<<20))...)
		}
		candidates = append(candidates, candidate)
	}
	r, err := analysis.RankRuns(t.Context(), candidates, analysis.RankRequest{})
	l.encodes(r, err)
	want(t, "series", r.Series[0].Title()+r.Series[1].Title(), "osu_latency (nodes=2)osu_latency (nodes=16)")
	// One launch each rules nobody out, but still has leaders.
	bands := r.Series[0].Bands
	want(t, "bands", bestBands(r.Series[0]), "1-8 [dir0 dir1 dir2], 16-32768 [dir0 dir1 dir2]")
	want(t, "leaders", fmt.Sprint(bands[0].Leader, bands[0].Untested, bands[1].Leader), "dir0truedir2")
}

func TestATuningTableDoesNotChooseWhatMerelyEscapedATest(t *testing.T) {
	l := newLab(t)
	l.launch(5, "label.algorithm=radix-16", slower(2, 1, 64))
	l.launch(5, "label.algorithm=radix-4", slower(2, 128, 1<<20))
	l.launch(1, "label.algorithm=radix-8", everywhere(1.5))
	s := l.rank("label.algorithm").Series[0]
	want(t, "bands", bestBands(s), "1-64 [radix-4 radix-8], 128-32768 [radix-8 radix-16]")
	want(t, "tuning", fmt.Sprint(s.Tuning), "[{1 B 64 B radix-4} {128 B 32 KiB radix-16}]")
	want(t, "by all labels", fmt.Sprint(l.rank("labels").Candidates), "[algorithm=radix-4 algorithm=radix-8 algorithm=radix-16]")
}

func TestManyCandidatesAreHeldToTheFirstFew(t *testing.T) {
	l := newLab(t)
	for i := range 40 {
		l.launch(8, fmt.Sprint("ucx=1.", i), everywhere(1+0.2*float64(i%20)))
	}
	if best := l.rank("stack.ucx").Series[0].Bands[0].Best; !slices.Equal(best, []string{"1.0", "1.20"}) {
		t.Errorf("the best are %v", best)
	}
}
