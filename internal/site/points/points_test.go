package points

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"benchline/internal/model"
)

func TestAKeyThatAppearsDuringAnExportIsNeverDroppedFromItsRow(t *testing.T) {
	run := func(id, label string, age time.Duration) *model.Run {
		return &model.Run{
			ID: id, Metadata: model.Metadata{Labels: map[string]string{label: "x"}}, Received: time.Now().Add(-age),
			Tables: []model.Table{{Benchmark: "b", Metrics: []model.Metric{{Name: "m", Points: []model.Point{{Size: model.NoSize, Value: 1}}}}}},
		}
	}
	export := func(late *model.Run) (string, error) {
		var out strings.Builder
		passes := 0
		err := Write(&out, func(yield func(*model.Run, error) bool) {
			if passes++; yield(run("first", "a", time.Hour), nil) && passes == 2 {
				yield(late, nil)
			}
		}, Request{Format: JSONLines})
		return out.String(), err
	}
	if text, err := export(run("new", "b", 0)); err != nil || strings.Count(text, "\n") != 1 || !strings.Contains(text, `"size":null,"value":1.0`) {
		t.Errorf("with a new run: %s, %v", text, err)
	}
	if _, err := export(run("changed", "b", time.Hour)); !errors.Is(err, model.ErrConflict) {
		t.Errorf("with a changed run: %v", err)
	}
}

func TestRowsThatAReaderWouldNotExpectComeFirstAndOnce(t *testing.T) {
	var runs []*model.Run
	for i := range sampledRows + 3 {
		runs = append(runs, &model.Run{
			ID: fmt.Sprint("r", i), Metadata: model.Metadata{Labels: map[string]string{"n": "2"}},
			Tables: []model.Table{{Metrics: []model.Metric{{Points: []model.Point{{Size: 1, Value: 1}, {Size: 2, Value: 2}}}}}},
		})
	}
	runs[sampledRows].Labels["n"], runs[sampledRows+1].Labels["n"], runs[sampledRows+2].Tables[0].Metrics[0].Points[1].Size = "all", `"a"`, 2.5
	var out strings.Builder
	err := Write(&out, func(yield func(*model.Run, error) bool) {
		for _, run := range runs {
			yield(run, nil)
		}
	}, Request{})
	lines := slices.Collect(strings.Lines(out.String()))[1:]
	if err != nil || len(lines) != 2*len(runs) || len(slices.Compact(slices.Sorted(slices.Values(lines)))) != len(lines) {
		t.Fatalf("%d rows of %d runs, or some twice: %v", len(lines), len(runs), err)
	}
	front := strings.Join(lines[:10], "")
	for _, want := range []string{",all\n", `,"""a"""`, ",2.5,2.0,"} {
		if !strings.Contains(front, want) {
			t.Errorf("%q is not among the first rows:\n%s", want, front)
		}
	}
}
