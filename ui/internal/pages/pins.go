package pages

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
)

// What a trend's stack.NAME parameter can say, besides a version.
const (
	anyVersion = "*"
	noVersion  = "-"
)

// pin is a component that can be kept at one version while a trend follows another.
type pin struct {
	Component string
	Choices   []choice
}

// stacksRun is what a series ran under.
type stacksRun struct {
	// stacks are in time order, and may repeat.
	stacks []map[string]string
	// versions holds when each version of each component first ran.
	versions lineage.FirstRuns
}

// stacksRun looks at the branch that the address asks for, and offers the others.
func (v *visit) stacksRun(page *trendPage, curves []model.Curve, request *query.TrendRequest) stacksRun {
	mainLine, branch := v.view.MainLine(), v.query.Get("branch")
	if branch == "" && len(curves) > 0 && !slices.ContainsFunc(curves, func(c model.Curve) bool { return mainLine.Has(c.Branch) }) {
		branch = curves[len(curves)-1].Branch
	}
	ran, branches := stacksRun{versions: lineage.FirstRuns{}}, map[string]bool{}
	var last *model.Context
	for _, curve := range curves {
		if curve.Context == last {
			continue
		}
		last = curve.Context
		if !mainLine.Has(curve.Branch) {
			branches[curve.Branch] = true
		}
		if curve.Branch == branch || branch == "" && mainLine.Has(curve.Branch) {
			ran.stacks = append(ran.stacks, curve.Stack)
			ran.versions.Add(curve.Stack, curve.Time)
		}
	}
	request.Branch = branch
	if len(branches) > 0 {
		page.Branches = choices("Main line", sortedKeys(branches), branch)
	}
	return ran
}

// usualLayout is by the component with the most versions, or by time where only that shows a
// change. Versions that took turns are never shown by time, which would mix them.
func (r stacksRun) usualLayout(changes []model.ChangePoint) string {
	by, most := query.ByTime, 1
	if !r.tookTurns() && slices.ContainsFunc(changes, func(c model.ChangePoint) bool { return len(c.Versions) == 0 }) {
		return by
	}
	for _, component := range sortedKeys(r.versions) {
		if len(r.versions[component]) > most {
			by, most = component, len(r.versions[component])
		}
	}
	return by
}

func (r stacksRun) tookTurns() bool {
	versions := 0
	for _, firsts := range r.versions {
		versions += len(firsts)
	}
	return len(slices.CompactFunc(slices.Clone(r.stacks), maps.Equal)) > 2*versions
}

// pins narrows a trend to like with like, and returns the controls for that
// and the components of which one version's launches still mix several.
func (r stacksRun) pins(asked url.Values, by string, where *model.Selector) (pins []pin, pooled []string) {
	stacks := r.stacks
	for _, component := range sortedKeys(r.versions) {
		everywhere := !slices.ContainsFunc(r.stacks, func(stack map[string]string) bool { return stack[component] == "" })
		chosen := asked.Get("stack." + component)
		if component == by || chosen == "" && everywhere && len(r.versions[component]) == 1 {
			continue
		}
		versions := r.versions.Versions(component)
		slices.Reverse(versions)
		if chosen == "" {
			chosen = spanningVersion(stacks, by, component, versions)
		}
		if chosen != anyVersion {
			term := model.Term{Key: "stack." + component, Value: strings.TrimPrefix(chosen, noVersion)}
			*where = where.With(term.Key, term.Value)
			stacks = slices.DeleteFunc(slices.Clone(stacks), func(stack map[string]string) bool { return !term.Accepts(stack[component]) })
		}
		offered := []choice{{anyVersion, "Any", chosen == anyVersion}}
		offered = append(offered, choices("", versions, strings.Trim(chosen, anyVersion+noVersion))[1:]...)
		if !everywhere {
			offered = append(offered, choice{noVersion, "None", chosen == noVersion})
		}
		pins = append(pins, pin{component, offered})
	}
	for _, pinned := range pins {
		if by != query.ByTime && mixes(stacks, by, pinned.Component) {
			pooled = append(pooled, words.Component(pinned.Component))
		}
	}
	return pins, pooled
}

// keepOneMPI narrows a trend to one implementation, since they are never pooled:
// that of its axis, or the one asked for, or the last to run. It returns the choice, if there is one.
func (r *stacksRun) keepOneMPI(asked, by string, where *model.Selector) []choice {
	implementations := slices.DeleteFunc(sortedKeys(r.versions), func(component string) bool { return !model.IsMPI(component) })
	if len(implementations) < 2 {
		return nil
	}
	kept := asked
	if model.IsMPI(by) {
		kept = by
	}
	for _, stack := range slices.Backward(r.stacks) {
		if i := slices.IndexFunc(implementations, func(name string) bool { return stack[name] != "" }); i >= 0 && !slices.Contains(implementations, kept) {
			kept = implementations[i]
		}
	}
	var offered []choice
	for _, other := range implementations {
		offered = append(offered, choice{other, words.Component(other), other == kept})
		if !slices.ContainsFunc(r.stacks, func(stack map[string]string) bool { return stack[other] != "" && stack[kept] != "" }) {
			*where = where.With("stack."+other, "")
			r.stacks = slices.DeleteFunc(r.stacks, func(stack map[string]string) bool { return stack[other] != "" })
			delete(r.versions, other)
		}
	}
	if kept == by {
		return nil
	}
	return offered
}

// spanningVersion is the first of a component's versions that ran with every
// version on the axis, so that pinning it hides no step. Failing that, it is any.
func spanningVersion(stacks []map[string]string, by, component string, versions []string) string {
	if by == query.ByTime {
		return anyVersion
	}
	with := partners(stacks, by, component)
	for _, version := range versions {
		if !slices.ContainsFunc(with, func(partners map[string]bool) bool { return !partners[version] }) {
			return version
		}
	}
	return anyVersion
}

func mixes(stacks []map[string]string, by, component string) bool {
	return slices.ContainsFunc(partners(stacks, by, component), func(partners map[string]bool) bool { return len(partners) > 1 })
}

// partners lists, for each version on the axis, the component's versions that ran with it.
func partners(stacks []map[string]string, by, component string) []map[string]bool {
	with := map[string]map[string]bool{}
	for _, stack := range stacks {
		if step := model.TrimTag(stack[by]); step != "" {
			if with[step] == nil {
				with[step] = map[string]bool{}
			}
			with[step][model.TrimTag(stack[component])] = true
		}
	}
	return slices.Collect(maps.Values(with))
}

// only copies the named parameters.
func only(values url.Values, keys ...string) url.Values {
	kept := maps.Clone(values)
	maps.DeleteFunc(kept, func(key string, _ []string) bool { return !slices.Contains(keys, key) })
	return kept
}
