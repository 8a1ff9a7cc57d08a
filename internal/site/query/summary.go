package query

import (
	"slices"

	"benchline/internal/model"
)

func valueAt(curve model.Curve, size model.Size) *float64 {
	if i, found := slices.BinarySearch(curve.Sizes, size); found {
		return &curve.Values[i]
	}
	return nil
}

func valuesAt(curve model.Curve, sizes []model.Size) []*float64 {
	values := make([]*float64, len(sizes))
	for i, size := range sizes {
		values[i] = valueAt(curve, size)
	}
	return values
}

func summarise(launches []model.Curve, sizes []model.Size) Step {
	step := Step{
		First: launches[0].Time, Last: launches[len(launches)-1].Time, Launches: len(launches),
		Median: make([]*float64, len(sizes)), Low: make([]*float64, len(sizes)), High: make([]*float64, len(sizes)),
	}
	values := make([]float64, 0, len(launches))
	for i, size := range sizes {
		values = values[:0]
		for _, launch := range launches {
			if value := valueAt(launch, size); value != nil {
				values = append(values, *value)
			}
		}
		if len(values) > 0 {
			slices.Sort(values)
			step.Low[i], step.Median[i], step.High[i] = new(model.Quantile(values, 0.25)), new(model.Quantile(values, 0.5)), new(model.Quantile(values, 0.75))
		}
	}
	return step
}

// thin keeps about count launches. It cuts them into stretches and keeps each
// stretch's lowest and highest at every size, so no extreme is hidden.
func thin(launches []model.Curve, sizes []model.Size, count int) []model.Curve {
	if len(launches) <= count || len(sizes) == 0 {
		return launches
	}
	stretches := max(count/(2*len(sizes)), 1)
	var kept []model.Curve
	for stretch := range slices.Chunk(launches, (len(launches)+stretches-1)/stretches) {
		extreme := make([]bool, len(stretch))
		for _, size := range sizes {
			var lowest, highest *float64
			var lowAt, highAt int
			for i, launch := range stretch {
				value := valueAt(launch, size)
				if value != nil && (lowest == nil || *value < *lowest) {
					lowest, lowAt = value, i
				}
				if value != nil && (highest == nil || *value > *highest) {
					highest, highAt = value, i
				}
			}
			extreme[lowAt], extreme[highAt] = true, true
		}
		for i, launch := range stretch {
			if extreme[i] {
				kept = append(kept, launch)
			}
		}
	}
	return kept
}
