package analysis

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/analysis/internal/steps"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

// A long history is searched in overlapping windows, so that a new launch costs only the last.
const searchWindow, searchStride = 300, 150

// results remembers tests by their input, so that an upload costs only the tests that it changes.
var (
	results, _ = lru.New[uint64, result](1 << 16)
	resultSeed = maphash.MakeSeed()
)

type result struct {
	points []changePoint
	// needsOthers says that the test asked for other launches, so the result is under a key that covers them too.
	needsOthers bool
}

// changePoint is a lasting change that begins with a launch. Its bands are shared, and must not be changed.
type changePoint struct {
	at    int
	bands []model.Band
}

// tester runs the tests of one series, and remembers them.
// It is safe for concurrent use. Once its context has ended, every result is empty.
type tester struct {
	ctx    context.Context
	series *model.Series
	Options
	// searchAlpha is the level of a search for change points.
	searchAlpha float64
	// launches are those that the noise may be learnt from.
	launches []model.Curve

	settings uint64
	// digests holds those of launches, by their first value.
	digests map[*float64]uint64
}

func newTester(ctx context.Context, series *model.Series, launches []model.Curve, options Options, searchAlpha float64) *tester {
	options.Alpha = defaultAlpha
	type settings struct {
		series, rules          string
		better                 model.Better
		threshold, searchAlpha float64
	}
	own := settings{series: series.Hash(), better: series.Better, threshold: options.threshold(), searchAlpha: searchAlpha}
	if options.Rules != nil {
		own.rules = options.Rules.text
	}
	t := &tester{
		ctx: ctx, series: series, Options: options, searchAlpha: searchAlpha, launches: launches,
		settings: maphash.Comparable(resultSeed, own), digests: make(map[*float64]uint64, len(launches)),
	}
	for i := range launches {
		if launch := &launches[i]; len(launch.Values) > 0 {
			t.digests[&launch.Values[0]] = t.digest(launch)
		}
	}
	return t
}

// remembered runs a test unless its result is known. The test may ask for others, which most never do.
func (t *tester) remembered(key uint64, others func() []model.Curve, test func(others func() []model.Curve) []changePoint) []changePoint {
	if t.ctx.Err() != nil {
		return nil
	}
	others = sync.OnceValue(others)
	found, known := results.Get(key)
	if found.needsOthers {
		found, known = results.Get(t.key(key, others()))
	}
	if known {
		return found.points
	}
	asked := false
	found.points = test(func() []model.Curve {
		asked = true
		return others()
	})
	if t.ctx.Err() != nil {
		return found.points
	}
	if asked {
		results.Add(key, result{needsOthers: true})
		key = t.key(key, others())
	}
	results.Add(key, found)
	return found.points
}

// key extends a key by groups of launches.
func (t *tester) key(key uint64, groups ...[]model.Curve) uint64 {
	for _, launches := range groups {
		for i := range launches {
			key = maphash.Comparable(resultSeed, [2]uint64{key, t.digest(&launches[i])})
		}
		key = maphash.Comparable(resultSeed, key)
	}
	return key
}

// digest covers all that a test sees of a launch.
func (t *tester) digest(launch *model.Curve) uint64 {
	if len(launch.Values) == 0 {
		return 0
	}
	if sum, known := t.digests[&launch.Values[0]]; known {
		return sum
	}
	points := make([]byte, 0, 512)
	for i, value := range launch.Values {
		points = binary.LittleEndian.AppendUint64(points, math.Float64bits(float64(launch.Sizes[i])))
		points = binary.LittleEndian.AppendUint64(points, math.Float64bits(value))
	}
	return maphash.Bytes(resultSeed, points) + lineage.Digest(launch.Stack) + maphash.String(resultSeed, launch.Job)
}

// compare returns the bands of a kind that the gate would call firm or, failing any, suspect. The leading one is first.
func (t *tester) compare(base, head []model.Curve, kind model.BandKind) []model.Band {
	return t.firmest(kind, t.test(false, base, head))
}

// test returns the suspect bands of both kinds. A sequence may have serial correlation.
func (t *tester) test(sequence bool, base, head []model.Curve) []model.Band {
	if !isEnough(base) || !isEnough(head) {
		return nil
	}
	type kind struct {
		launches uint64
		sequence bool
	}
	key := maphash.Comparable(resultSeed, kind{t.key(t.settings, base, head), sequence})
	neighbours := func() []model.Curve { return t.neighbours(t.launches, base, head) }
	found := t.remembered(key, neighbours, func(others func() []model.Curve) []changePoint {
		var bands []model.Band
		s := t.twoSampleAs(shift.Input{InTime: sequence, BandsOnly: true}, t.series, base, head, others)
		for _, band := range s.Bands {
			if band.Tested && band.P <= t.suspectLevel() {
				bands = append(bands, bandOf(s.grid, band, band.P))
			}
		}
		return []changePoint{{bands: bands}}
	})
	if len(found) == 0 {
		return nil
	}
	return found[0].bands
}

