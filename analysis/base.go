package analysis

import (
	"maps"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// baseKind says how a question's base is chosen.
type baseKind int

const (
	// givenBase is the request's own.
	givenBase baseKind = iota
	// previousVersion holds each of head's stacks to its predecessors.
	previousVersion
	// latestMainLine is the main line since its last change point.
	latestMainLine
)

// chooseDefaultBase sets the base of a request that names none.
func (q *question) chooseDefaultBase() error {
	setting := q.Head
	setting.Since, setting.Until = q.Base.Since, q.Base.Until
	setting.Terms = slices.DeleteFunc(slices.Clone(setting.Terms), func(term model.Term) bool { return !isSetting(term.Key) })
	switch {
	case len(q.Head.Versions()) > 0 && !q.Head.Names("branch"):
		q.kind = previousVersion
	case len(setting.Terms) < len(q.Head.Terms) || !q.Head.Since.IsZero():
		q.kind = latestMainLine
		began := slices.IndexFunc(q.seen, q.head.Picks)
		if began >= 0 && q.MainLine.Has(q.seen[began].Value("branch")) {
			setting.Until = q.seen[began].Time
		}
	default:
		return model.Errorf(model.ErrInvalid, "head %q names no version, branch, commit or job, so it has no default base; give a base too", q.Head)
	}
	q.base = lineage.NewSelection(setting, q.MainLine)
	if q.kind == previousVersion {
		q.choosePrevious()
	}
	return nil
}

// isSetting reports whether a key tells series apart.
func isSetting(key string) bool {
	return key == "system" || strings.HasPrefix(key, "label.") || strings.HasPrefix(key, "param.")
}

// creepReach is how many versions back a pass is checked for losses that add up.
const creepReach = 8

// choosePrevious finds the versions before head's, which say what head must run.
// Each system that ran head has its own, since systems skip different versions.
func (q *question) choosePrevious() {
	earlier := q.earlierVersions("")
	q.previous = map[string]*lineage.Selection{"": nil}
	if len(earlier) > 0 {
		q.previous[""] = q.selectBase(earlier[0])
	}
	if len(earlier) > 1 {
		q.distant = q.selectBase(earlier[len(earlier)-1])
	}
	for _, one := range q.seen {
		if _, done := q.previous[one.System]; done || !q.head.Picks(one) {
			continue
		}
		q.previous[one.System] = nil
		if own := q.earlierVersions(one.System); len(own) > 0 {
			q.previous[one.System] = q.selectBase(own[0])
		}
	}
}

// earlierVersions follows the components that head names back through a system's history, nearest first.
func (q *question) earlierVersions(system string) (earlier []lineage.Stack) {
	var launches []model.Curve
	for _, one := range q.seen {
		if (system == "" || one.System == system) && (q.base.Picks(one) || q.head.Picks(one)) {
			launches = append(launches, model.Curve{Origin: model.Origin{Time: one.Time, Context: &model.Context{Stack: q.namedPart(one.Subject)}}})
		}
	}
	asked := lineage.Stack{}
	for _, term := range q.Head.Versions() {
		asked[strings.TrimPrefix(term.Key, "stack.")] = term.Value
	}
	if !slices.ContainsFunc(launches, func(launch model.Curve) bool { return q.isHeadVersion(launch.Stack) }) {
		// A version that has not run yet would be the latest.
		launches = append(launches, model.Curve{Origin: model.Origin{Time: endOfTime, Context: &model.Context{Stack: asked}}})
	}
	history := lineage.NewHistory(lineage.Cohorts(launches))
	at := history.Cohorts[slices.IndexFunc(history.Cohorts, func(c *lineage.Cohort) bool { return q.isHeadVersion(c.Stack) })]
	for len(earlier) < creepReach {
		if at = history.ClosestOlder(at, func(c *lineage.Cohort) bool { return len(c.Stack) == len(asked) }); at == nil {
			break
		}
		if len(earlier) == 0 || q.baseSelector(at.Stack).String() != q.baseSelector(earlier[len(earlier)-1]).String() {
			earlier = append(earlier, at.Stack)
		}
	}
	return earlier
}

// namedPart keeps the components that head names.
func (q *question) namedPart(subject model.Subject) lineage.Stack {
	part := lineage.Stack{}
	for _, term := range q.Head.Versions() {
		if version := subject.Value(term.Key); version != "" {
			part[strings.TrimPrefix(term.Key, "stack.")] = version
		}
	}
	return part
}

func (q *question) isHeadVersion(stack lineage.Stack) bool {
	return model.Selector{Terms: q.Head.Versions()}.Matches(model.Subject{Origin: model.Origin{Context: &model.Context{Stack: stack}}})
}

// baseSelector names a stack by the components that head names. A build is named only beside head's own version.
func (q *question) baseSelector(stack lineage.Stack) model.Selector {
	selector := q.base.Shown
	for _, term := range q.Head.Versions() {
		version := model.TrimTag(stack[strings.TrimPrefix(term.Key, "stack.")])
		if bare, _, _ := strings.Cut(version, "@"); !model.VersionMatches(bare, term.Value) {
			version = bare
		}
		selector = selector.With(term.Key, version)
	}
	return selector
}

func (q *question) selectBase(stack lineage.Stack) *lineage.Selection {
	return lineage.NewSelection(q.baseSelector(stack), q.MainLine).Settle(q.seen, q.head)
}

// baseOf returns the selection that shows what head must run on a system. It may be nil.
func (q *question) baseOf(system string) *lineage.Selection {
	if q.kind != previousVersion {
		return q.base
	}
	if own, has := q.previous[system]; has {
		return own
	}
	return q.previous[""]
}

// pairWithPredecessors holds each of head's stacks to those that it is a new version of.
func (q *question) pairWithPredecessors(s *split, heads []*lineage.Cohort) (pairs []pair) {
	older := slices.DeleteFunc(q.cohorts(q.base.Curves(s.series, s.curves, q.head)), func(c *lineage.Cohort) bool {
		return q.isHeadVersion(c.Stack) || len(q.namedPart(s.series.Subject(c.Launches[0].Origin))) < len(q.Head.Versions())
	})
	history := lineage.NewHistory(slices.Concat(older, heads))
	isOlder := map[*lineage.Cohort]bool{}
	for _, c := range older {
		isOlder[c] = true
	}
	newest := slices.SortedFunc(slices.Values(heads), func(a, b *lineage.Cohort) int { return history.Compare(b, a) })
	for i, head := range newest {
		find := history.Predecessors
		if i >= mostInexact {
			find = history.Previous
		}
		for _, base := range find(head, func(c *lineage.Cohort) bool { return isOlder[c] }) {
			pairs = append(pairs, q.ignored.pair(base, head))
		}
	}
	return closestPairs(pairs)
}

// describeBase names the bases that were used.
func (q *question) describeBase(used map[string]bool) string {
	switch {
	case q.kind == latestMainLine:
		return "the main line since its last change point"
	case len(used) > 0:
		return strings.Join(slices.Sorted(maps.Keys(used)), " or ")
	case q.baseOf("") != nil:
		return q.baseOf("").Shown.String()
	}
	return ""
}
