package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
)

// side is a selector with its open meanings settled: a branch is its newest
// commit, and a bare version its newest build.
type side struct {
	// shown is the selector as users see it, and selector the one that is matched.
	shown, selector model.Selector
	mainLine        model.MainLine
	mainOnly        bool
	// pins hold, for each setting, values that must be met exactly.
	pins map[setting][]model.Term
	// commit is set where one commit is meant in every setting.
	commit *string
	// files is set where the side is a given set of runs.
	files map[string]bool
}

func newSide(selector model.Selector, mainLine model.MainLine) *side {
	s := &side{shown: selector, selector: selector, mainLine: mainLine}
	if branch, named := selector.Value("branch"); named && branch != "" && mainLine.Has(branch) && len(mainLine) <= 1 {
		// Runs that name no branch, or the main line's other name, are as much a part of it.
		s.selector = selector.Without("branch")
	}
	s.mainOnly = !namesAny(s.selector, "branch", "commit", "job", "run", "info.pull_request")
	return s
}

func namesAny(selector model.Selector, keys ...string) bool {
	return slices.ContainsFunc(selector.Terms, func(term model.Term) bool { return term.Value != "" && slices.Contains(keys, term.Key) })
}

func components(selector model.Selector) []model.Term {
	return slices.DeleteFunc(slices.Clone(selector.Terms), func(term model.Term) bool {
		return !strings.HasPrefix(term.Key, "stack.") || term.Value == ""
	})
}

func (s *side) picks(subject model.Subject, place setting) bool {
	switch {
	case !s.selector.Matches(subject), s.files != nil && !s.files[subject.Run]:
		return false
	case s.mainOnly && !s.mainLine.Has(subject.Value("branch")), s.commit != nil && subject.Value("commit") != *s.commit:
		return false
	}
	for _, pin := range s.pins[place] {
		if model.TrimTag(subject.Value(pin.Key)) != model.TrimTag(pin.Value) {
			return false
		}
	}
	return true
}

// settle pins the side to what is newest. A head, which has no rival, gets one
// commit for all settings, so that an earlier push cannot fill its gaps. A base
// gets each setting's own, so that a main line still running leaves none.
func (s *side) settle(seen []sighting, rival *side) *side {
	var own []*sighting
	for i := range seen {
		if one := &seen[i]; s.picks(one.Subject, one.setting) && (rival == nil || !rival.picks(one.Subject, one.setting)) {
			own = append(own, one)
		}
	}
	var keys []string
	if namesAny(s.shown, "branch") && !namesAny(s.shown, "commit", "job", "run") && len(own) > 0 {
		if rival != nil {
			keys = append(keys, "commit")
		} else if s.commit = new(newest(own, "commit")); *s.commit != "" {
			s.shown = s.shown.With("commit", *s.commit)
		}
	}
	for _, term := range components(s.selector) {
		keys = append(keys, term.Key)
	}
	bySetting := map[setting][]*sighting{}
	for _, one := range own {
		if s.commit == nil || one.Value("commit") == *s.commit {
			bySetting[one.setting] = append(bySetting[one.setting], one)
		}
	}
	s.pins = map[setting][]model.Term{}
	for place, candidates := range bySetting {
		for _, key := range keys {
			value := newest(candidates, key)
			s.pins[place] = append(s.pins[place], model.Term{Key: key, Value: value})
			candidates = slices.DeleteFunc(candidates, func(one *sighting) bool { return model.TrimTag(one.Value(key)) != model.TrimTag(value) })
		}
	}
	return s
}

// newest is the value that began last: running an old commit again does not make it new.
func newest(seen []*sighting, key string) (latest string) {
	known := map[string]bool{}
	for _, one := range seen {
		if value := one.Value(key); !known[value] {
			known[value], latest = true, value
		}
	}
	return latest
}

// fallBacks is how far a series that skipped the previous version looks back.
const fallBacks = 8

// chooseDefaultBase sets the base of a request that names none.
func (q *question) chooseDefaultBase(seen []sighting) error {
	head := q.Head
	context := model.Selector{Terms: slices.DeleteFunc(slices.Clone(head.Terms), func(term model.Term) bool {
		return term.Key != "system" && !strings.HasPrefix(term.Key, "label.") && !strings.HasPrefix(term.Key, "param.")
	})}
	versions := components(head)
	began := slices.IndexFunc(seen, func(one sighting) bool { return q.head.picks(one.Subject, one.setting) })
	switch {
	case len(versions) > 0 && !namesAny(head, "branch"):
		q.chooseEarlierStacks(seen, context, versions)
	case len(context.Terms) < len(head.Terms) || !head.Since.IsZero():
		if began >= 0 && q.MainLine.Has(seen[began].Value("branch")) {
			context.Until = seen[began].Time
		}
		q.bases, q.sinceLastChange = []*side{newSide(context, q.MainLine)}, true
	default:
		return model.Errorf(model.ErrInvalid, "head %q names no version, branch, commit or job, so it has no default base; give a base too", head)
	}
	return nil
}

