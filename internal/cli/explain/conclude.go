package explain

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"benchline/internal/cli/experiment"
	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/internal/tuning"
	"benchline/internal/words"
)

// account is what a conclusion needs beside the findings.
type account struct {
	launches              int
	cutShort, interrupted bool
	longerArgs            string
	// otherwise names what else the commands differ in.
	otherwise    []string
	sameVersions bool
	// several says that a line starts more than one benchmark, and wrapped that it may leave that to a script.
	several, wrapped bool
	setup            []model.SetupFact
}

// mostOfIt is the share, in percent, from which a slowdown counts as explained.
const mostOfIt = 75

// conclude words the findings. Only what confirm has passed is called a cause.
func (in *inquiry) conclude(about account) *model.Comparison {
	result := in.first.Comparison
	d := &model.Diagnosis{Details: []string{}, Launches: about.launches, Setup: about.setup}
	result.Diagnosis, result.Causes = d, []model.Cause{}
	tell := func(format string, args ...any) { d.Details = append(d.Details, fmt.Sprintf(format, args...)) }
	switch {
	case !isSlower(in.first):
		d.Outcome, d.Summary = model.NoSlowdown, "No slowdown was confirmed, so no setting was tried."
		return result
	case len(in.causes) > 0:
		in.describeCauses(d, tell)
	case about.cutShort || in.doubtful:
		d.Outcome, d.Summary = model.Unsettled, "No cause is confirmed."
		if len(in.narrowed) > 0 {
			d.Summary = "No cause is confirmed; still suspected: " + some(in.narrowed) + "."
		}
		if !about.cutShort {
			tell("The launches were too noisy to convict or clear them; raise --max-launches, or use a quieter machine.")
		}
	default:
		d.Outcome, d.Summary = model.NoSetting, "No setting explains the slowdown: head stays slower with base's value of each that could be tried."
		if !slices.ContainsFunc(in.suspects, func(s *suspect) bool { return s.forHead }) {
			d.Summary = "No setting explains the slowdown: the sides differ in none that head can take from base."
		}
	}
	for _, s := range in.suspects {
		cause := s.Cause
		cause.Confirmed = slices.Contains(in.causes, s)
		if !cause.Confirmed {
			cause.Note = s.untried
		}
		if cause.Confirmed || d.Outcome != model.Explained && (slices.Contains(in.narrowed, s) || s.isOpen()) {
			result.Causes = append(result.Causes, cause)
		}
	}
	if d.Outcome != model.Explained {
		in.describeRest(d, about, tell)
	}
	in.describeLonger(d, about, tell)
	if about.interrupted {
		tell("The experiments were interrupted.")
	} else if about.cutShort {
		tell("The budget ended before the experiments did; give a larger --budget.")
	}
	return result
}

// isOpen reports whether a setting that was not tried could still be the cause.
func (s *suspect) isOpen() bool {
	return s.untried != "" && s.untried != unknownToHead && s.scope != model.Unused
}

func (in *inquiry) describeCauses(d *model.Diagnosis, tell func(string, ...any)) {
	var changes []string
	for _, s := range in.causes {
		change := fmt.Sprintf("%s going from %s to %s", s.Setting, value(s.Base), value(s.Head))
		if s.off != nil {
			change = fmt.Sprintf("the new default %s=%s", s.Setting, value(s.Head))
		} else if !s.Stated {
			change = "the default of " + change
		}
		changes = append(changes, change)
	}
	d.Outcome, d.Summary = model.Explained, "The cause is "+listed(changes)
	if len(changes) > 1 {
		d.Summary = "The causes are " + listed(changes)
	}
	if share := shareOf(in.removed, in.left); !math.IsNaN(share) {
		if d.SharePct = &share; share < mostOfIt || in.remaining != nil {
			d.Outcome, d.Summary = model.PartlyExplained, strings.NewReplacer("The cause is", "One cause is", "The causes are", "Among the causes are").Replace(d.Summary)
		}
		d.Summary += fmt.Sprintf(", which %s %.0f%% of the slowdown %s", map[bool]string{true: "explains", false: "together explain"}[len(changes) == 1], share, where(in.lead))
	}
	d.Summary, d.Workaround = strings.TrimSpace(d.Summary)+".", workaround(in.fix)
	switch {
	case in.onBase:
		d.Reproduced = new(true)
		tell("Base is slower with head's value, on fresh launches. The workaround was not tried, as %s.", in.fix[0].untried)
	case slices.ContainsFunc(in.fix, func(s *suspect) bool { return s.off != nil }):
		tell("Confirmed on fresh launches: head is faster with the workaround. Base lacks the switch, so the other way round was not tried.")
	case in.partners != nil:
		d.Reproduced = new(true)
		tell("They matter only together, on fresh launches: head is faster with base's %s, and base is slower only if it also gets head's %s.", some(in.fix), some(in.partners))
	case isSlower(in.reverse):
		d.Reproduced = new(true)
		tell("Confirmed both ways on fresh launches: head is faster with base's value, and with head's value base is %s.", bandOf(experiment.Slowdowns(in.reverse.Comparison)[0]))
	case in.reverse != nil && in.reverse.Verdict == model.Pass:
		d.Reproduced = new(false)
		tell("Confirmed on fresh launches: head is faster with base's value. Base is not slower with head's value, so it also takes something else that head has.")
	default:
		tell("Confirmed on fresh launches: head is faster with base's value. The other way round was not shown.")
	}
	if own := filter(in.fix, func(s *suspect) bool { return s.Stated && s.Head != nil && !tuning.IsOption(s.Setting) }); len(own) > 0 {
		tell("Where head's own line sets %s, change it there: the line overrides the environment.", some(own))
	}
	if in.remaining != nil {
		tell("With the workaround, %s is still %s than base.", in.remaining.Series.Benchmark, bandOf(*in.remaining))
	}
	if in.costs != nil {
		in.describeCosts(d, tell)
	}
}

