package explain

import (
	"cmp"
	"maps"
	"slices"

	"benchline/internal/cli/collector"
	"benchline/internal/model"
	"benchline/internal/tuning"
)

// suspect is a setting in which the sides differ.
type suspect struct {
	model.Cause
	scope model.Scope
	// forHead says that head may take base's value, and forBase the reverse.
	forHead, forBase bool
	// untried says why head may not.
	untried string
	// off is set for a switch that only head knows, and has on. Turning it off stands in for base's value.
	off *string
}

// remedy is the value that head gets.
func (s *suspect) remedy() *string { return cmp.Or(s.off, s.Base) }

const (
	widens        = "base's value could allow a transport or device that head's command does not"
	unknownToBase = "base does not know it, and it is no switch to turn off"
	unknownToHead = "head does not know it"
	ofBuild       = "it is an option of the build"
	holdsSecret   = "its value holds a secret"
	stopsLaunch   = "the other side's value stops the launch"
)

// suspectsOf lists the stated settings that differ, and then the defaults, the nearest to the messages first.
func suspectsOf(base, head tuning.Side) (all []*suspect) {
	scopeOf, seen := tuning.Scopes(base, head), map[string]bool{}
	valueIn := func(side tuning.Side, name string) *string {
		if value, ok := side.Stated[name]; ok {
			return &value
		} else if value, ok := side.Effective[name]; ok {
			return &value
		}
		return nil
	}
	add := func(name string, stated bool) {
		was, is := valueIn(base, name), valueIn(head, name)
		if !seen[name] && (was == nil || is == nil || *was != *is) {
			all = append(all, newSuspect(model.Cause{Setting: name, Base: was, Head: is, Stated: stated}, scopeOf(name)))
		}
		seen[name] = true
	}
	stated := slices.AppendSeq(slices.Collect(maps.Keys(base.Stated)), maps.Keys(head.Stated))
	slices.SortFunc(stated, func(a, b string) int {
		order := []model.Scope{model.InUse, model.General, model.Unused}
		return cmp.Or(cmp.Compare(slices.Index(order, scopeOf(a)), slices.Index(order, scopeOf(b))), cmp.Compare(a, b))
	})
	for _, name := range stated {
		add(name, true)
	}
	for _, change := range tuning.Changes(base, head) {
		add(change.Setting, false)
	}
	return all
}

func newSuspect(c model.Cause, scope model.Scope) *suspect {
	s := &suspect{Cause: c, scope: scope}
	isRedacted := func(value *string) bool { return value != nil && collector.IsRedacted(*value) }
	switch {
	case tuning.IsBuildOption(c.Setting):
		s.untried = ofBuild
	case isRedacted(c.Base) || isRedacted(c.Head):
		s.untried = holdsSecret
	case !c.Stated && c.Base == nil:
		if off := tuning.Off(*c.Head); off != nil && scope != model.Unused && !tuning.MayWiden(c.Setting, c.Head, off) {
			s.off, s.forHead = off, true
		} else {
			s.untried = unknownToBase
		}
	case !c.Stated && c.Head == nil:
		s.untried = unknownToHead
	default:
		s.forHead, s.forBase = !tuning.MayWiden(c.Setting, c.Head, c.Base), !tuning.MayWiden(c.Setting, c.Base, c.Head)
		if !s.forHead {
			s.untried = widens
		}
	}
	return s
}
