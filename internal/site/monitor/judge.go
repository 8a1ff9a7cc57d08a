package monitor

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/analysis"
	"benchline/internal/model"
)

// The false-alarm budget. A step is tested again with each launch until its
// sides are full, so each look gets one constant share of the budget, as in
// Pocock's group-sequential design; the looks are nested, so that the share need
// not be one over their number. That share is then split evenly over the
// system's series. The levels depend on nothing but the data, so neither the
// order of uploads nor a restart can spend the budget twice.
const (
	stepBudget = 0.02
	// stepLooks is how many independent looks those of a step add up to: about
	// ten in normal noise, and more in real noise, as BenchmarkReplay shows.
	stepLooks = 32
	stepLevel = stepBudget / stepLooks
	// timeLevel is stricter, as a history is looked at for ever, and shifts and
	// creep draw on the same budget.
	timeLevel = stepLevel / 4
	// usualLevel is that of the comparison to which a finding links.
	usualLevel = 0.01
	// keepLevel is where a claim lapses. It is far from where one is raised, so that none flickers.
	keepLevel = 0.1
)

const cacheSize = 16384

// outcome is the little that is kept of a test.
type outcome struct {
	bands  []model.Band
	floors []model.MissedFloor
	cuts   []changePoint
}

type changePoint struct {
	index int
	bands []model.Band
}

type cache = lru.Cache[[sha256.Size]byte, outcome]

// judge runs the analysis on chosen launches of one series. It remembers
// outcomes, so that an upload costs only the tests that it changes. After its
// first error every outcome is empty, and err must be checked before any is believed.
type judge struct {
	ctx      context.Context
	series   *model.Series
	settings settings
	cache    *cache
	// peers counts the series that share the budget, and inherited says whether a
	// claim was raised before a re-parse. Both are asked only of a likely claim.
	peers     func() (int, error)
	inherited func(*claim) (bool, error)
	err       error
}

// compare returns the bands of a kind that are significant at a level.
// The analysis may learn from others, a group for each stack, how much jobs differ.
func (j *judge) compare(base, head []model.Curve, kind model.BandKind, level float64, others ...[]model.Curve) []model.Band {
	if len(base) < fewestLaunches || len(head) < fewestLaunches {
		return nil
	}
	return significant(j.comparison(base, head, level, others...).bands, kind)
}

// stillSlower is the milder test of a claim that has been raised.
func (j *judge) stillSlower(base, head []model.Curve) []model.Band {
	if bands := j.compare(base, head, model.Worse, usualLevel); len(bands) > 0 {
		return bands
	}
	return j.compare(base, head, model.Worse, keepLevel)
}

func (j *judge) missedFloors(launches []model.Curve) []model.MissedFloor {
	return j.comparison(launches, launches, usualLevel).floors
}

func significant(bands []model.Band, kind model.BandKind) []model.Band {
	return slices.DeleteFunc(slices.Clone(bands), func(b model.Band) bool { return b.Kind != kind || b.Provisional || b.P == nil })
}

func (j *judge) comparison(base, head []model.Curve, level float64, others ...[]model.Curve) outcome {
	sides := append([][]model.Curve{base, head}, others...)
	return j.remembered(level, sides, func(options analysis.Options) (result outcome, err error) {
		var curves []model.Curve
		for i, launches := range sides {
			curves = append(curves, relabel(launches, strconv.Itoa(i+1))...)
		}
		slices.SortStableFunc(curves, func(a, b model.Curve) int { return a.Time.Compare(b.Time) })
		load := func(*model.Series) ([]model.Curve, error) { return curves, nil }
		comparison, err := analysis.Compare(j.ctx,
			analysis.Source{Series: []*model.Series{j.series}, Outline: load, Curves: load},
			analysis.Request{Base: stackSelector(stack{"side": "1"}), Head: stackSelector(stack{"side": "2"}), Options: options})
		if err == nil && len(comparison.Series) > 0 {
			result = outcome{bands: comparison.Series[0].Bands, floors: comparison.Series[0].MissedFloors}
		}
		return result, err
	})
}

func (j *judge) changePoints(launches []model.Curve) []changePoint {
	if len(launches) < 2*fewestLaunches {
		return nil
	}
	return j.remembered(timeLevel, [][]model.Curve{launches}, func(options analysis.Options) (result outcome, err error) {
		curves := relabel(launches, "1")
		points, err := analysis.Changes(j.ctx, j.series, curves, options)
		for _, point := range points {
			if index := slices.IndexFunc(curves, func(c model.Curve) bool { return c.Run == point.Run }); index > 0 {
				result.cuts = append(result.cuts, changePoint{index, point.Bands})
			}
		}
		return result, err
	}).cuts
}

// relabel hides the stacks of launches, so that the analysis pools them as they are given.
func relabel(launches []model.Curve, side string) []model.Curve {
	curves, label := slices.Clone(launches), stack{"side": side}
	for i := range curves {
		curves[i].Run, curves[i].Launch = side+"-"+strconv.Itoa(1_000_000+i), ""
		curves[i].Context = &model.Context{Stack: label, Job: launches[i].Job}
	}
	return curves
}

func (j *judge) remembered(level float64, sides [][]model.Curve, test func(analysis.Options) (outcome, error)) outcome {
	if j.err != nil {
		return outcome{}
	}
	input := []byte(j.settings.fingerprint + j.series.ID + string(j.series.Better))
	add := func(number float64) { input = binary.LittleEndian.AppendUint64(input, math.Float64bits(number)) }
	add(level)
	for _, launches := range sides {
		add(float64(len(launches)))
		for _, launch := range launches {
			input = append(append(input, launch.Job...), 0)
			add(float64(launch.Time.UnixMicro()))
			add(float64(len(launch.Sizes)))
			for i, size := range launch.Sizes {
				add(float64(size))
				add(launch.Values[i])
			}
		}
	}
	key := sha256.Sum256(input)
	result, known := j.cache.Get(key)
	if !known {
		options := j.settings.options
		options.Alpha = level
		if result, j.err = test(options); j.err != nil {
			return outcome{}
		}
		j.cache.Add(key, result)
	}
	return result
}
