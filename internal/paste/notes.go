package paste

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"benchline/internal/launch"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// mostAlikePct is the largest gap at a single size that the noise of one launch commonly makes.
const mostAlikePct = 25

// likeness gives the figures of a comparison that shows no band, and so would show none.
func likeness(c *model.Comparison) []string {
	var gaps []float64
	var furthest string
	var most float64
	for _, s := range c.Series {
		if len(s.Bands) > 0 {
			return nil
		}
		for _, point := range s.Points {
			if point.Base == nil || point.Head == nil || min(*point.Base, *point.Head) <= 0 {
				continue
			}
			gap := 100 * (max(*point.Base, *point.Head)/min(*point.Base, *point.Head) - 1)
			if gaps = append(gaps, gap); gap > most {
				most = gap
				furthest = words.Join(" ", s.Benchmark, words.Medians(&s.Series, point), words.Sizes(s.Axis, point.Size, point.Size))
			}
		}
	}
	if len(gaps) == 0 {
		return nil
	}
	if most == 0 {
		return []string{"The sides look alike: their figures are equal, so check that one is no copy of the other."}
	}
	slices.Sort(gaps)
	usual, lead := gaps[len(gaps)/2], "The sides look alike"
	switch {
	case usual > max(c.ThresholdPct, mostAlikePct/2):
		lead = "The sides differ, though in no steady way"
	case most > mostAlikePct:
		lead = "The sides look alike, but for single sizes"
	}
	return []string{lead + ": half of the figures are within " + words.Value(math.Ceil(usual), "%") + ", and the furthest apart are " + furthest + "."}
}

// pairs matches each series' first launch in base with its first in head.
func (s *sides) pairs() (pairs [][2]*launched) {
	heads := map[string]*launched{}
	for _, l := range slices.Backward(s.of[1].launches) {
		heads[l.benchmark], heads[l.benchmark+" "+model.DescribeSettings(l.params)] = l, l
	}
	for _, l := range s.of[0].launches {
		if head := cmp.Or(heads[l.benchmark+" "+model.DescribeSettings(l.params)], heads[l.benchmark]); head != nil {
			pairs = append(pairs, [2]*launched{l, head})
		}
	}
	return pairs
}

func (s *sides) differingLabels() (keys []string) {
	for _, pair := range s.pairs() {
		for _, key := range lineage.DifferingKeys(pair[0].labels, pair[1].labels) {
			keys = append(keys, "label."+key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// differences says what differs in the sides' commands.
func (s *sides) differences() (notes []string) {
	const mostNotes = 3
	for _, pair := range s.pairs() {
		if note := difference(pair[0], pair[1]); note != "" && len(notes) < mostNotes && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

func difference(base, head *launched) string {
	onlyBase, onlyHead := only(base.command, head.command), only(head.command, base.command)
	switch {
	case base.command == nil || head.command == nil || base.line == head.line:
	case onlyBase+onlyHead != "":
		return "The commands differ: " + words.Join(", and ", has("base", onlyBase), has("head", onlyHead)) + "."
	case base.isEchoed && head.isEchoed:
		return "The commands are the same."
	}
	return ""
}

func has(side, arguments string) string {
	if arguments == "" {
		return ""
	}
	return "only " + side + " has `" + words.Clip(arguments, 160) + "`"
}

// only returns the parts of a command that another lacks. An option and its values are one part.
func only(command, other []string) string {
	others := partsOf(other)
	return strings.Join(slices.DeleteFunc(partsOf(command), func(part string) bool { return slices.Contains(others, part) }), " ")
}

func partsOf(command []string) (parts []string) {
	inOption := false
	for _, word := range command {
		isOption := strings.HasPrefix(word, "-")
		if inOption && !isOption && !launch.StartsBenchmark(word) {
			parts[len(parts)-1] += " " + word
		} else {
			parts, inOption = append(parts, word), isOption
		}
	}
	return parts
}
