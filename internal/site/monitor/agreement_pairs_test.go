package monitor

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/words"
)

// effect multiplies a band's latency under a range of one component's versions.
type effect struct {
	component string
	from, end int
	low, high model.Size
	factor    float64
}

var versionsOf = map[string][]string{"ucx": append(slices.Clone(ucxVersions), "1.14.1"), "openmpi": mpiVersions}

func randomEffect(random *rand.Rand, factors ...float64) effect {
	e := effect{component: []string{"ucx", "ucx", "openmpi"}[random.IntN(3)], factor: factors[random.IntN(len(factors))]}
	count := len(versionsOf[e.component])
	e.from = 1 + random.IntN(count-1)
	e.end = e.from + 1 + random.IntN(count-e.from)
	band := [][2]int{{0, 2}, {5, 7}}[random.IntN(2)]
	e.low, e.high = testSizes[band[0]], testSizes[band[1]]
	return e
}

// isAmbiguous reports whether two effects of one component have more than one right reading.
// In one band, only a slowdown that is clear of the other, or strictly within it, can be told from it.
func isAmbiguous(a, b effect) bool {
	apart := a.end < b.from || b.end < a.from
	nested := a.from < b.from && b.end < a.end || b.from < a.from && a.end < b.end
	return a.component == b.component && (a.from == b.from || a.low == b.low && (b.factor < 1 || !apart && !nested))
}

func (e effect) step(to int) []model.VersionChange {
	if versions := versionsOf[e.component]; to < len(versions) {
		return []model.VersionChange{{Component: e.component, From: versions[to-1], To: versions[to]}}
	}
	return nil
}

func TestTwoChangesInOneHistoryAreToldApart(t *testing.T) {
	for seed := range historyCount() / 2 {
		l := newLab(t)
		l.random = rand.New(rand.NewPCG(uint64(seed), 9))
		effects := make([]effect, 2)
		for isAmbiguous(effects[0], effects[1]) {
			effects = []effect{randomEffect(l.random, 1.3, 1.6, 3), randomEffect(l.random, 1.3, 1.6, 3, 0.6)}
		}
		cells := truth{size: cell{len(versionsOf["ucx"]), len(mpiVersions)}}.cells()
		if seed%2 == 1 {
			l.random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
		}
		for _, c := range cells {
			for range 8 {
				run := l.newRun(fmt.Sprintf("ucx=%s openmpi=%s", versionsOf["ucx"][c.ucx], mpiVersions[c.mpi]))
				run.Tables = []model.Table{l.table(run.Benchmark, 1)}
				for _, e := range effects {
					at := map[string]int{"ucx": c.ucx, "openmpi": c.mpi}[e.component]
					for i, point := range run.Tables[0].Metrics[0].Points {
						if e.from <= at && at < e.end && e.low <= point.Size && point.Size <= e.high {
							run.Tables[0].Metrics[0].Points[i].Value *= e.factor
						}
					}
				}
				l.add(run)
			}
			l.findings()
		}

		var found, attributed, want []string
		note := func(list *[]string, facts ...any) { *list = append(*list, fmt.Sprintln(facts...)) }
		for _, e := range effects {
			switch {
			case e.factor > 1:
				note(&want, e.step(e.from), words.NewVersions(e.step(e.end)), e.low, e.high)
			case e.step(e.end) != nil:
				// A gain that ends is a slowdown.
				note(&want, e.step(e.end), words.NewVersions(nil), e.low, e.high)
			}
		}
		for _, f := range slices.DeleteFunc(l.findings(), wasWithdrawn) {
			note(&found, f.Versions, f.FixedIn, f.Bands[0].From, f.Bands[0].To)
		}
		matrix, err := l.query.Matrix(t.Context(), analysis.MatrixRequest{Rows: "stack.ucx", Columns: "stack.openmpi"})
		l.check(err)
		for _, a := range matrix.Attributions {
			e, band := effect{component: strings.TrimPrefix(a.Follows, "stack.")}, a.Series[0].Bands[0]
			var fix []model.VersionChange
			if a.FixedIn != "" {
				fix = e.step(slices.Index(versionsOf[e.component], a.FixedIn))
			}
			note(&attributed, []model.VersionChange{{Component: e.component, From: a.LastGood, To: a.FirstBad}}, words.NewVersions(fix), band.From, band.To)
		}
		sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
		l.same(fmt.Sprint("seed ", seed, effects, ": findings"), sorted(found), sorted(want))
		l.same(fmt.Sprint("seed ", seed, effects, ": attributions"), sorted(attributed), sorted(want))
	}
}
