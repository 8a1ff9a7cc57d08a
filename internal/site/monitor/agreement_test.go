package monitor

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/storage"
)

var histories = flag.Int("histories", 24, "random histories for the test of agreement")

func historyCount() int {
	if testing.Short() {
		return 3
	}
	return *histories
}

var (
	ucxVersions = []string{"1.9.0", "1.10.0", "1.11.0", "1.12.1", "1.13.0"}
	mpiVersions = []string{"4.1.6", "5.0.3", "5.0.10"}
)

// cell is a place in the grid of those versions.
type cell struct{ ucx, mpi int }

// truth is one system's slowdown. It covers the cells from a corner on, up to but without the ends.
type truth struct {
	system    string
	from, end cell
	size      cell
	isAbsent  bool
}

func randomTruth(random *rand.Rand, system string) truth {
	w := truth{system: system, size: cell{3 + random.IntN(3), 2 + random.IntN(2)}}
	w.end = w.size
	ucx, mpi := 1+random.IntN(w.size.ucx-1), 1+random.IntN(w.size.mpi-1)
	switch random.IntN(6) {
	case 0:
		w.isAbsent = true
	case 1:
		w.from.mpi = mpi
		w.end.mpi = mpi + 1 + random.IntN(w.size.mpi-mpi)
	case 2:
		w.from.ucx = ucx
	case 3:
		// Only the older versions of Open MPI have it.
		w.from.ucx, w.end.mpi = ucx, mpi
	default:
		// It takes both new versions.
		w.from = cell{ucx, mpi}
	}
	if w.from.ucx > 0 {
		w.end.ucx = ucx + 1 + random.IntN(w.size.ucx-ucx)
	}
	return w
}

func (w truth) isSlow(c cell) bool {
	return !w.isAbsent && w.from.ucx <= c.ucx && c.ucx < w.end.ucx && w.from.mpi <= c.mpi && c.mpi < w.end.mpi
}

func (w truth) cells() (all []cell) {
	for ucx := range w.size.ucx {
		for mpi := range w.size.mpi {
			all = append(all, cell{ucx, mpi})
		}
	}
	return all
}

func (w truth) versions() (changes []model.VersionChange) {
	if w.from.mpi > 0 {
		changes = append(changes, model.VersionChange{Component: "openmpi", From: mpiVersions[w.from.mpi-1], To: mpiVersions[w.from.mpi]})
	}
	if w.from.ucx > 0 {
		changes = append(changes, model.VersionChange{Component: "ucx", From: ucxVersions[w.from.ucx-1], To: ucxVersions[w.from.ucx]})
	}
	return changes
}

func (w truth) fix() (changes []model.VersionChange) {
	switch {
	case w.from.ucx > 0 && w.end.ucx < w.size.ucx:
		return []model.VersionChange{{Component: "ucx", From: ucxVersions[w.end.ucx-1], To: ucxVersions[w.end.ucx]}}
	case w.from.ucx == 0 && w.end.mpi < w.size.mpi:
		return []model.VersionChange{{Component: "openmpi", From: mpiVersions[w.end.mpi-1], To: mpiVersions[w.end.mpi]}}
	}
	return nil
}

func TestTheGateFindingsMatrixTrendAndChangePointsAgreeOnRandomHistories(t *testing.T) {
	const launches = 8
	for seed := range historyCount() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := newLab(t)
			l.random = rand.New(rand.NewPCG(uint64(seed), 7))
			truths := []truth{randomTruth(l.random, "a"), randomTruth(l.random, "b")}
			t.Logf("%+v", truths)
			// A batch is one or all of a cell's launches. Batches run in one order, and arrive in another.
			var batches [][]*model.Run
			perBatch := []int{1, launches}[seed%2]
			for _, w := range truths {
				for _, c := range w.cells() {
					var runs []*model.Run
					for range launches {
						tag := []string{"", "v"}[l.random.IntN(2)]
						run := l.newRun(fmt.Sprintf("system=%s ucx=%s%s openmpi=%s", w.system, tag, ucxVersions[c.ucx], mpiVersions[c.mpi]))
						run.Tables = []model.Table{l.table(run.Benchmark, map[bool]float64{false: 1, true: 1.6}[w.isSlow(c)])}
						runs = append(runs, run)
					}
					batches = slices.AppendSeq(batches, slices.Chunk(runs, perBatch))
				}
			}
			shuffle := func() {
				l.random.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
			}
			if seed%3 > 0 {
				shuffle()
			}
			for _, run := range slices.Concat(batches...) {
				l.clock = l.clock.Add(l.pace)
				run.Time, run.Stated.Time, run.Received = l.clock, l.clock, l.clock
			}
			if seed%4 > 1 {
				shuffle()
			}
			for i, run := range slices.Concat(batches...) {
				if l.add(run); i%launches == 0 {
					l.findings()
				}
			}
			for _, w := range truths {
				l.checkFindings(w)
				l.checkGate(w)
				l.checkMatrix(w)
				l.checkSeries(w, launches)
			}
		})
	}
}

