package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

func TestFailuresAreJudgedTogetherAsEachSettingIsAlone(t *testing.T) {
	failedCells := 0
	for seed := range uint64(60) {
		random, l := rand.New(rand.NewPCG(seed, 0)), newLab(t)
		for job := range 30 {
			metadata := fmt.Sprintf("ucx=1.%d.0 openmpi=5.%d.0 label.id=%d job=%d", 1+random.IntN(2), random.IntN(2), random.IntN(3), job)
			if random.IntN(3) == 0 {
				l.crash(metadata)
			} else {
				l.launch(1, metadata)
			}
		}
		failed := func(runs []*model.Run) []model.Cell {
			result, err := analysis.Compare(t.Context(), analysis.SourceOf(runs), l.request("ucx=1.1.0", "ucx=1.2.0"))
			if err != nil {
				t.Fatal(err)
			}
			return result.Failed
		}
		alone := []model.Cell{}
		for _, id := range []string{"0", "1", "2"} {
			alone = append(alone, failed(slices.DeleteFunc(slices.Clone(l.runs), func(run *model.Run) bool { return run.Labels["id"] != id }))...)
		}
		if together := failed(l.runs); !reflect.DeepEqual(together, alone) {
			t.Fatalf("seed %d: together %+v fail, and alone %+v", seed, together, alone)
		}
		failedCells += len(alone)
	}
	if failedCells < 20 {
		t.Errorf("only %d cells failed, which is too few to tell", failedCells)
	}
}

func TestALabelForEachJobGivesFewNotes(t *testing.T) {
	l := newLab(t)
	for job := range 100 {
		l.launch(1, fmt.Sprintf("ucx=1.%d.0 label.id=%d", 1+job/50, job))
	}
	result, err := analysis.Compare(t.Context(), analysis.SourceOf(l.runs), l.request("ucx=1.1.0", "ucx=1.2.0"))
	if err != nil {
		t.Fatal(err)
	}
	if notes := strings.Count(strings.Join(result.Notes, "\n"), "starts a new series"); notes != 20 || len(result.New) != 50 {
		t.Errorf("%d notes on %d new cells, want 20 on 50", notes, len(result.New))
	}
}

// BenchmarkGrowth times the shapes that real sites have, each at one size and at four times that.
func BenchmarkGrowth(b *testing.B) {
	nightlies := func(l *lab, nights int) {
		for night := range nights {
			l.launch(1, fmt.Sprintf("ucx=1.%d.0 openmpi=5.1.0@%07x job=%d", 1+2*night/nights, 0xf000000-night, night))
		}
	}
	for _, shape := range []struct {
		name  string
		small int
		fill  func(*lab, int)
		ask   func(*lab, analysis.Source) (any, error)
	}{
		{"nightly builds, default base", 500, nightlies, func(l *lab, source analysis.Source) (any, error) {
			return analysis.Compare(l.Context(), source, l.request("", "ucx=1.2.0"))
		}},
		{"nightly builds, named base", 500, nightlies, func(l *lab, source analysis.Source) (any, error) {
			return analysis.Compare(l.Context(), source, l.request("ucx=1.1.0", "ucx=1.2.0"))
		}},
		{"crashes, with a label for each job", 500, func(l *lab, jobs int) {
			for job := range jobs {
				if metadata := fmt.Sprintf("label.id=%d job=%d", job, job); job%10 == 0 {
					l.crash(metadata)
				} else {
					l.launch(1, metadata)
				}
			}
		}, func(l *lab, source analysis.Source) (any, error) {
			return analysis.TraceFailures(l.Context(), source, analysis.Options{}, nil)
		}},
		{"a benchmark that crashes now and then", 500, func(l *lab, jobs int) {
			for job := range jobs {
				if metadata := fmt.Sprintf("ucx=1.%d.0 job=%d", 1+2*job/jobs, job); job%5 == 0 {
					l.crash(metadata)
				} else {
					l.launch(1, metadata)
				}
			}
		}, func(l *lab, source analysis.Source) (any, error) {
			return analysis.Compare(l.Context(), source, l.request("", "ucx=1.2.0"))
		}},
		{"both sides crash, with a label for each job", 500, func(l *lab, jobs int) {
			for job := range jobs {
				if metadata := fmt.Sprintf("ucx=1.%d.0 label.id=%d job=%d", 1+2*job/jobs, job, job); job%5 == 0 {
					l.crash(metadata)
				} else {
					l.launch(1, metadata)
				}
			}
		}, func(l *lab, source analysis.Source) (any, error) {
			return analysis.Compare(l.Context(), source, l.request("", "ucx=1.2.0"))
		}},
		{"a matrix of builds that crash", 2000, func(l *lab, failures int) {
			l.launch(10, "ucx=1.1.0 openmpi=5.0.3")
			for job := range failures {
				l.crash(fmt.Sprintf("ucx=%07x openmpi=5.0.3 job=%d", 0xf000000-job/10, job))
			}
		}, func(l *lab, source analysis.Source) (any, error) {
			return analysis.Matrix(l.Context(), source, analysis.MatrixRequest{Request: analysis.Request{Options: unremembered()}, Rows: "stack.ucx", Columns: "stack.openmpi"})
		}},
		{"a matrix of nightly builds", 250, func(l *lab, nights int) {
			for night := range nights {
				l.launch(4, fmt.Sprintf("ucx=%07x openmpi=5.0.3 job=%d", 0xf000000-night, night))
			}
		}, func(l *lab, source analysis.Source) (any, error) {
			return analysis.Matrix(l.Context(), source, analysis.MatrixRequest{Request: analysis.Request{Options: unremembered()}, Rows: "stack.ucx", Columns: "stack.openmpi"})
		}},
	} {
		for _, size := range []int{shape.small, 4 * shape.small} {
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				l := newLab(b)
				shape.fill(l, size)
				source := analysis.SourceOf(l.runs)
				for b.Loop() {
					if _, err := shape.ask(l, source); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
