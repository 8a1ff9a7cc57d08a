package explain

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/experiment"
	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/internal/tuning"
)

// Options say what to explain.
type Options struct {
	// Base and Head are lines for the shell.
	Base, Head string
	Question   experiment.Question
	Longer     Longer
}

// Run compares base and head until it is sure, and looks for the cause of a slowdown.
// If ctx or the lab's budget ends, it still returns what is known.
func Run(ctx context.Context, lab *experiment.Lab, options Options) (*model.Comparison, error) {
	l := &labLauncher{lab: lab, arms: map[string]*experiment.Arm{}}
	var err error
	if l.base, err = lab.Prepare(ctx, experiment.Setup{Name: "base", Command: collector.Command{Script: options.Base}}); err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	if l.head, err = lab.Prepare(ctx, experiment.Setup{Name: "head", Command: collector.Command{Script: options.Head}}); err != nil {
		return nil, fmt.Errorf("--head: %w", err)
	}
	for _, arm := range []*experiment.Arm{l.base, l.head} {
		if arm.Benchmark().Program() == "" {
			return nil, model.Errorf(model.ErrInvalid, "--%s does not show which program it launches, so no setting could be given to it; name the program in place of a loop's variable", arm.Name)
		}
	}
	if err := options.Longer.check(l.base.Benchmark(), l.head.Benchmark()); err != nil {
		return nil, err
	}
	in, start := &inquiry{launcher: l, question: options.Question}, time.Now()
	if in.first, err = lab.UntilSure(ctx, l.base, l.head, options.Question); err != nil {
		return nil, err
	}
	if !isSlower(in.first) {
		lab.ClearStatus()
		return in.conclude(account{launches: lab.Launches}), nil
	}
	l.launchTime = time.Since(start) / time.Duration(lab.Launches)
	base, head := sideOf(l.base), sideOf(l.head)
	in.lead, in.suspects = experiment.Slowdowns(in.first.Comparison)[0], suspectsOf(base, head)
	lab.Say("Confirmed: %s. Settings that differ: %d.", in.lead.Sentence(), len(in.suspects))

	about := account{otherwise: otherDifferences(in.first.Comparison, l.base.Benchmark(), l.head.Benchmark()), sameVersions: sameVersions(l.base, l.head)}
	about.several = l.base.Benchmark().StartsSeveral() || l.head.Benchmark().StartsSeveral()
	about.wrapped = l.base.Benchmark().IsWrapped() || l.head.Benchmark().IsWrapped()
	if err = in.investigate(ctx); err == nil && !about.several {
		if l.longer = options.Longer.plan(l.base.Benchmark(), l.head.Benchmark(), l.launchTime); l.longer != nil {
			about.longerArgs = launch.Quote(l.longer[1])
			err = in.tryLonger(ctx, about.longerArgs)
		}
	}
	if err != nil && !errors.Is(err, experiment.ErrCutShort) && ctx.Err() == nil {
		return nil, err
	}
	about.launches, about.cutShort, about.interrupted = lab.Launches, err != nil, ctx.Err() != nil
	about.setup = setupOf(ctx, l.base.Benchmark(), l.head.Benchmark(), base, head)
	return in.conclude(about), nil
}

func sideOf(arm *experiment.Arm) tuning.Side {
	b := arm.Benchmark()
	side := tuning.Side{Stated: b.Stated(), ManyNodes: b.Metadata.Labels["nodes"] != "" || strings.Contains(b.Metadata.Info["hosts"], ",")}
	for _, run := range arm.Runs {
		if run.Internals != nil && len(run.Failures) == 0 {
			side.Effective, side.Choices = run.Internals.Settings, run.Internals.Choices
		}
	}
	return side
}

// labLauncher launches variants for real.
type labLauncher struct {
	lab        *experiment.Lab
	base, head *experiment.Arm
	arms       map[string]*experiment.Arm
	launchTime time.Duration
	// longer holds base's and head's arguments for a longer run.
	longer [][]string
}

func (l *labLauncher) say(format string, args ...any) { l.lab.Say(format, args...) }

func (l *labLauncher) arm(ctx context.Context, v variant) (*experiment.Arm, error) {
	own, side := l.head, 1
	if v.isBase {
		own, side = l.base, 0
	}
	if len(v.settings) == 0 && !v.longer {
		return own, nil
	}
	change := collector.Variation{Settings: map[string]*string{}}
	for _, s := range v.settings {
		if change.Settings[s.Setting] = s.remedy(); v.isBase {
			change.Settings[s.Setting] = s.Head
		}
	}
	// A setting may hang the launch, and an hour is too long to wait for that.
	setup := experiment.Setup{Name: fmt.Sprintf("%s-%d", own.Name, len(l.arms)+1), Unannounced: true, Timeout: 10*l.launchTime + 10*time.Second}
	if v.longer {
		change.Args, setup.Timeout = l.longer[side], 0
	}
	setup.Command, setup.Stated = own.Benchmark().Vary(change), map[string]string{}
	for _, key := range model.AttachmentKeys {
		setup.Stated["info."+key] = ""
	}
	key := launch.Quote(setup.Command.Argv)
	if l.arms[key] == nil {
		arm, err := l.lab.Prepare(ctx, setup)
		if err != nil {
			return nil, err
		}
		l.arms[key] = arm
	}
	return l.arms[key], nil
}

func (l *labLauncher) prepare(ctx context.Context, variants ...variant) (arms []*experiment.Arm, err error) {
	if l.lab.IsOver(ctx) {
		return nil, experiment.ErrCutShort
	}
	arms = make([]*experiment.Arm, len(variants))
	for i, v := range variants {
		if arms[i], err = l.arm(ctx, v); err != nil {
			return nil, err
		}
	}
	return arms, nil
}

func (l *labLauncher) round(ctx context.Context, variants ...variant) ([]*model.Run, error) {
	arms, err := l.prepare(ctx, variants...)
	if err != nil {
		return nil, err
	}
	runs, err := l.lab.Round(ctx, arms...)
	for i, run := range runs {
		if run != nil && (len(run.Failures) > 0 || len(run.Tables) == 0) {
			runs[i] = nil
		}
	}
	return runs, err
}

func (l *labLauncher) untilSure(ctx context.Context, base, head variant, q experiment.Question) (*experiment.Answer, error) {
	arms, err := l.prepare(ctx, base, head)
	if err != nil {
		return nil, err
	}
	q.Quiet = true
	answer, err := l.lab.UntilSure(ctx, arms[0], arms[1], q)
	if (arms[0].GaveUp() || arms[1].GaveUp()) && !isSlower(answer) {
		return nil, nil
	}
	return answer, err
}