func (t *tester) firmest(kind model.BandKind, suspect []model.Band) []model.Band {
	bands := t.ranked(kind, suspect)
	if leastP(bands) <= defaultAlpha {
		bands = slices.DeleteFunc(bands, func(band model.Band) bool { return *band.P > defaultAlpha })
	}
	return bands
}

// differs reports whether head is significantly changed from base in any of the given bands.
func (t *tester) differs(base, head []model.Curve, kind model.BandKind, where []model.Band) bool {
	bands := t.compare(base, head, kind)
	return leastP(bands) <= defaultAlpha && model.BandsOverlap(bands, where)
}

func (t *tester) ranked(kind model.BandKind, bands []model.Band) []model.Band {
	return model.RankBands(t.series.Better, model.FirmBands(kind, bands))
}

func leastP(bands []model.Band) float64 {
	least := 1.0
	for _, band := range bands {
		least = min(least, *band.P)
	}
	return least
}

// changePoints searches a sequence of launches.
func (t *tester) changePoints(launches []model.Curve) (all []changePoint) {
	for start := 0; len(launches)-start >= 2*fewestLaunches; {
		end, next := min(start+searchWindow, len(launches)), start+searchStride
		for _, found := range t.search(launches[start:end]) {
			// The next window sees more of what follows a late one.
			if found.at += start; end == len(launches) || found.at < end-searchStride/2 {
				all, next = append(all, found), max(next, found.at)
			}
		}
		if end == len(launches) {
			break
		}
		start = next
	}
	return all
}

// searches counts the windows of a sequence, each of which can give a false change point.
func searches(launches int) int {
	if launches < 2*fewestLaunches {
		return 0
	}
	return max(1, (launches-1)/searchStride)
}

func (t *tester) search(launches []model.Curve) []changePoint {
	return t.remembered(t.key(t.settings, launches), nil, func(func() []model.Curve) (all []changePoint) {
		g := grid.New(t.series.Better, launches)
		input, rows := steps.Input{Boundary: make([]bool, len(launches)), Alpha: t.searchAlpha}, g.Values(launches)
		input.Threshold, input.Rounding = t.limits(g, t.series, rows)
		input.Launches = withJobs(g.ToCosts(rows), launches)
		for i := 1; i < len(launches); i++ {
			input.Boundary[i] = !sameStack(launches[i-1], launches[i])
		}
		// Its only error is the context's, which the caller checks.
		found, _ := steps.Find(t.ctx, input)
		for _, step := range found {
			point := changePoint{at: step.At}
			for _, band := range step.Bands {
				point.bands = append(point.bands, bandOf(g, band, band.P))
			}
			all = append(all, point)
		}
		return all
	})
}

func sameStack(a, b model.Curve) bool {
	return a.Context == b.Context || len(a.Stack) == len(b.Stack) && len(lineage.Differences(a.Stack, b.Stack)) == 0
}

// rise is head's median over base's at each size, in log cost. It is NaN where either has none.
func (t *tester) rise(base, head []model.Curve, sizes []model.Size) []float64 {
	const tiny = 1e-12
	before, rise := medians(base, sizes), medians(head, sizes)
	for i, after := range rise {
		rise[i] = math.Log(max(after, tiny) / max(before[i], tiny))
		if t.series.Better == model.Higher {
			rise[i] = -rise[i]
		}
	}
	return rise
}

// riseIn is the mean rise over a band's sizes.
func (t *tester) riseIn(band model.Band, base, head []model.Curve) float64 {
	sizes := sizesIn([]model.Band{band}, head)
	return bandMean(band, sizes, t.rise(base, head, sizes))
}

// sizesIn lists the launches' sizes that lie in some bands.
func sizesIn(bands []model.Band, launches []model.Curve) []model.Size {
	return slices.DeleteFunc(model.AllSizes(launches), func(size model.Size) bool {
		return !model.BandsHold(bands, size)
	})
}

// bandMean averages the values at a band's sizes. It is NaN unless most of them are known.
func bandMean(band model.Band, sizes []model.Size, values []float64) float64 {
	var sum, known, all float64
	for i, size := range sizes {
		if !band.Holds(size) {
			continue
		}
		if all++; !math.IsNaN(values[i]) {
			sum, known = sum+values[i], known+1
		}
	}
	if 2*known <= all {
		return math.NaN()
	}
	return sum / known
}
