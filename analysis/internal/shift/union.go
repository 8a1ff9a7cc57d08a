package shift

import (
	"iter"
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// capP is the chance that a random direction has at least the given cosine with a
// fixed one. It is the one-sided p of a t-test with df degrees of freedom.
func capP(cosine, df float64) float64 {
	if !(cosine < 1) {
		return 0
	}
	return mathext.RegIncBeta(df/2, 0.5, (1-cosine)*(1+cosine)) / 2
}

// caps yields the tests that can reach a score, each with the least cosine at which it does so and exceeds its threshold.
func (s *scan) caps(score float64) iter.Seq2[*windowTest, float64] {
	return func(yield func(*windowTest, float64) bool) {
		for _, p := range s.tests {
			cosine := p.cosineFor(score)
			if p.plain == nil {
				cosine = max(cosine, p.least/p.reach)
			} else if p.plain.least > p.plain.reach {
				continue
			}
			if cosine < 1 && p.squares > 0 && !yield(p, cosine) {
				return
			}
		}
	}
}

// anyReaches is the chance that, with no change, some test would both reach the
// score and exceed its threshold. Each does so on a cap of the sphere that the
// side vector is drawn from, so this is the area of a union of caps.
//
// Their sum is Bonferroni's bound. To remove the overlap, points are drawn from
// the caps, and each counts as one over the number of caps that hold it. That is
// unbiased, and as precise at 1e-9 as at 0.01. It stops early above the limit.
func (s *scan) anyReaches(score, limit float64) float64 {
	var (
		caps            []*windowTest
		cosines, totals []float64
		total           float64
	)
	for p, cosine := range s.caps(score) {
		chance := capP(cosine, p.df)
		if chance > limit {
			return 1
		}
		if chance > 0 {
			total += chance
			caps, cosines, totals = append(caps, p), append(cosines, cosine), append(totals, total)
		}
	}
	const draws, negligible = 128, 1e-15
	if len(caps) <= 1 || total < negligible {
		return total
	}
	random := rand.New(rand.NewPCG(1, 1))
	point, share := s.vector(), 0.0
	for draw := range draws {
		from := min(sort.SearchFloat64s(totals, total*(float64(draw)+0.5)/draws), len(caps)-1)
		s.drawFromCap(point, caps[from], cosines[from], random)
		holding := 1
		for i, p := range caps {
			if i != from && p.holds(point, cosines[i]) {
				holding++
			}
		}
		if share += 1 / float64(holding) / draws; total*share > limit {
			return 1
		}
	}
	return total * share
}

func (p *windowTest) holds(point []float64, cosine float64) bool {
	along := floats.Dot(p.vector, point)
	if along <= 0 {
		return false
	}
	alongCovariate := p.alongCovariate(point)
	return along*along >= cosine*cosine*p.squares*(1-alongCovariate*alongCovariate)
}

// drawFromCap draws a unit vector at random, and turns it into the test's cap.
func (s *scan) drawFromCap(point []float64, p *windowTest, cosine float64, random *rand.Rand) {
	for i := range point {
		point[i] = random.NormFloat64()
	}
	unseen := 0.0
	if hidden := s.freedom - len(point); hidden > 0 {
		unseen = distuv.ChiSquared{K: float64(hidden), Src: random}.Rand()
	}
	floats.Scale(1/math.Sqrt(floats.Dot(point, point)+unseen), point)
	alongCovariate := p.alongCovariate(point)
	outside := 1 - alongCovariate*alongCovariate
	if p.covariate != nil {
		floats.AddScaled(point, -alongCovariate, p.covariate)
	}
	along := floats.Dot(point, p.vector) / math.Sqrt(p.squares)
	floats.AddScaled(point, -along/math.Sqrt(p.squares), p.vector)

	// Within the cap the squared sine has the density x^(df/2-1) / sqrt(1-x).
	var sine2 float64
	for {
		sine2 = (1 - cosine*cosine) * math.Pow(random.Float64(), 2/p.df)
		if random.Float64()*math.Sqrt(1-sine2) <= max(cosine, 0.01) {
			break
		}
	}
	floats.Scale(math.Sqrt(outside*sine2/max(outside-along*along, 1e-300)), point)
	floats.AddScaled(point, math.Sqrt(outside*(1-sine2)/p.squares), p.vector)
	if p.covariate != nil {
		floats.AddScaled(point, alongCovariate, p.covariate)
	}
}
