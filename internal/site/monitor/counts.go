package monitor

import (
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// acrossCounts words a slowdown at each count of ranks or nodes that shows it, as in "9% at 8 nodes, 37% at 32".
// It is empty if only one does.
func acrossCounts(lead *model.Evidence, alike []*model.Evidence) string {
	if len(lead.Series.Bands) == 0 {
		return ""
	}
	family := lineage.WithoutCounts(&lead.Series.Series).ID
	var scales []model.Scale
	var changes []float64
	for _, e := range alike {
		scale := lineage.ScaleOf(&e.Series.Series)
		band := slices.IndexFunc(e.Series.Bands, func(band model.Band) bool { return model.BandsOverlap([]model.Band{band}, lead.Series.Bands[:1]) })
		if band >= 0 && !slices.Contains(scales, scale) && lineage.WithoutCounts(&e.Series.Series).ID == family {
			scales, changes = append(scales, scale), append(changes, e.Series.Bands[band].ChangePct)
		}
	}
	_, ladders := lineage.LongLadders(scales, 2)
	for _, ladder := range ladders {
		// The lead is the first of the evidence.
		if !slices.ContainsFunc(ladder, func(rung lineage.Rung) bool { return rung.Index == 0 }) {
			continue
		}
		own, ownChanges := make([]model.Scale, len(ladder)), make([]float64, len(ladder))
		for i, rung := range ladder {
			own[i], ownChanges[i] = rung.Scale, changes[rung.Index]
		}
		return words.Ladder(&lead.Series.Series, own, ownChanges)
	}
	return ""
}