// chooseEarlierStacks gives each system that ran head its own predecessors, since
// systems skip different versions.
func (q *question) chooseEarlierStacks(seen []sighting, context model.Selector, versions []model.Term) {
	eligible := newSide(context, q.MainLine)
	settled := map[string]*side{}
	before := func(system string) (sides []*side) {
		own := slices.DeleteFunc(slices.Clone(seen), func(one sighting) bool {
			return system != "" && one.System != system || !eligible.picks(one.Subject, one.setting) && !q.head.picks(one.Subject, one.setting)
		})
		earlier := earlierStacks(own, versions, q.head)
		for _, terms := range earlier[:min(len(earlier), fallBacks)] {
			selector := context
			for _, term := range terms {
				selector = selector.With(term.Key, term.Value)
			}
			if settled[selector.String()] == nil {
				settled[selector.String()] = newSide(selector, q.MainLine).settle(seen, q.head)
			}
			sides = append(sides, settled[selector.String()])
		}
		return sides
	}
	q.bases, q.basesBySystem = before(""), map[string][]*side{}
	for _, one := range seen {
		if _, done := q.basesBySystem[one.System]; !done && q.head.picks(one.Subject, one.setting) {
			q.basesBySystem[one.System] = before(one.System)
		}
	}
}

// earlierStacks lists what came before head, nearest first: by version order if
// head names one component, and by when they last ran if it names several.
func earlierStacks(seen []sighting, versions []model.Term, head *side) (earlier [][]model.Term) {
	if len(versions) == 1 {
		for _, version := range earlierVersions(seen, versions[0]) {
			earlier = append(earlier, []model.Term{{Key: versions[0].Key, Value: version}})
		}
		return earlier
	}
	isHead := func(one sighting) bool { return head.picks(one.Subject, one.setting) }
	before := seen
	if began := slices.IndexFunc(seen, isHead); began >= 0 {
		// A stack that also ran after head began may have done so at any time before it too.
		before = slices.Clone(seen[:began])
		for i := range before {
			if before[i].last.After(seen[began].Time) {
				before[i].last = seen[began].Time
			}
		}
	}
	slices.SortStableFunc(before, func(a, b sighting) int { return a.last.Compare(b.last) })
	for _, one := range slices.Backward(before) {
		terms := slices.Clone(versions)
		for i := range terms {
			terms[i].Value = model.TrimTag(one.Value(terms[i].Key))
		}
		stated := !slices.ContainsFunc(terms, func(term model.Term) bool { return term.Value == "" })
		if stated && !(model.Selector{Terms: versions}).Matches(one.Subject) && !slices.ContainsFunc(earlier, func(known []model.Term) bool { return slices.Equal(known, terms) }) {
			earlier = append(earlier, terms)
		}
	}
	return earlier
}

func earlierVersions(seen []sighting, head model.Term) (earlier []string) {
	first := firstSeen(seen, head.Key, func(one *sighting) bool { return one.Value(head.Key) != "" })
	if !slices.ContainsFunc(slices.Collect(maps.Keys(first)), head.Accepts) {
		first[head.Value] = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	order := model.OrderVersions(first)
	for _, version := range slices.Backward(order[:slices.IndexFunc(order, head.Accepts)]) {
		if bare, _, _ := strings.Cut(version, "@"); !model.VersionMatches(bare, head.Value) {
			version = bare
		}
		if !slices.Contains(earlier, version) {
			earlier = append(earlier, version)
		}
	}
	return earlier
}

// whatExists helps a user whose selector matched nothing.
func whatExists(seen []sighting, selector model.Selector) string {
	if len(seen) == 0 {
		return "There are no runs at all for this system, benchmark, metric and labels."
	}
	var facts []string
	for _, term := range selector.Terms {
		first := firstSeen(seen, term.Key, func(one *sighting) bool { return one.Value(term.Key) != "" })
		values := model.OrderVersions(first)
		switch {
		case term.Value == "" || slices.ContainsFunc(values, term.Accepts):
		case len(values) == 0:
			facts = append(facts, fmt.Sprintf("No run states %s.", term.Key))
		default:
			facts = append(facts, fmt.Sprintf("Known values of %s: %s.", term.Key, listLast(values)))
		}
	}
	if len(facts) == 0 {
		return "No run meets all of it at once. Runs off the main line count only where a branch, commit, job or run is named."
	}
	return strings.Join(facts, " ")
}

// listLast joins the last few texts.
func listLast(texts []string) string {
	const most = 12
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[len(texts)-most:], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}
