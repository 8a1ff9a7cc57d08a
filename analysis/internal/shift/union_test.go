package shift

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func randomScan(random *rand.Rand, launches, sizes int) *scan {
	rows := vectors(launches, sizes)
	for _, row := range rows {
		luck := 2 * random.NormFloat64()
		for at := range row {
			row[at] = luck + random.NormFloat64()
		}
	}
	none := make([]float64, sizes)
	in := Input{Base: Launches{Costs: rows[:launches/2]}, Head: Launches{Costs: rows[launches/2:]}, Threshold: none, Rounding: none}
	s := newScan(in.stretch(in.stretches()[0], 1))
	return s
}

func TestTheUnionOfCapsAgreesWithRandomDirections(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, launches := range []int{10, 40} {
		const score, draws = 6.5, 40_000
		s := randomScan(random, launches, 8)
		point, reached := make([]float64, s.freedom), 0.0
		for range draws {
			for i := range point {
				point[i] = random.NormFloat64()
			}
			floats.Scale(1/norm(point), point)
			seen := point[:len(s.side)]
			if slices.ContainsFunc(s.tests, func(p *windowTest) bool {
				cosine := floats.Dot(p.vector, seen) / math.Sqrt(p.squares*(1-p.alongCovariate(seen)*p.alongCovariate(seen)))
				return cosine > 0 && p.score(cosine*math.Sqrt(p.df/(1-cosine*cosine))) >= score
			}) {
				reached++
			}
		}
		if got, want := s.anyReaches(score, 1), reached/draws; math.Abs(got/want-1) > 0.2 {
			t.Errorf("%d launches: the area is %.4f, and random directions give %.4f", launches, got, want)
		}
	}
}

func TestAnAdjustedProbeIsLeastSquaresWithACovariate(t *testing.T) {
	s := randomScan(rand.New(rand.NewPCG(3, 4)), 13, 8)
	p := s.adjust(s.space, s.newTest(s.space, Window{2, 5}, Window{}))
	design, target := mat.NewDense(13, 3, nil), mat.NewVecDense(13, nil)
	for i, row := range s.rows {
		design.SetRow(i, []float64{1, float64(min(1, i/6)), floats.Sum(row) - floats.Sum(row[2:5])})
		target.SetVec(i, floats.Sum(row[2:5])/3)
	}
	var fit, residual mat.VecDense
	var gram, inverse mat.Dense
	gram.Mul(design.T(), design)
	if fit.SolveVec(design, target) != nil || inverse.Inverse(&gram) != nil {
		t.Fatal("the design is singular")
	}
	residual.MulVec(design, &fit)
	residual.SubVec(target, &residual)
	want := []float64{fit.AtVec(1), fit.AtVec(2), math.Sqrt(mat.Dot(&residual, &residual) / 10 * inverse.At(1, 1)), 10}
	if got := []float64{p.change, p.slope, p.se(), p.df}; !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("change, slope, standard error and df are %v, want %v", got, want)
	}
}

func TestAJobsVarianceIsTheTextbooks(t *testing.T) {
	// The jobs' means are 2, 5 and 11, and each launch lies 1 from its own.
	model := newJobModel([]Launches{{[][]float64{{1}, {3}, {4}, {6}, {10}, {12}}, []string{"a", "a", "b", "b", "c", "c"}}})
	got := model.analyse((&windowTest{Window: Window{0, 1}}).values)
	if !floats.EqualApprox([]float64{got.between, got.within, model.launchesPerJob}, []float64{42, 2, 2}, 1e-12) {
		t.Errorf("got %+v with %v launches a job", got, model.launchesPerJob)
	}
}

func TestThousandsOfSizesGiveOneBand(t *testing.T) {
	const sizes = 2000
	random, rows := rand.New(rand.NewPCG(5, 6)), vectors(12, sizes)
	for i, row := range rows {
		for at := range row {
			if row[at] = 0.01 * random.NormFloat64(); i >= 6 && at >= 500 && at <= 900 {
				row[at] += 0.3
			}
		}
	}
	bands := Compare(Input{
		Base: Launches{Costs: rows[:6]}, Head: Launches{Costs: rows[6:]}, Alpha: 0.01, Interest: 0.01,
		Threshold: slices.Repeat([]float64{0.05}, sizes), Rounding: make([]float64, sizes),
	}).Bands
	if len(bands) != 1 || bands[0].From != 500 || bands[0].To != 900 || math.Abs(bands[0].Change-0.3) > 0.01 {
		t.Errorf("got %+v", bands)
	}
}
