package lineage

import "benchline/internal/model"

// TookTurns reports whether stacks ran side by side, as in a nightly matrix, and not one after another.
// A rollback brings a stack back once; stacks that take turns come back again and again.
func TookTurns(launches []model.Curve) bool {
	stacks, spells := map[uint64]bool{}, 0
	var last uint64
	for i, launch := range launches {
		if i > 0 && launch.Context == launches[i-1].Context {
			continue
		}
		if key := Identity(launch.Stack); i == 0 || key != last {
			stacks[key], last = true, key
			spells++
		}
	}
	return spells > 2*len(stacks)
}
