package analysis

import (
	"slices"

	"benchline/internal/launch"
	"benchline/internal/model"
)

// assumedNotes says what a pair's launches are only taken to have in common.
func (p pair) assumedNotes() (notes []string) {
	var lists []string
	for _, side := range [][]model.Curve{p.base.Launches, p.head.Launches} {
		for _, one := range side {
			if list := one.Info[launch.AssumedKey]; list != "" && !slices.Contains(lists, list) {
				lists = append(lists, list)
			}
		}
	}
	for _, list := range lists {
		if assumed := launch.DescribeAssumed(list); assumed != "" {
			notes = append(notes, "An older collector did not record all of the setting. Its launches are taken to have had what today's records for the same command: "+assumed+".")
		}
	}
	return notes
}
