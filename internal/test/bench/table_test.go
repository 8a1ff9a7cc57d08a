package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
)

// table collects the figures, as Markdown.
type table struct{ rows []string }

func (t *table) add(work, figures string) {
	t.rows = append(t.rows, fmt.Sprintf("| %s | %s |", work, figures))
	fmt.Println(t.rows[len(t.rows)-1])
}

func (t *table) addTimes(work string, first, second float64) {
	t.add(work, fmt.Sprintf("%s and %s: %.2f times", duration(first), duration(second), second/first))
}

func (t *table) addRates(work string, first, second float64) {
	t.add(work, fmt.Sprintf("%.0f and %.0f a second: %.0f%%", first, second, 100*second/first))
}

func (t *table) String() string {
	return "| Work | Measured |\n| --- | --- |\n" + strings.Join(t.rows, "\n") + "\n"
}

func duration(seconds float64) string {
	if seconds >= 1 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	return fmt.Sprintf("%.1f ms", 1000*seconds)
}

func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// inTurns takes the measurements one after the other, round after round, so that
// a slow spell of the machine hits all alike. It returns each one's median.
func inTurns(rounds int, measurements ...func(round int) float64) []float64 {
	samples := make([][]float64, len(measurements))
	for round := range rounds {
		for i, measure := range measurements {
			samples[i] = append(samples[i], measure(round))
		}
	}
	medians := make([]float64, len(samples))
	for i, sample := range samples {
		medians[i] = model.Quantile(slices.Sorted(slices.Values(sample)), 0.5)
	}
	return medians
}
