// Package steps finds lasting changes in a sequence of launches.
package steps

import (
	"context"

	"benchline/analysis/internal/shift"
)

// Input is a history of one series, oldest first.
type Input struct {
	shift.Launches
	// Boundary marks the launches that begin a new version.
	Boundary            []bool
	Threshold, Rounding []float64
	Alpha               float64
}

// Step is a change that begins with launch At.
type Step struct {
	At    int
	Bands []shift.Band
}

// Find returns the steps, oldest first.
func Find(ctx context.Context, in Input) ([]Step, error) {
	return find(in, 0, len(in.Costs)), ctx.Err()
}

func find(in Input, from, to int) []Step {
	var best Step
	least := in.Alpha / float64(to-from) * 3
	for at := from + 3; at <= to-3; at += 1 + (to-from)/64 {
		found := shift.Compare(shift.Input{
			Base: shift.Launches{Costs: in.Costs[from:at]}, Head: shift.Launches{Costs: in.Costs[at:to]},
			Threshold: in.Threshold, Rounding: in.Rounding, Alpha: in.Alpha, Interest: in.Alpha / float64(to-from) * 3,
		})
		for _, band := range found.Bands {
			if band.Tested && band.P < least {
				best, least = Step{at, found.Bands}, band.P
			}
		}
	}
	if best.Bands == nil {
		return nil
	}
	return append(append(find(in, from, best.At), best), find(in, best.At, to)...)
}
