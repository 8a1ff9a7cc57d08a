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

// newSpace centres within blocks, which number the launches' groups from 0.
func newSpace(rows [][]float64, inBase int, blocks []int) *space {
	count := slices.Max(blocks) + 1
	sizes, means := make([]float64, count), make([]float64, count)
	for _, block := range blocks {
		sizes[block]++
	}
	centre := func(vector []float64) {
		clear(means)
		for i, block := range blocks {
			means[block] += vector[i] / sizes[block]
		}
		for i, block := range blocks {
			vector[i] -= means[block]
		}
	}
	side := make([]float64, len(rows))
	floats.AddConst(1, side[inBase:])
	centre(side)
	s := &space{freedom: len(rows) - count, scale: 1 / norm(side)}
	floats.Scale(s.scale, side)
	s.weights = floats.ScaleTo(make([]float64, len(side)), s.scale, side)

	most := min(len(rows[0]), s.freedom)
	s.sums = vectors(len(rows[0])+1, most)
	basis, rank := vectors(most+1, len(rows)), 0
	for at := range rows[0] {
		rest, sum := basis[rank], s.sums[at+1]
		for i, row := range rows {
			rest[i] = row[at] - rows[0][at]
		}
		centre(rest)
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
		s.side[k] = floats.Dot(side, axis)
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
