package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"benchline/internal/cli/experiment"
	"benchline/internal/report"
)

func (f *collectorFlags) launchEach(cmd *cobra.Command, argv []string) error {
	request, _, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	design, err := f.parseDesign(f.each, argv)
	if err != nil {
		return err
	} else if !design.IsMatrix() && request.RequireSensitivityPct > 0 {
		return errors.New("this ends in a ranking, which has no pass; leave --require-sensitivity out")
	}
	// The runs say which combination they are, so one folder holds them all.
	spool := f.lab.Spool
	f.lab.Spool = ""
	return f.experiment(cmd, func(ctx context.Context, lab *experiment.Lab) error {
		sink, _, err := f.sink(spool)
		if err != nil {
			return err
		}
		lab.Deliver = deliverTo(ctx, sink)
		measured, err := lab.Each(ctx, design)
		delivery := sink.Finish()
		if err != nil {
			return err
		}
		var status error
		if uninterrupted := context.WithoutCancel(ctx); design.IsMatrix() {
			matrix, err := measured.Matrix(uninterrupted, request)
			if err != nil {
				return err
			}
			status = cmp.Or(f.verdict.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteMatrix(w, matrix, options) }), statusOf(matrix.Verdict))
		} else {
			ranking, err := measured.Ranking(uninterrupted, request)
			if err != nil {
				return err
			}
			status = f.verdict.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteRanking(w, ranking, options) })
		}
		if measured.Failures > 0 && !errors.Is(status, exitRegression) {
			status = fmt.Errorf("launches that failed: %d", measured.Failures)
		}
		return cmp.Or(ctx.Err(), delivery, status)
	})
}

func (f *labFlags) parseDesign(lists, argv []string) (experiment.Design, error) {
	design, err := experiment.ParseDesign(lists, argv)
	for _, axis := range design.Axes {
		if _, stated := f.metadata.entries[axis.Key]; stated {
			return design, fmt.Errorf("%s is given by --each and by another flag; keep one", axis.Key)
		}
	}
	return design, err
}
