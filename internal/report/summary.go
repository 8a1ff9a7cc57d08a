package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

func (d *digest) seriesWhere(test func(*model.SeriesComparison) bool) (n int) {
	for _, s := range d.ranked {
		if test(s) {
			n++
		}
	}
	return n
}

// share counts series, or names the only one.
func (d *digest) share(n int) string {
	switch total := len(d.Series); {
	case total == 1:
		return words.Clip(titled(&d.Series[0], setting{}), 60)
	case n == total && n == 2:
		return "both series"
	case n == total:
		return "all " + words.Number(n) + " series"
	default:
		return words.Number(n) + " of " + words.Number(total) + " series"
	}
}

func hasBand(kind model.BandKind, provisional bool) func(*model.SeriesComparison) bool {
	return func(s *model.SeriesComparison) bool {
		return slices.ContainsFunc(s.Bands, func(b model.Band) bool { return b.Kind == kind && b.Provisional == provisional })
	}
}

// summarize says in one sentence why the verdict is what it is.
func (d *digest) summarize() string {
	var parts []string
	say := func(n int, format string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, d.share(n)))
		}
	}
	if d.Verdict == model.Pass {
		return words.Sentence(words.Join("; ", d.summarizePass(), blindSpot(d.DetectablePct)))
	}
	say(d.seriesWhere(hasBand(model.Worse, false)), "%s got slower")
	if d.mayBeTheAllocation() {
		parts = append(parts, "each side is one job, so this may be the allocation")
	}
	if short := d.seriesWhere(func(s *model.SeriesComparison) bool { return len(s.MissedFloors) > 0 }); short > 0 && len(parts) > 0 && len(d.Series) > 1 {
		parts = append(parts, words.Number(short)+" missed a floor")
	} else {
		say(short, "%s missed a floor")
	}
	if len(d.Failed) > 0 {
		parts = append(parts, words.Count(len(d.Failed), "benchmark fails", "benchmarks fail")+" in head")
	}
	if absent := slices.DeleteFunc(slices.Clone(d.Missing), func(c model.Cell) bool { return len(c.Sizes) > 0 }); len(absent) > 0 {
		parts = append(parts, "head lacks "+words.Count(len(absent), "result", "results"))
	} else if len(d.Missing) > 0 {
		parts = append(parts, "head lacks some sizes")
	}
	if d.Verdict == model.Inconclusive {
		suspects := d.seriesWhere(hasBand(model.Worse, true))
		say(suspects, "%s may be slower")
		if len(d.Series) == 0 {
			parts = append(parts, "nothing could be compared")
		} else if d.seriesWhere(hasBase) == 0 {
			parts = append(parts, "no floor is missed, but there is no base to compare with")
		} else if needed := d.launchesNeeded(); needed > 0 && len(d.Missing) == 0 {
			parts = append(parts, fmt.Sprintf("about %s launches a side would settle it", words.Number(needed)))
		} else if cleared := d.seriesWhere(func(s *model.SeriesComparison) bool { return s.Verdict == model.Pass && hasBase(s) }); cleared == len(d.Series) && len(parts) > 0 {
			parts = append(parts, "no slowdown found in the "+words.Number(cleared)+" series that it has")
		}
	}
	return words.Sentence(cmp.Or(words.Join("; ", parts...), "these launches cannot clear head"))
}

func (d *digest) summarizePass() string {
	compared, faster := d.seriesWhere(hasBase), d.seriesWhere(hasBand(model.Improved, false))
	switch {
	case len(d.Series) == 1 && faster > 0:
		return d.share(1) + " got faster, and nowhere slower"
	case len(d.Series) == 1:
		return "no slowdown found in " + d.share(1)
	case faster > 0:
		return fmt.Sprintf("no slowdown found in %s series; %s got faster", words.Number(compared), words.Number(faster))
	}
	return fmt.Sprintf("no slowdown found in %s series", words.Number(compared))
}

