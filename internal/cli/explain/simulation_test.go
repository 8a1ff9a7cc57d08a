package explain

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/cli/experiment"
	"benchline/internal/model"
)

var trials = flag.Int("trials", 0, "how many seeds to simulate for each story")

// story says what a stack does, given the settings that have head's value.
type story struct {
	name string
	// slowdown is the factor at the middle sizes. Zero stops the launch.
	slowdown func(isHead bool, has func(setting int) bool) float64
	causes   string
}

// simulation draws launches with a level of their own, noise at each size, rare hiccups and a drifting machine.
type simulation struct {
	story
	random *rand.Rand
	// place shuffles which of the suspects the story's numbers mean.
	place            []int
	drift            float64
	launches, budget int
}

const settings = 24

func (s *simulation) say(string, ...any) {}

func (s *simulation) launch(v variant) *model.Run {
	s.launches++
	factor := s.slowdown(!v.isBase, func(setting int) bool {
		return v.isBase == slices.ContainsFunc(v.settings, func(one *suspect) bool { return one.Setting == fmt.Sprint(s.place[setting]) })
	})
	if factor == 0 {
		return nil
	}
	s.drift = 0.98*s.drift + 0.015*s.random.NormFloat64()
	level := s.drift + 0.05*s.random.NormFloat64()
	metric := model.Metric{Name: "latency", Unit: "us", Better: model.Lower, Headline: true}
	for i := range 6 {
		value := math.Exp(level + 0.05*s.random.NormFloat64())
		if s.random.Float64() < 0.02 {
			value *= 1 + 2*s.random.ExpFloat64()
		}
		if i >= 2 && i < 5 {
			value *= factor
		}
		metric.Points = append(metric.Points, model.Point{Size: model.Size(int(64) << i), Value: value})
	}
	return &model.Run{ID: fmt.Sprint(s.launches), Status: model.Complete, Tables: []model.Table{{Benchmark: "b", Metrics: []model.Metric{metric}}}}
}

func (s *simulation) round(_ context.Context, variants ...variant) (runs []*model.Run, err error) {
	if s.budget > 0 && s.launches >= s.budget {
		return nil, experiment.ErrCutShort
	}
	runs = make([]*model.Run, len(variants))
	for _, i := range s.random.Perm(len(variants)) {
		runs[i] = s.launch(variants[i])
	}
	return runs, nil
}

