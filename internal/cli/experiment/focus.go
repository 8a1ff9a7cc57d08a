package experiment

import (
	"maps"
	"math"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Focus is one band of one series, whatever its labels.
type Focus struct {
	Series model.Series
	Band   model.Band
	// across names the params in which the sides differ. They may have any value.
	across []string
}

// Slowdowns lists a comparison's firm slowdowns, the leading one first.
func Slowdowns(c *model.Comparison) (all []Focus) {
	for _, s := range c.Series {
		var across []string
		for _, d := range s.Differences {
			if name, isParam := strings.CutPrefix(d.Key, "param."); isParam {
				across = append(across, name)
			}
		}
		for _, band := range model.RankBands(s.Better, model.FirmBands(model.Worse, s.Bands)) {
			all = append(all, Focus{s.Series, band, across})
		}
	}
	return all
}

func (f Focus) takes(params map[string]string) bool {
	return !slices.ContainsFunc(lineage.DifferingKeys(params, f.Series.Params), func(name string) bool { return !slices.Contains(f.across, name) })
}

// Narrow copies a run with only the points in focus.
func (f Focus) Narrow(run *model.Run) *model.Run {
	narrowed := *run
	narrowed.Tables = nil
	for _, table := range run.Tables {
		at := slices.IndexFunc(table.Metrics, func(m model.Metric) bool { return m.Name == f.Series.Metric && m.Unit == f.Series.Unit })
		if at < 0 || table.Benchmark != f.Series.Benchmark || !f.takes(table.Params) {
			continue
		}
		metric := table.Metrics[at]
		metric.Points = slices.DeleteFunc(slices.Clone(metric.Points), func(p model.Point) bool { return !f.Band.Holds(p.Size) })
		if table.Metrics = []model.Metric{metric}; len(metric.Points) > 0 {
			narrowed.Tables = append(narrowed.Tables, table)
		}
	}
	return &narrowed
}

// Change is head's log cost less base's, averaged over the sizes in focus that both measured. It is NaN if there are none.
func (f Focus) Change(base, head *model.Run) float64 {
	before, after := f.logValues(base), f.logValues(head)
	var sum, count float64
	for _, size := range slices.Sorted(maps.Keys(before)) {
		if value, measured := after[size]; measured {
			sum, count = sum+value-before[size], count+1
		}
	}
	if f.Series.Better == model.Higher {
		sum = -sum
	}
	return sum / count
}

func (f Focus) logValues(run *model.Run) map[model.Size]float64 {
	sums, counts := map[model.Size]float64{}, map[model.Size]float64{}
	for _, table := range f.Narrow(run).Tables {
		for _, point := range table.Metrics[0].Points {
			sums[point.Size] += point.Value
			counts[point.Size]++
		}
	}
	for size, sum := range sums {
		// A printed zero is a very small value.
		sums[size] = math.Log(max(sum/counts[size], 1e-9))
	}
	return sums
}

// Overlaps reports whether two share a size of one series.
func (f Focus) Overlaps(other Focus) bool {
	return f.Series.Benchmark == other.Series.Benchmark && f.Series.Metric == other.Series.Metric && f.takes(other.Series.Params) &&
		model.BandsOverlap([]model.Band{f.Band}, []model.Band{other.Band})
}

// LogSlowdown is the band's rise in log cost.
func (f Focus) LogSlowdown() float64 { return math.Log(f.Band.Slowdown(f.Series.Better)) }

// Sentence words the band, as in "osu_bw is 20% slower at 8 KiB".
func (f Focus) Sentence() string { return f.Series.Benchmark + " is " + words.Band(&f.Series, f.Band) }