func (in *inquiry) describeCosts(d *model.Diagnosis, tell func(string, ...any)) {
	var texts []string
	sensitivity := 0.0
	for _, s := range in.costs.Series {
		if bands := model.FirmBands(model.Worse, s.Bands); len(bands) > 0 {
			d.Costs = append(d.Costs, model.AffectedSeries{Series: s.Series, Bands: bands})
		}
		if s.DetectablePct != nil {
			sensitivity = max(sensitivity, *s.DetectablePct)
		}
	}
	for _, cost := range experiment.Slowdowns(in.costs.Comparison) {
		texts = append(texts, cost.Sentence())
	}
	if texts != nil {
		tell("The workaround has a cost: with it, %s.", words.Some(texts, 3))
	} else if sensitivity > 0 {
		tell("The workaround showed no cost at any size; these launches would probably show one of %s.", words.Magnitude(sensitivity))
	}
}

// shareOf turns the removed and the remaining log slowdown into a percentage of head's extra cost over base.
func shareOf(removed, left float64) float64 {
	if math.IsNaN(left) || !(removed > 0) {
		return math.NaN()
	}
	return math.Round(100 * math.Expm1(-removed) / math.Expm1(-removed-max(left, 0)))
}

func (in *inquiry) describeRest(d *model.Diagnosis, about account, tell func(string, ...any)) {
	byReason := map[string][]*suspect{}
	for _, s := range filter(in.suspects, func(s *suspect) bool { return s.isOpen() && !slices.Contains(in.causes, s) }) {
		byReason[s.untried] = append(byReason[s.untried], s)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		tell("Not tried on head, as %s: %s.", reason, some(byReason[reason]))
	}
	if about.several {
		tell("Only the first benchmark of each line was read for settings; explain the slow one by itself.")
	} else if about.wrapped {
		tell("What a script sets for itself is neither seen nor overridden; if one launches the benchmark, give its line instead.")
	}
	if about.otherwise != nil {
		tell("The commands also differ in %s, which was not varied.", listed(about.otherwise))
	}
	switch {
	case d.Outcome == model.Unsettled:
	case about.sameVersions:
		tell("Both sides report the same versions. If their builds differ, `benchline bisect` finds the commit between them.")
	default:
		tell("To find the change in the code, run `benchline bisect` over the versions or commits between them.")
	}
}

func (in *inquiry) describeLonger(d *model.Diagnosis, about account, tell func(string, ...any)) {
	switch {
	case isSlower(in.longer) && gapOf(in.lead, in.longer) < gapOf(in.lead, in.first)/3:
		// More iterations only dilute a fixed cost, so a trace of it may still show.
		d.Stays = new(false)
		tell("It is mostly a cost of warming up: a longer run (%s) is only %s.", about.longerArgs, bandOf(experiment.Slowdowns(in.longer.Comparison)[0]))
	case isSlower(in.longer):
		d.Stays = new(true)
		tell("It stays in a longer run (%s): %s.", about.longerArgs, bandOf(experiment.Slowdowns(in.longer.Comparison)[0]))
	case in.longer != nil && in.longer.Verdict == model.Pass:
		d.Stays = new(false)
		tell("It is a cost of warming up: a longer run (%s) shows no slowdown, and would probably show one of %s.",
			about.longerArgs, words.Magnitude(*in.longer.Series[0].DetectablePct))
	case about.cutShort:
	case about.longerArgs != "":
		tell("A longer run (%s) could not tell whether the slowdown stays.", about.longerArgs)
	case about.several:
		tell("No longer run was tried, as the lines start several benchmarks.")
	default:
		tell("Whether it stays in a longer run is not known; give --iterations-flag or --longer.")
	}
}

// workaround gives head the base's values, in a shell.
func workaround(fix []*suspect) string {
	var exported, removed, options []string
	for _, s := range fix {
		switch value := s.remedy(); {
		case tuning.IsOption(s.Setting) && value == nil:
			options = append(options, "without "+s.Setting)
		case tuning.IsOption(s.Setting):
			options = append(options, "with "+launch.Quote([]string{s.Setting, *value}))
		case value == nil:
			removed = append(removed, s.Setting)
		default:
			exported = append(exported, s.Setting+"="+launch.Quote([]string{*value}))
		}
	}
	command := func(name string, args []string) string {
		if args == nil {
			return ""
		}
		return name + " " + strings.Join(args, " ")
	}
	return words.Join(" ", words.Join("; ", command("export", exported), command("unset", removed)), command("# launch", options))
}

func value(v *string) string {
	if v == nil {
		return "unset"
	}
	return words.Setting(v)
}

func bandOf(f experiment.Focus) string { return words.Band(&f.Series, f.Band) }

func where(f experiment.Focus) string { return words.Sizes(f.Series.Axis, f.Band.From, f.Band.To) }

func some(settings []*suspect) string {
	var all []string
	for _, s := range settings {
		all = append(all, s.Setting)
	}
	return words.Some(all, 5)
}

func listed(items []string) string {
	last := len(items) - 1
	return words.Join(" and ", strings.Join(items[:last], ", "), items[last])
}
