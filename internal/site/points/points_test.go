package points

import (
	"errors"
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