// untilSure applies the real stopping rule.
func (s *simulation) untilSure(ctx context.Context, base, head variant, q experiment.Question) (*experiment.Answer, error) {
	answer, look := &experiment.Answer{}, analysis.Look{MostRounds: q.MostRounds, SpeedOnly: true}
	if q.RequireSensitivityPct == 0 {
		q.RequireSensitivityPct = 10
	}
	var judged [2][]*model.Run
	for firm := false; !firm && len(answer.BaseRuns) < q.MostRounds; {
		runs, err := s.round(ctx, base, head)
		if err != nil || slices.Contains(runs, nil) {
			return nil, err
		}
		answer.BaseRuns, answer.HeadRuns = append(answer.BaseRuns, runs[0]), append(answer.HeadRuns, runs[1])
		for side, run := range runs {
			if q.Focus != nil {
				run = q.Focus.Narrow(run)
			}
			judged[side] = append(judged[side], run)
		}
		if answer.Comparison, firm, err = look.Compare(ctx, judged[0], judged[1], q.Request); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

// explain returns the result, and the confirmed causes in the story's numbers.
func (s *simulation) explain(t *testing.T, seed uint64) (*model.Comparison, []string) {
	s.random = rand.New(rand.NewPCG(seed, 16))
	s.place = s.random.Perm(settings)
	in := &inquiry{launcher: s, question: experiment.Question{MostRounds: 30}}
	for i := range settings {
		in.suspects = append(in.suspects, newSuspect(model.Cause{Setting: fmt.Sprint(i), Base: new("a"), Head: new("b")}, model.General))
	}
	var err error
	if in.first, err = s.untilSure(t.Context(), plainBase, plainHead, in.question); err == nil && isSlower(in.first) {
		in.lead = experiment.Slowdowns(in.first.Comparison)[0]
		err = in.investigate(t.Context())
	}
	if err != nil && !errors.Is(err, experiment.ErrCutShort) {
		t.Fatal(err)
	}
	result := in.conclude(account{cutShort: err != nil})
	var confirmed []string
	for number, place := range s.place {
		if slices.ContainsFunc(result.Causes, func(c model.Cause) bool { return c.Confirmed && c.Setting == fmt.Sprint(place) }) {
			confirmed = append(confirmed, fmt.Sprint(number))
		}
	}
	return result, confirmed
}

func when(holds bool, factor float64) float64 {
	if holds {
		return factor
	}
	return 1
}

var stories = []story{
	{"one setting", func(_ bool, has func(int) bool) float64 { return when(has(0), 1.5) }, "0"},
	{"the code", func(isHead bool, _ func(int) bool) float64 { return when(isHead, 1.5) }, ""},
	{"either of two is enough to slow it", func(_ bool, has func(int) bool) float64 { return when(has(0) || has(1), 1.5) }, "0 1"},
	{"two that add up", func(_ bool, has func(int) bool) float64 { return when(has(0), 1.5) * when(has(1), 1.5) }, "0 1"},
	{"a setting and the code", func(isHead bool, has func(int) bool) float64 { return when(isHead, 1.5) * when(has(0), 1.5) }, "0"},
	{"another stops the launch", func(isHead bool, has func(int) bool) float64 { return when(isHead && !has(1), 0) * when(has(0), 1.5) }, "0"},
	{"it takes both to slow it", func(_ bool, has func(int) bool) float64 { return when(has(0) && has(1), 1.5) }, "0 1"},
}

func TestTheSearchFindsTheCausesAndConfirmsAtMostOneInAHundredFalsely(t *testing.T) {
	seeds := uint64(max(*trials, 15))
	if testing.Short() {
		seeds = 2
	}
	wrong := 0
	for _, story := range stories {
		right, blamed, launches := 0, 0, 0
		for seed := range seeds {
			s := &simulation{story: story}
			_, confirmed := s.explain(t, seed)
			if launches += s.launches; strings.Join(confirmed, " ") == story.causes {
				right++
			}
			if slices.ContainsFunc(confirmed, func(one string) bool { return !slices.Contains(strings.Fields(story.causes), one) }) {
				blamed++
			}
		}
		t.Logf("%s: %d of %d right, %d false, %d launches on average", story.name, right, seeds, blamed, launches/int(seeds))
		if wrong += blamed; 100*right < 80*int(seeds) {
			t.Errorf("%s: only %d of %d are right", story.name, right, seeds)
		}
	}
	if 100*wrong > len(stories)*int(seeds) {
		t.Errorf("%d false confirmations", wrong)
	}
}

func TestWhateverTheBudgetASuspectIsNeverWordedAsACause(t *testing.T) {
	outcomes := map[model.Outcome]bool{}
	for budget := 20; budget < 140; budget += 6 {
		result, confirmed := (&simulation{story: stories[0], budget: budget}).explain(t, 1)
		d := result.Diagnosis
		if outcomes[d.Outcome] = true; len(confirmed) == 0 && (d.Outcome != model.Unsettled || d.Workaround != "" || len(result.Causes) == 0 || !strings.HasPrefix(d.Summary, "No cause is confirmed")) {
			t.Errorf("after %d launches: %+v", budget, d)
		}
	}
	if !outcomes[model.Unsettled] || !outcomes[model.Explained] {
		t.Errorf("the outcomes are %v", outcomes)
	}
}

func TestTheShareIsOfTheExtraTime(t *testing.T) {
	// Of 1.5 × 1.5, the setting's removal leaves 0.5 of 1.25.
	result, _ := (&simulation{story: stories[4]}).explain(t, 1)
	d := result.Diagnosis
	if d.Outcome != model.PartlyExplained || math.Abs(*d.SharePct-60) > 12 || !strings.Contains(strings.Join(d.Details, " "), "benchline bisect") {
		t.Errorf("%+v", d)
	}
}

func TestALongerRunMultipliesTheIterations(t *testing.T) {
	for line, want := range map[string]string{
		"osu_latency -i 200 -x 5": "-i 2000 -x 5", "osu_bw -i20": "-i200", "osu_allreduce --iterations=7": "--iterations=70", "osu_bw D D": "-i 1000 D D",
		"IMB-MPI1 -iter_policy off -iter 100,40": "-iter_policy off -iter 1000,40", "all_reduce_perf -b 8": "-n 200 -b 8", "ucx_perftest -t tag_lat": "", "run.sh -i 5": "",
	} {
		f := strings.Fields(line)
		if got := strings.Join(Longer{}.args("./"+f[0], f[1:], 10), " "); got != want {
			t.Errorf("%s: %q, want %q", line, got, want)
		}
	}
}

func TestATraceOfASlowdownInALongerRunIsNotSaidToStay(t *testing.T) {
	slowedBy := func(factor float64) *experiment.Answer {
		s := &simulation{random: rand.New(rand.NewPCG(1, 16)), story: story{slowdown: func(isHead bool, _ func(int) bool) float64 { return when(isHead, factor) }}}
		answer, err := s.untilSure(t.Context(), plainBase, plainHead, experiment.Question{MostRounds: 30})
		if err != nil || !isSlower(answer) {
			t.Fatalf("a factor of %g is not found: %v", factor, err)
		}
		return answer
	}
	for factor, stays := range map[float64]bool{1.5: false, 5: true} {
		in := &inquiry{first: slowedBy(8), findings: findings{longer: slowedBy(factor)}}
		in.lead = experiment.Slowdowns(in.first.Comparison)[0]
		if d := in.conclude(account{}).Diagnosis; *d.Stays != stays {
			t.Errorf("from 8 times to %g: %v", factor, d.Details)
		}
	}
}