// blindSpot says what a pass could have missed, if anything was tested.
func blindSpot(detectablePct *float64) string {
	if detectablePct == nil {
		return ""
	}
	return words.Detectable(*detectablePct)
}

// mayBeTheAllocation reports whether every slowdown is small, and between two single jobs.
// On one cloud, unchanged allocations differ by 10%.
func (d *digest) mayBeTheAllocation() bool {
	const small = 1.25
	isSlower := hasBand(model.Worse, false)
	return d.seriesWhere(isSlower) > 0 && d.seriesWhere(func(s *model.SeriesComparison) bool {
		isLarge := slices.ContainsFunc(model.FirmBands(model.Worse, s.Bands), func(b model.Band) bool { return b.Slowdown(s.Better) > small })
		return isSlower(s) && (isLarge || !s.SingleJobs)
	}) == 0
}

// hasBase is false for a series that only its floors judge.
func hasBase(s *model.SeriesComparison) bool { return s.BaseLaunches > 0 }

func (d *digest) launchesNeeded() (needed int) {
	for _, s := range d.ranked {
		if s.Verdict == model.Inconclusive {
			needed = max(needed, s.LaunchesNeeded)
		}
	}
	return needed
}

// context says what was compared, and how keenly.
func (d *digest) context() []fact {
	var base, head []int
	var detectable []float64
	var order []string
	differences := map[string][]string{}
	for _, s := range d.ranked {
		if head = append(head, s.HeadLaunches); hasBase(s) {
			base = append(base, s.BaseLaunches)
		}
		if s.DetectablePct != nil {
			detectable = append(detectable, *s.DetectablePct)
		}
		for _, difference := range s.Differences {
			if difference.Key == "info.link" || difference.Key == "info.pull_request" {
				continue // They differ in every CI job, and explain nothing.
			}
			key, from, to := describeDifference(difference)
			if differences[key] == nil {
				order = append(order, key)
			}
			if text := words.Clip(from, 40) + " → " + words.Clip(to, 40); len(differences[key]) < 2 && !slices.Contains(differences[key], text) {
				differences[key] = append(differences[key], text)
			}
		}
	}
	side := func(name string, launches []int) string {
		if len(launches) == 0 {
			return name
		}
		text := span(words.Number(slices.Min(launches)), words.Number(slices.Max(launches))) + " launch"
		if slices.Max(launches) != 1 {
			text += "es"
		}
		if len(launches) > 1 {
			text += " a series"
		}
		return qualified(name, text)
	}
	facts := []fact{{"Base", side(d.Base, base)}, {"Head", side(d.Head, head)}, {"Both", d.names.all.String()}}
	var changes []string
	for _, key := range order {
		if texts := differences[key]; len(texts) == 1 && len(texts[0]) < 50 {
			changes = append(changes, key+" "+texts[0])
		} else {
			changes = append(changes, key)
		}
	}
	facts = append(facts, fact{"Differs", strings.Join(changes, "; ")})
	if len(base) > 0 {
		test := fmt.Sprintf("threshold %g%%, alpha %g", d.ThresholdPct, d.Alpha)
		if len(detectable) > 0 {
			test += "; " + sensitivity(slices.Min(detectable), slices.Max(detectable))
		}
		facts = append(facts, fact{"Test", test})
	}
	return withValues(facts...)
}

// gatherNotes says once what many series say.
func (d *digest) gatherNotes() []string {
	notes := slices.Clone(d.Notes)
	var order []string
	owners := map[string][]*model.SeriesComparison{}
	for _, s := range d.ranked {
		for _, note := range s.Notes {
			if owners[note] == nil {
				order = append(order, note)
			}
			owners[note] = append(owners[note], s)
		}
	}
	for _, note := range order {
		switch who := owners[note]; {
		case slices.Contains(d.Notes, note):
		case len(who) == len(d.Series):
			notes = append(notes, note)
		case len(who) == 1:
			notes = append(notes, d.names.series(who[0])+": "+note)
		default:
			notes = append(notes, words.Number(len(who))+" series: "+note)
		}
	}
	return notes
}
