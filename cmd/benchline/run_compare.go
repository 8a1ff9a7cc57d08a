package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/experiment"
	"benchline/internal/model"
)

// The statuses on which `git bisect run` skips a commit, and on which it stops.
const (
	exitSkip  exitStatus = 125
	exitAbort exitStatus = 128
)

// untestable is an error that lies with head, and so with the commit under test.
type untestable struct{ error }

func (f *collectorFlags) compare(cmd *cobra.Command) error {
	request, _, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	return f.experiment(cmd, func(ctx context.Context, lab *experiment.Lab) error {
		base, err := lab.Prepare(ctx, experiment.Setup{Name: "base", Command: collector.Command{Script: f.base}})
		if err != nil {
			return fmt.Errorf("--base: %w", err)
		}
		head, err := lab.Prepare(ctx, experiment.Setup{Name: "head", Command: collector.Command{Script: f.head}})
		if errors.Is(err, model.ErrNotFound) {
			return untestable{fmt.Errorf("--head: %w", err)}
		} else if err != nil {
			return fmt.Errorf("--head: %w", err)
		}
		answer := &experiment.Answer{}
		if f.untilSure {
			answer, err = lab.UntilSure(ctx, base, head, f.question(request))
			f.rescue(ctx)
		} else {
			answer.Comparison, err = lab.Fixed(ctx, base, head, request)
		}
		if err != nil && head.Broken != nil && base.Broken == nil {
			return untestable{err}
		} else if err != nil {
			return err
		}
		err = f.verdict.conclude(cmd, answer.Comparison)
		switch {
		case !f.gitBisect:
		case ctx.Err() != nil || base.GaveUp():
			return exitAbort
		case errors.Is(err, exitRegression) && !slices.Contains(answer.Reasons, model.ReasonSlower) && !slices.Contains(answer.Reasons, model.ReasonFloor):
			// A crash is not the slowdown that is looked for.
			return exitSkip
		}
		return err
	})
}

// forGit gives the exit status that --git-bisect asks for. Git takes any other failure for a bad commit.
func (f *collectorFlags) forGit(cmd *cobra.Command, err error) error {
	if !f.gitBisect || err == nil {
		return err
	}
	if errors.Is(err, exitInconclusive) {
		return exitSkip
	}
	if _, concluded := errors.AsType[exitStatus](err); concluded {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "benchline:", err)
	if _, ofHead := errors.AsType[untestable](err); ofHead {
		return exitSkip
	}
	return exitAbort
}
