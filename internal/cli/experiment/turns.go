package experiment

import (
	"cmp"
	"context"
	"io"

	"benchline/analysis"
	"benchline/internal/cli/collector"
	"benchline/internal/cli/gate"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/offline"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Fixed launches the campaign's planned rounds of base and head, and judges them once.
func (l *Lab) Fixed(ctx context.Context, base, head *Arm, request analysis.Request) (*model.Comparison, error) {
	for range l.Campaign.Launches {
		if _, err := l.Round(ctx, base, head); cmp.Or(err, base.Broken, head.Broken) != nil {
			return nil, cmp.Or(err, base.Broken, head.Broken)
		}
	}
	result, err := analysis.CompareRuns(ctx, base.Runs, head.Runs, request)
	if err == nil {
		nameSides(result, base, head)
	}
	return result, err
}

func nameSides(result *model.Comparison, base, head *Arm) {
	gate.WarnOfSwap(result)
	result.Base, result.Head = base.Metadata().Info["command"], head.Metadata().Info["command"]
}

// The statuses with which a shell says that it could not start a program.
const notExecutable, notFound = 126, 127

// readLaunch tells a mistake in the command, which no further launch can mend, from a crash.
func readLaunch(ctx context.Context, reader *offline.Reader, label string, record *collector.Run) (*model.Run, error) {
	if status := record.Stated.ExitCode; status == notFound || status == notExecutable {
		return nil, model.Errorf(model.ErrInvalid, "%s could not start its program (exit status %d); check the command", label, status)
	}
	if err := record.CheckOutput(label); err != nil {
		return nil, err
	}
	return parseOutput(ctx, reader, label, record)
}

func parseOutput(ctx context.Context, reader *offline.Reader, label string, record *collector.Run) (*model.Run, error) {
	run, err := reader.ReadLaunch(ctx, record.Raw, record.Stated)
	if err == nil && run.Status == model.Unparsed {
		return nil, model.Errorf(model.ErrInvalid, "the output of %s: %s (--show-output prints it)", label, words.Printable(offline.WhyUnparsed(run)))
	}
	return run, err
}

// Preview parses a launch that is bound for a spool, and warns of what a server would say only later.
func Preview(ctx context.Context, plugins []string, messages io.Writer, label string, record *collector.Run) error {
	reader, err := offline.Open(ctx, plugins)
	if err != nil {
		return err
	}
	defer reader.Close()
	run, err := reader.ReadLaunch(ctx, record.Raw, record.Stated)
	if err == nil {
		new(inputs.Warnings).Write(messages, label, run.Warnings)
	}
	return err
}
