package gate

import (
	"context"
	"io"
	"path/filepath"

	"benchline/analysis"
	"benchline/internal/cli/collector"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/offline"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Turns is a comparison of two commands, launched in shuffled turns.
type Turns struct {
	Base, Head *collector.Benchmark
	// Campaign says how often and how loudly. Its sides are filled in here.
	Campaign collector.Campaign
	// Spool, if set, keeps the runs in its folders base and head.
	Spool string
}

// The statuses with which a shell says that it could not start a program.
const notExecutable, notFound = 126, 127

// Compare launches both sides and judges them.
func (t Turns) Compare(ctx context.Context, plugins []string, request analysis.Request) (*model.Comparison, error) {
	reader, err := offline.Open(ctx, plugins)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	runs := map[string][]*model.Run{}
	var warnings inputs.Warnings
	for i, name := range []string{"base", "head"} {
		folder := filepath.Join(t.Spool, name)
		if t.Spool != "" {
			if err := spool.Prepare(folder); err != nil {
				return nil, err
			}
		}
		keep := func(label string, record *collector.Run) error {
			if t.Spool != "" {
				if _, err := spool.Write(folder, record.Raw, record.Stated); err != nil {
					return err
				}
			}
			run, err := readLaunch(ctx, reader, label, record)
			if err == nil {
				runs[name] = append(runs[name], run)
				warnings.Write(t.Campaign.Progress, label, run.Warnings)
			}
			return err
		}
		t.Campaign.Sides = append(t.Campaign.Sides, &collector.Side{Name: name, Benchmark: []*collector.Benchmark{t.Base, t.Head}[i], Keep: keep})
	}
	if _, err := t.Campaign.Run(ctx); err != nil {
		return nil, err
	}
	result, err := analysis.CompareRuns(ctx, runs["base"], runs["head"], request)
	if err != nil {
		return nil, err
	}
	result.Notes = append(append([]string{}, swapNotes(result)...), result.Notes...)
	result.Base, result.Head = t.Base.Metadata.Info["command"], t.Head.Metadata.Info["command"]
	return result, nil
}

// readLaunch tells a mistake in the command, which no further launch can mend, from a crash.
func readLaunch(ctx context.Context, reader *offline.Reader, label string, record *collector.Run) (*model.Run, error) {
	if status := record.Stated.ExitCode; status == notFound || status == notExecutable {
		return nil, model.Errorf(model.ErrInvalid, "%s could not start its program (exit status %d); check the command", label, status)
	}
	run, err := parse(ctx, reader, record.Raw, record.Stated)
	if err == nil && run.Status == model.Unparsed {
		return nil, model.Errorf(model.ErrInvalid, "the output of %s: %s (--show-output prints it)", label, words.Printable(whyUnparsed(run)))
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
	run, err := parse(ctx, reader, record.Raw, record.Stated)
	if err == nil {
		new(inputs.Warnings).Write(messages, label, run.Warnings)
	}
	return err
}
