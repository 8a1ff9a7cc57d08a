package analysis

import (
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/tuning"
)

// accountsOf lists what a side's launches say of their libraries, each account once.
func accountsOf(launches []model.Curve) (accounts []*model.Internals) {
	seen := map[*model.Internals]bool{nil: true}
	for _, launch := range launches {
		if launch.Context != nil && !seen[launch.Internals] {
			seen[launch.Internals], accounts = true, append(accounts, launch.Internals)
		}
	}
	return accounts
}

// choices holds a side's distinct choices by kind and subject.
type choices map[string]map[string][]model.LibraryChoice

func choicesOf(launches []model.Curve) choices {
	all, seen := choices{}, map[model.LibraryChoice]bool{}
	for _, account := range accountsOf(launches) {
		for _, c := range account.Choices {
			if all[c.Kind] == nil {
				all[c.Kind] = map[string][]model.LibraryChoice{}
			}
			if !seen[c] {
				seen[c], all[c.Kind][c.Subject] = true, append(all[c.Kind][c.Subject], c)
			}
		}
	}
	return all
}

// explainer lays out what two sides chose differently for one series.
type explainer []contrast

// contrast is a series' own table of one kind, on each side.
type contrast struct {
	kind, subject string
	base, head    []model.LibraryChoice
}

func newExplainer(series *model.Series, base, head []model.Curve) (e explainer) {
	inBase, inHead := choicesOf(base), choicesOf(head)
	for _, kind := range slices.Sorted(maps.Keys(inHead)) {
		was, is, ok := pickSubjects(series, inBase[kind], inHead[kind])
		if c := (contrast{kind, is, inBase[kind][was], inHead[kind][is]}); ok {
			if !sizesAreMessages(series, kind, is) {
				c.base, c.head = regardlessOfSize(c.base), regardlessOfSize(c.head)
			}
			e = append(e, c)
		}
	}
	return e
}

// explain returns what differs at those of the sizes that are in a band.
func (e explainer) explain(band model.Band, sizes []model.Size) (found []model.Explanation) {
	for _, c := range e {
		continues := false
		for _, size := range sizes {
			if !band.Holds(size) {
				continue
			}
			was, is := difference(chosenAt(c.base, size), chosenAt(c.head, size))
			switch last := len(found) - 1; {
			case was == is:
			case continues && found[last].Base == was && found[last].Head == is:
				found[last].To = size
			default:
				found = append(found, model.Explanation{Kind: c.kind, Subject: c.subject, From: size, To: size, Base: was, Head: is})
			}
			continues = was != is
		}
	}
	return found
}

// explained returns a copy of the bands with their explanations.
func explained(series *model.Series, bands []model.Band, base, head []model.Curve) []model.Band {
	e := newExplainer(series, base, head)
	if e == nil {
		return bands
	}
	bands = slices.Clone(bands)
	for i := range bands {
		bands[i].Explanations = e.explain(bands[i], head[len(head)-1].Sizes)
	}
	return bands
}

// chosenAt returns no value where ranks or launches disagree. Ranks may well use other devices, so only transports count.
func chosenAt(table []model.LibraryChoice, size model.Size) (chosen model.LibraryChoice) {
	for _, c := range table {
		switch c.Via = transportsIn(c.Via); {
		case !c.Covers(size):
		case chosen.Value == "":
			chosen = c
		case chosen.Value != c.Value:
			return model.LibraryChoice{}
		case chosen.Via != c.Via:
			chosen.Via = ""
		}
	}
	return chosen
}

// transportsIn turns "50% on rc_mlx5/mlx5_0:1 and 50% on rc_mlx5/mlx5_1:1" into "rc_mlx5 and rc_mlx5".
func transportsIn(lanes string) string {
	var names []string
	for word := range strings.FieldsSeq(lanes) {
		if name, _, ok := strings.Cut(word, "/"); ok {
			names = append(names, name)
		}
	}
	if names == nil {
		return lanes
	}
	slices.Sort(names)
	return strings.Join(names, " and ")
}

// difference words two choices, or returns nothing if they are not known to differ.
func difference(base, head model.LibraryChoice) (was, is string) {
	// An account without transports, as ucx_info's of the older protocols, says "rendezvous" for every kind of it.
	isVaguer := func(a, b model.LibraryChoice) bool {
		if a.Via == "" && b.Via != "" {
			return strings.Contains(b.Value, a.Value)
		}
		// UCC names the algorithm only at its debug level.
		return a.Via == "" && strings.HasPrefix(b.Value, a.Value+" ucc_")
	}
	switch {
	case base.Value == "" || head.Value == "" || isVaguer(base, head) || isVaguer(head, base):
		return "", ""
	case base.Value == head.Value && base.Via != head.Via:
		return base.Value + " over " + base.Via, head.Value + " over " + head.Via
	}
	return base.Value, head.Value
}

// regardlessOfSize keeps a table only if it makes one choice for all sizes.
func regardlessOfSize(table []model.LibraryChoice) []model.LibraryChoice {
	first := table[0]
	if slices.ContainsFunc(table, func(c model.LibraryChoice) bool { return c.Value != first.Value }) {
		return nil
	}
	first.From, first.To = 0, model.NoSize
	return []model.LibraryChoice{first}
}

// sideOfSettings takes the effective values on which a side's launches agree, and names the others.
func sideOfSettings(series *model.Series, launches []model.Curve) (side tuning.Side, disputed map[string]bool) {
	side = tuning.Side{Effective: map[string]string{}, Stated: series.Labels, ManyNodes: series.Labels["nodes"] != ""}
	disputed = map[string]bool{}
	for _, account := range accountsOf(launches) {
		side.Choices = append(side.Choices, account.Choices...)
		for name, value := range account.Settings {
			if known, has := side.Effective[name]; has && known != value {
				disputed[name] = true
			}
			side.Effective[name] = value
		}
	}
	// Only the collector counts nodes.
	side.ManyNodes = side.ManyNodes || launches[0].Info["command"] == ""
	return side, disputed
}

func settingChanges(baseSeries, headSeries *model.Series, base, head []model.Curve) []model.SettingChange {
	was, inBase := sideOfSettings(baseSeries, base)
	is, inHead := sideOfSettings(headSeries, head)
	if len(was.Effective) == 0 || len(is.Effective) == 0 {
		return nil
	}
	return slices.DeleteFunc(tuning.Changes(was, is), func(c model.SettingChange) bool { return inBase[c.Setting] || inHead[c.Setting] })
}

// gatherSettings lists once what the trials' configurations differ in. Where some got slower, only theirs count.
func gatherSettings(trials []*trial) (all []model.SettingChange) {
	type key struct{ setting, base, head string }
	text := func(value *string) string {
		if value == nil {
			return "\x00"
		}
		return *value
	}
	anySlower := slices.ContainsFunc(trials, func(t *trial) bool { return t.Verdict == model.Regression })
	for _, t := range trials {
		if !anySlower || t.Verdict == model.Regression {
			all = append(all, t.settings...)
		}
	}
	tuning.Sort(all)
	seen := map[key]bool{}
	return slices.DeleteFunc(all, func(c model.SettingChange) bool {
		k := key{c.Setting, text(c.Base), text(c.Head)}
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}
