package paste

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// marks are what may tell a launch's variant, the surest first.
var marks = []func(*launched) string{
	func(l *launched) string { return strconv.Itoa(int(roleOf(l.caption))) },
	func(l *launched) string { return model.DescribeSettings(l.labels) },
	func(l *launched) string { return release.FindString(l.caption) },
	func(l *launched) string { return strings.Join(l.command, " ") },
	func(l *launched) string { return l.caption },
}

// inTurn sorts the launches of each benchmark into two sides.
func inTurn(launches []*launched) (*sides, error) {
	s := &sides{}
	sorter := sorter{sides: s, first: map[mark]bool{}}
	var alone []string
	for _, ofBenchmark := range model.GroupBy(withBenchmarks(launches), func(l *launched) string { return l.benchmark }) {
		series := model.GroupBy(ofBenchmark, func(l *launched) string { return model.DescribeSettings(l.params) })
		if len(series) == 2 && areVariants(series) {
			for _, key := range lineage.DifferingKeys(series[0][0].params, series[1][0].params) {
				s.differing = append(s.differing, "param."+key)
			}
			s.add(series[0], series[1])
			continue
		}
		for _, group := range series {
			if len(group) == 1 {
				alone = append(alone, group[0].benchmark)
			} else if !sorter.sort(group) {
				return nil, model.Errorf(model.ErrInvalid,
					"the text holds %d launches of %s, and nothing sorts them into two variants; write the lines \"before\" and \"after\" above them, or use benchline rank for more than two", len(group), group[0].benchmark)
			}
		}
	}
	if len(s.of[0].launches) == 0 {
		return nil, model.Errorf(model.ErrInvalid, "no benchmark comes twice in the text, so there is nothing to compare; give both variants, in turn, side by side or a column each")
	}
	if alone = slices.Compact(alone); len(alone) > 0 {
		s.notes = append(s.notes, "Only one variant has a table of "+words.Some(alone, 3)+" in its setting, which is left out.")
	}
	if base, head := s.of[0].launches[0].caption, s.of[1].launches[0].caption; base != head {
		s.of[0].name, s.of[1].name = nameOf(base), nameOf(head)
		if s.of[0].name == s.of[1].name {
			s.of[0].name, s.of[1].name = words.Clip(base, 60), words.Clip(head, 60)
		}
	}
	s.order()
	return s, nil
}

// nameOf shortens a caption such as "With UCX 1.15 I get" to the component and version in it.
func nameOf(caption string) string {
	if name := releaseIn(caption); name != "" && roleOf(caption) == unknown {
		caption = name
	}
	return words.Clip(caption, 60)
}

// releaseIn returns the first component that a text names with its version, or "".
func releaseIn(text string) string {
	fields := strings.Fields(text)
	for i := 1; i < len(fields); i++ {
		if words.IsComponent(strings.ToLower(fields[i-1])) && release.MatchString(fields[i]) {
			return fields[i-1] + " " + strings.TrimRight(fields[i], ",.;")
		}
	}
	return ""
}

// withBenchmarks takes a launch that died before it printed its name for a repeat of the one beside it.
func withBenchmarks(launches []*launched) []*launched {
	first := slices.IndexFunc(launches, func(l *launched) bool { return len(l.tables) > 0 })
	if first < 0 {
		return nil
	}
	beside := launches[first]
	for _, l := range launches {
		if len(l.tables) > 0 {
			beside = l
		} else if l.benchmark == "" || l.benchmark == beside.benchmark {
			l.benchmark, l.params = beside.benchmark, beside.params
		}
	}
	return launches
}

// areVariants reports whether two sets of params are what is being compared, and not two tests of each side.
func areVariants(series [][]*launched) bool {
	a, b := series[0], series[1]
	for _, key := range lineage.DifferingKeys(a[0].params, b[0].params) {
		if words.IsComponent(key) || strings.Contains(key, "version") || slices.Contains([]string{"variant", "build", "branch"}, key) || roleOf(a[0].params[key]) != unknown {
			return true
		}
	}
	return len(a) != 2 && len(b) != 2 && !slices.ContainsFunc(marks, func(of func(*launched) string) bool { return len(model.GroupBy(a, of)) == 2 })
}

func (s *sides) add(base, head []*launched) {
	s.of[0].launches, s.of[1].launches = append(s.of[0].launches, base...), append(s.of[1].launches, head...)
}

// order swaps the sides if their names say that the later one comes first.
func (s *sides) order() {
	first, second := s.of[0].launches[0], s.of[1].launches[0]
	a, b := s.of[0].name, s.of[1].name
	for _, key := range slices.Sorted(maps.Keys(first.params)) {
		if first.params[key] != second.params[key] {
			a, b = a+" "+first.params[key], b+" "+second.params[key]
		}
	}
	// Tables side by side share the line of their captions.
	if first.line == second.line && a == b {
		a = first.caption
	}
	if roleOf(a) > roleOf(b) {
		s.of[0], s.of[1] = s.of[1], s.of[0]
		if s.of[0].name == "" && s.of[1].name == "" && first.line == second.line {
			s.of[0].name, s.of[1].name = "the right table", "the left table"
		}
	}
}

type mark struct {
	kind  int
	value string
}

// sorter remembers which variant came first, as a later benchmark may have them the other way round.
type sorter struct {
	sides *sides
	first map[mark]bool
}

func (s sorter) sort(group []*launched) bool {
	for kind, of := range marks {
		variants := model.GroupBy(group, of)
		if len(variants) != 2 {
			continue
		}
		if s.first[mark{kind, of(variants[1][0])}] {
			slices.Reverse(variants)
		}
		s.first[mark{kind, of(variants[0][0])}] = true
		s.sides.add(variants[0], variants[1])
		return true
	}
	// Launches side by side alternate, and there may be several such pairs.
	pairs := model.GroupBy(group, func(l *launched) string { return strconv.Itoa(l.line) })
	if len(group) == 2 {
		pairs = [][]*launched{group}
	}
	if slices.ContainsFunc(pairs, func(pair []*launched) bool { return len(pair) != 2 }) {
		return false
	}
	for _, pair := range pairs {
		s.sides.add(pair[:1], pair[1:])
	}
	return true
}
