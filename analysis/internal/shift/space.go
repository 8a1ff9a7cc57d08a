package shift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// space is the geometry of a comparison. Each size is a vector with an entry for
// each launch, less its mean, and "which side" is a unit vector of the same kind.
// A t-test asks how small the angle between the two is. If the software did not
// change and the noise is normal, the side vector points anywhere with equal
// chance, however the sizes are correlated.
//
// Vectors are held in an orthonormal basis of the sizes' span. So their length is
// at most the number of sizes, and nothing depends on the order of the launches.
type space struct {
	// freedom is the dimension of the whole space, of which the basis may be a part.
	freedom int
	// sums[j] is the sum of the sizes before j.
	sums [][]float64
	side []float64
	// basis holds the axes, each with an entry for each launch.
	basis [][]float64
	// scale turns a vector's part along side into head minus base.
	scale float64
	// weights give head minus base as a sum over the launches, base's first.
	weights []float64
}

// design says which side and which block each launch is in.
type design struct {
	// blocks number the launches' groups from 0, base's launches first.
	blocks       []int
	sizes, means []float64
	// side is "which side", centred and of unit length, and scale and weights are as in space.
	side, weights []float64
	scale         float64
}

func newDesign(inBase int, blocks []int) *design {
	count := slices.Max(blocks) + 1
	d := &design{blocks: blocks, sizes: make([]float64, count), means: make([]float64, count), side: make([]float64, len(blocks))}
	for _, block := range blocks {
		d.sizes[block]++
	}
	floats.AddConst(1, d.side[inBase:])
	d.centre(d.side)
	d.scale = 1 / norm(d.side)
	floats.Scale(d.scale, d.side)
	d.weights = floats.ScaleTo(make([]float64, len(blocks)), d.scale, d.side)
	return d
}

// centre takes each block's mean out of a vector.
func (d *design) centre(vector []float64) {
	clear(d.means)
	for i, block := range d.blocks {
		d.means[block] += vector[i] / d.sizes[block]
	}
	for i, block := range d.blocks {
		vector[i] -= d.means[block]
	}
}

// changes gives head minus base at each size.
func (d *design) changes(rows [][]float64) []float64 {
	changes := make([]float64, len(rows[0]))
	for i, row := range rows {
		floats.AddScaled(changes, d.weights[i], row)
	}
	return changes
}

func newSpace(rows [][]float64, d *design) *space {
	s := &space{freedom: len(rows) - len(d.sizes), scale: d.scale, weights: d.weights}
	most := min(len(rows[0]), s.freedom)
	s.sums = vectors(len(rows[0])+1, most)
	basis, rank := vectors(most+1, len(rows)), 0
	for at := range rows[0] {
		rest, sum := basis[rank], s.sums[at+1]
		for i, row := range rows {
			rest[i] = row[at] - rows[0][at]
		}
		d.centre(rest)
		length := norm(rest)
		copy(sum, s.sums[at])
		for k, axis := range basis[:rank] {
			along := floats.Dot(rest, axis)
			floats.AddScaled(rest, -along, axis)
			sum[k] += along
		}
		if left := norm(rest); rank < most && left > 1e-7*length {
			floats.Scale(1/left, rest)
			sum[rank] += left
			rank++
		}
	}
	s.side, s.basis = make([]float64, most), basis[:rank]
	for k, axis := range s.basis {
		s.side[k] = floats.Dot(d.side, axis)
	}
	return s
}

// mean writes the mean of a window's sizes to into.
func (s *space) mean(into []float64, w Window) []float64 {
	floats.SubTo(into, s.sums[w.To], s.sums[w.From])
	floats.Scale(1/float64(w.Width()), into)
	return into
}

func vectors(count, length int) [][]float64 {
	all, cells := make([][]float64, count), make([]float64, count*length)
	for i := range all {
		all[i] = cells[i*length:][:length:length]
	}
	return all
}

func norm(vector []float64) float64 { return math.Sqrt(floats.Dot(vector, vector)) }