func (l *lab) same(what string, got, want any) {
	l.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		l.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (l *lab) checkFindings(w truth) {
	var got, want []string
	for _, finding := range l.findings() {
		if finding.System == w.system && !wasWithdrawn(finding) {
			got = append(got, fmt.Sprint(finding.State, finding.Versions, finding.FixedIn, finding.Bands[0].From, finding.Bands[0].To))
		}
	}
	if !w.isAbsent {
		state := map[bool]model.FindingState{true: model.Open, false: model.Resolved}[w.fix() == nil]
		want = append(want, fmt.Sprint(state, w.versions(), words.NewVersions(w.fix()), model.Size(64), model.Size(256)))
	}
	l.same("findings of "+w.system, got, want)
}

func (l *lab) checkGate(w truth) {
	for _, c := range w.cells()[1:] {
		head := model.Selector{}.With("stack.ucx", ucxVersions[c.ucx]).With("stack.openmpi", mpiVersions[c.mpi])
		result, err := l.query.Compare(l.t.Context(), analysis.Request{Head: head, System: w.system})
		l.check(err)
		isStep := w.isSlow(c) && (c.ucx > 0 && !w.isSlow(cell{c.ucx - 1, c.mpi}) || c.mpi > 0 && !w.isSlow(cell{c.ucx, c.mpi - 1}))
		l.same(fmt.Sprint("gate of ", w.system, " at ", head), result.Verdict, map[bool]model.Verdict{true: model.Regression, false: model.Pass}[isStep])
	}
}

func (l *lab) checkMatrix(w truth) {
	matrix, err := l.query.Matrix(l.t.Context(), analysis.MatrixRequest{Rows: "stack.ucx", Columns: "stack.openmpi"})
	l.check(err)
	var got, want []string
	for _, a := range matrix.Attributions {
		if a.System == w.system {
			got = append(got, fmt.Sprint(a.Follows, " ", a.LastGood, ">", a.FirstBad, ">", a.FixedIn, a.Under, a.Series[0].Bands[0].From))
		}
	}
	for _, version := range w.versions() {
		under, fixed := mpiVersions[w.from.mpi:w.end.mpi], ""
		if version.Component == "openmpi" {
			under = ucxVersions[w.from.ucx:w.end.ucx]
		}
		if fix := w.fix(); fix != nil && fix[0].Component == version.Component {
			fixed = fix[0].To
		}
		want = append(want, fmt.Sprint("stack."+version.Component, " ", version.From, ">", version.To, ">", fixed, under, model.Size(64)))
	}
	slices.Sort(got)
	l.same("attributions of "+w.system, strings.Join(got, "; "), strings.Join(want, "; "))
}

func (l *lab) checkSeries(w truth, launches int) {
	listed, _, err := l.store.ListSeries(l.t.Context(), storage.SeriesFilter{System: w.system}, storage.Page{})
	l.check(err)
	series := &listed[0].Series
	points, err := l.query.Changes(l.t.Context(), series)
	l.check(err)
	got, want := map[model.BandKind][]model.VersionChange{}, map[model.BandKind][]model.VersionChange{}
	for _, point := range points {
		got[point.Bands[0].Kind] = append(got[point.Bands[0].Kind], point.Versions...)
	}
	wantPoints := 0
	for kind, versions := range map[model.BandKind][]model.VersionChange{model.Worse: w.versions(), model.Improved: w.fix()} {
		if !w.isAbsent && versions != nil {
			want[kind] = versions
			wantPoints++
		}
	}
	l.same("change points of "+w.system, []any{len(points), got}, []any{wantPoints, want})

	for mpi := range w.size.mpi {
		trend, err := l.query.Trend(l.t.Context(), series, query.TrendRequest{By: "ucx", Where: model.Selector{}.With("stack.openmpi", mpiVersions[mpi])})
		l.check(err)
		l.same("steps of the trend", len(trend.Steps), w.size.ucx)
		for ucx, step := range trend.Steps {
			isSlow := *step.Median[slices.Index(trend.Sizes, 128)] > 1.45
			l.same("a step of the trend", []any{step.Version, step.Launches, isSlow}, []any{ucxVersions[ucx], launches, w.isSlow(cell{ucx, mpi})})
		}
	}
}

// With cells left out, less can be known. What is said must still be true, and said once.
func TestAHistoryWithGapsGivesOneTrueFinding(t *testing.T) {
	for seed := range historyCount() {
		l := newLab(t)
		l.random = rand.New(rand.NewPCG(uint64(seed), 8))
		w := randomTruth(l.random, "lab")
		cells := slices.DeleteFunc(w.cells(), func(c cell) bool { return c != cell{} && l.random.IntN(4) == 0 })
		l.random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
		for _, c := range cells {
			l.launch(8, map[bool]float64{false: 1, true: 1.6}[w.isSlow(c)], fmt.Sprintf("ucx=%s openmpi=%s", ucxVersions[c.ucx], mpiVersions[c.mpi]))
			l.findings()
		}
		findings := slices.DeleteFunc(l.findings(), wasWithdrawn)
		var problem string
		switch {
		case !slices.ContainsFunc(cells, w.isSlow) && len(findings) == 0:
		case len(findings) != 1:
			problem = "not one finding"
		case len(lineage.Order{}.Intersect(findings[0].Versions, w.versions())) == 0:
			problem = "the wrong versions"
		case findings[0].State == model.Resolved && w.fix() == nil:
			problem = "a false fix"
		}
		if problem != "" {
			t.Errorf("seed %d: %s in %+v with the cells %v", seed, problem, w, slices.SortedFunc(slices.Values(cells), func(a, b cell) int { return 9*(a.mpi-b.mpi) + a.ucx - b.ucx }))
			for _, finding := range findings {
				t.Log(finding.State, finding.Versions, finding.FixedIn)
			}
		}
	}
}
