package lineage

import (
	"slices"
	"time"

	"benchline/internal/model"
)

// Cohort is the launches of one series under one stack, in time order.
type Cohort struct {
	Stack    Stack
	Launches []model.Curve
}

// First is when the stack first ran.
func (c *Cohort) First() time.Time { return c.Launches[0].Time }

// Last is when the stack last ran.
func (c *Cohort) Last() time.Time {
	dated := Dated(c.Launches)
	return dated[len(dated)-1].Time
}

// Cohorts splits launches by stack, in order of first run.
func Cohorts(launches []model.Curve) []*Cohort {
	var (
		all      []*Cohort
		current  *Cohort
		previous *model.Context
		byStack  = map[uint64]*Cohort{}
	)
	for _, launch := range launches {
		if launch.Context != previous {
			key := Identity(launch.Stack)
			if byStack[key] == nil {
				byStack[key] = &Cohort{Stack: model.OrEmpty(launch.Stack)}
				all = append(all, byStack[key])
			}
			current, previous = byStack[key], launch.Context
		}
		current.Launches = append(current.Launches, launch)
	}
	return all
}

// AbsorbUnstated joins each cohort to the one other that only says more of the same stack.
// In a folder of logs, often only some print their versions.
func AbsorbUnstated(all []*Cohort) []*Cohort {
	extends := func(long, short *Cohort) bool {
		return len(long.Stack) > len(short.Stack) && len(Differences(long.Stack, short.Stack)) == len(long.Stack)-len(short.Stack)
	}
	fullest := slices.DeleteFunc(slices.Clone(all), func(c *Cohort) bool {
		return slices.ContainsFunc(all, func(other *Cohort) bool { return extends(other, c) })
	})
	return slices.DeleteFunc(all, func(c *Cohort) bool {
		homes := slices.DeleteFunc(slices.Clone(fullest), func(other *Cohort) bool { return !extends(other, c) })
		if len(homes) == 1 {
			homes[0].Launches = append(homes[0].Launches, c.Launches...)
			slices.SortStableFunc(homes[0].Launches, ByTime)
		}
		return len(homes) == 1
	})
}
