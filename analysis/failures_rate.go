package analysis

import (
	"math"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// compareFailureRates holds the share of head's runs that fail under a stack to base's, by Fisher's exact test.
// It also says whether the successes that follow the last failure, in its own job and commit, could be chance.
func (q *question) compareFailureRates(b *background, base, stack lineage.Stack) (failsMore, mayRecur bool) {
	inHead := func(o model.Origin) bool { return lineage.Agree(o.Stack, stack) }
	inBase := func(o model.Origin) bool { return q.alike(o.Stack, base) }
	headFailed, headWorked := runsOf(b.headFailed, b.headWorks, inHead)
	baseFailed, baseWorked := runsOf(b.baseFailed, b.baseWorks, inBase)
	failed, worked, head := len(headFailed)+len(baseFailed), len(headWorked)+len(baseWorked), len(headFailed)+len(headWorked)
	p := 0.0
	for k := len(headFailed); k <= min(failed, head); k++ {
		p += math.Exp(logChoose(failed, k) + logChoose(worked, head-k) - logChoose(failed+worked, head))
	}
	last := headFailed[len(headFailed)-1]
	since := slices.DeleteFunc(headWorked, func(o model.Origin) bool { return !o.Follows(last) })
	isOneSession := len(since) > 0 && !slices.ContainsFunc(since, func(o model.Origin) bool { return o.Job != last.Job || o.Commit != last.Commit })
	successRate := 1 - float64(len(headFailed))/float64(head-len(since))
	return p <= q.alpha(), isOneSession && math.Pow(successRate, float64(len(since))) > q.alpha()
}

// runsOf lists each picked run once, as failed or as working.
func runsOf(failures []model.RunFailure, works []success, picks func(model.Origin) bool) (failed, worked []model.Origin) {
	seen := map[string]bool{}
	add := func(list *[]model.Origin, o model.Origin) {
		if !seen[o.Run] && picks(o) {
			*list, seen[o.Run] = append(*list, o), true
		}
	}
	for _, failure := range failures {
		add(&failed, failure.Origin)
	}
	for _, work := range works {
		add(&worked, work.Origin)
	}
	return failed, worked
}
