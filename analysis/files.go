package analysis

import (
	"fmt"
	"maps"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// asFiles gives each run an id of its own, since files with equal bytes have equal ids and each still counts.
// It records the real ids.
func asFiles(runs []*model.Run, realIDs map[string]string) []*model.Run {
	files := make([]*model.Run, len(runs))
	for i, run := range runs {
		files[i] = new(*run)
		files[i].ID = fmt.Sprintf("%s/%d", run.ID, len(realIDs))
		realIDs[files[i].ID] = run.ID
	}
	return files
}

// distinguishingKeys finds what sets of files are meant to differ in: the system, labels and components
// in which no two have a value in common, or in which each has one value and not all the same.
func distinguishingKeys(sets ...[]*model.Run) keySet {
	keys := keySet{"system": true}
	var sides [][]model.Subject
	for _, runs := range sets {
		subjects := subjectsOf(runs)
		for _, subject := range subjects {
			for name := range subject.Labels {
				keys["label."+name] = true
			}
			for name := range subject.Stack {
				keys["stack."+name] = true
			}
		}
		if len(subjects) > 0 {
			sides = append(sides, subjects)
		}
	}
	maps.DeleteFunc(keys, func(key string, _ bool) bool {
		all, held := map[string]bool{}, 0
		for _, subjects := range sides {
			own := map[string]bool{}
			for _, subject := range subjects {
				own[valueUnder(key, subject)] = true
			}
			maps.Copy(all, own)
			held += len(own)
		}
		return len(all) < 2 || held > len(all) && held > len(sides)
	})
	return keys
}

// opposedKeys is distinguishingKeys for a comparison, which reports the components that differ and so keeps them.
func opposedKeys(base, head []*model.Run) keySet {
	keys := distinguishingKeys(base, head)
	maps.DeleteFunc(keys, func(key string, _ bool) bool { return strings.HasPrefix(key, "stack.") })
	return keys
}

// subjectsOf describes each table and failure.
func subjectsOf(runs []*model.Run) (subjects []model.Subject) {
	for _, run := range runs {
		for _, curve := range run.Curves() {
			subjects = append(subjects, curve.Series.Subject(curve.Origin))
		}
		for _, failure := range run.RunFailures() {
			subjects = append(subjects, lineage.SightingOfFailure(failure).Subject)
		}
	}
	return subjects
}
