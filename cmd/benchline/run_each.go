package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/gate"
	"benchline/internal/report"
)

func (f *collectorFlags) sweep(cmd *cobra.Command, argv []string) error {
	request, _, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	sweep, err := f.parseSweep(f.each, argv)
	if err != nil {
		return err
	} else if !sweep.IsMatrix() && request.RequireSensitivityPct > 0 {
		return errors.New("this ends in a ranking, which has no pass; leave --require-sensitivity out")
	}
	// The runs say which combination they are, so one folder holds them all.
	spool := f.lab.Spool
	f.lab.Spool = ""
	return f.experiment(cmd, func(ctx context.Context, lab *gate.Lab) error {
		sink, _, err := f.sink(spool)
		if err != nil {
			return err
		}
		lab.Deliver = func(label string, run *collector.Run) error {
			sink.Attach(run.Attachments)
			return sink.Deliver(ctx, label, run.Raw, run.Stated)
		}
		swept, err := lab.Each(ctx, sweep)
		delivery := sink.Finish()
		if err != nil {
			return err
		}
		var status error
		if uninterrupted := context.WithoutCancel(ctx); sweep.IsMatrix() {
			matrix, err := swept.Matrix(uninterrupted, request)
			if err != nil {
				return err
			}
			status = cmp.Or(f.verdict.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteMatrix(w, matrix, options) }), statusOf(matrix.Verdict))
		} else {
			ranking, err := swept.Ranking(uninterrupted, request)
			if err != nil {
				return err
			}
			status = f.verdict.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteRanking(w, ranking, options) })
		}
		if swept.Failures > 0 && !errors.Is(status, exitRegression) {
			status = fmt.Errorf("launches that failed: %d", swept.Failures)
		}
		return cmp.Or(ctx.Err(), delivery, status)
	})
}

func (f *labFlags) parseSweep(lists, argv []string) (gate.Sweep, error) {
	sweep, err := gate.ParseSweep(lists, argv)
	for _, axis := range sweep.Axes {
		if _, stated := f.metadata.entries[axis.Key]; stated {
			return sweep, fmt.Errorf("%s is given by --each and by another flag; keep one", axis.Key)
		}
	}
	return sweep, err
}
