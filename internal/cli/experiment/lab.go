// Package experiment launches commands in shuffled turns, and decides when they have run enough.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/gate"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/offline"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Lab launches commands in shuffled turns and reads what they print. Every experiment runs in one.
type Lab struct {
	Options  collector.Options
	Campaign collector.Campaign
	// Spool, if set, keeps each arm's launches in a folder of its name.
	Spool string
	// Deliver, if set, also gets each launch.
	Deliver func(label string, record *collector.Run) error
	// Journal, if set, remembers each round, and stands in for those that an earlier call launched.
	Journal *Journal
	// Budget bounds the time from Open on. Zero means no limit.
	Budget time.Duration
	// Launches counts those so far, of all arms.
	Launches int
	// Doubts holds a warning for each component whose tools contradict the version in a setup.
	Doubts map[string]string

	reader   *offline.Reader
	warnings inputs.Warnings
	status   *statusLine
	opened   time.Time
	arms     []*Arm
	// roundTime is how long a round has lately taken.
	roundTime time.Duration
}

// Setup is a command to try.
type Setup struct {
	// Name shows in progress messages, and names the arm's folder in a spool.
	Name    string
	Command collector.Command
	// Environ holds NAME=VALUE entries that join or replace the lab's.
	Environ []string
	// Stated holds flat metadata keys that join or replace the lab's.
	Stated map[string]string
	// Timeout, unless it is zero, bounds a launch where the lab allows longer.
	Timeout time.Duration
	// Unannounced keeps the arm's versions and settings out of the progress messages.
	Unannounced bool
}

// Arm is a prepared command, and what it has measured.
type Arm struct {
	Name string
	// Runs are all its launches that could be read, crashes included.
	Runs []*model.Run
	// Broken is a mistake that no further launch can mend, such as a program that does not start.
	Broken error

	side    collector.Side
	records []*collector.Run
}

// Metadata is what the arm's launches have in common. Changes to it apply to later launches.
func (a *Arm) Metadata() *model.Metadata { return &a.side.Benchmark.Metadata }

// Benchmark is the arm's examined command.
func (a *Arm) Benchmark() *collector.Benchmark { return a.side.Benchmark }

// GaveUp reports whether the arm will not be launched again.
func (a *Arm) GaveUp() bool { return a.Broken != nil || a.side.GaveUp() }

// Open loads the parsers and starts the budget's clock.
func (l *Lab) Open(ctx context.Context, plugins []string) (err error) {
	l.Doubts = map[string]string{}
	l.status = newStatusLine(l.Campaign.Progress)
	l.Campaign.Progress, l.opened = l.status, time.Now()
	l.reader, err = offline.Open(ctx, plugins)
	return err
}

// Close frees the parsers.
func (l *Lab) Close() error {
	l.ClearStatus()
	return l.reader.Close()
}

// Prepare examines a command, and asks its stack for its versions.
func (l *Lab) Prepare(ctx context.Context, setup Setup) (*Arm, error) {
	options := l.Options
	options.Environ, options.Stated = slices.Concat(options.Environ, setup.Environ), map[string]string{}
	maps.Copy(options.Stated, l.Options.Stated)
	maps.Copy(options.Stated, setup.Stated)
	if setup.Timeout > 0 && (options.Timeout == 0 || setup.Timeout < options.Timeout) {
		options.Timeout = setup.Timeout
	}
	benchmark, err := collector.Prepare(ctx, setup.Command, options)
	if err != nil {
		return nil, err
	}
	arm := &Arm{Name: setup.Name, side: collector.Side{Name: setup.Name, Benchmark: benchmark, Unannounced: setup.Unannounced}}
	l.checkVersions(benchmark, setup)
	l.arms = append(l.arms, arm)
	if l.Spool != "" {
		err = spool.Prepare(arm.folder(l.Spool))
	}
	return arm, err
}

// checkVersions catches a command that does not load the version which it is recorded with.
// It can only warn, since the tools cannot see into a script.
func (l *Lab) checkVersions(benchmark *collector.Benchmark, setup Setup) {
	for component, detected := range benchmark.Detected {
		meant, found := gate.ReleaseIn(setup.Stated["stack."+component]), gate.ReleaseIn(detected)
		if meant == "" || found == "" || strings.HasPrefix(found+".", meant+".") || l.Doubts[component] != "" {
			continue
		}
		l.Doubts[component] = fmt.Sprintf("For %s %s, the tools that the command finds report %s. Unless a script loads it later, the version is wrong.", words.Component(component), meant, detected)
		l.Say("%s", l.Doubts[component])
	}
}

func (a *Arm) folder(parent string) string {
	return filepath.Join(parent, strings.TrimLeft(strings.ReplaceAll(a.Name, "/", "_"), "."))
}

// ErrCutShort says that an interruption, or the budget of time, has ended the launches.
var ErrCutShort = errors.New("the launches were cut short")

// Round launches each arm once, in a shuffled order, and returns their runs in the order given.
// An arm that has given up, or that turns out broken, has nil.
// No round starts that would overrun the budget, and no launch outlasts it.
func (l *Lab) Round(ctx context.Context, arms ...*Arm) ([]*model.Run, error) {
	if l.IsOver(ctx) {
		return nil, ErrCutShort
	}
	if l.Budget > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadline(ctx, l.opened.Add(l.Budget))
		defer stop()
	}
	runs, err := l.round(ctx, arms)
	if err != nil && ctx.Err() != nil {
		return nil, ErrCutShort
	}
	return runs, err
}

func (l *Lab) round(ctx context.Context, arms []*Arm) ([]*model.Run, error) {
	runs, round := make([]*model.Run, len(arms)), make([]entry, len(arms))
	var sides []*collector.Side
	for i, arm := range arms {
		round[i].Arm = arm.Name
		arm.side.Keep = func(label string, record *collector.Run) (err error) {
			round[i].Label, round[i].Record = label, record
			if err = l.keep(arm, label, record); err == nil {
				runs[i], err = l.read(ctx, arm, label, record)
			}
			return err
		}
		if !arm.GaveUp() {
			sides = append(sides, &arm.side)
		}
	}
	if earlier := l.Journal.recall(round); earlier != nil {
		var err error
		for i := 0; i < len(arms) && err == nil; i++ {
			if earlier[i].Record != nil {
				arms[i].side.Count(earlier[i].Record)
				runs[i], err = l.read(ctx, arms[i], earlier[i].Label, earlier[i].Record)
			}
		}
		return runs, err
	}
	start := time.Now()
	if err := l.Campaign.Round(ctx, sides...); err != nil {
		return runs, err
	}
	if took := time.Since(start); l.roundTime == 0 {
		l.roundTime = took
	} else {
		l.roundTime += (took - l.roundTime) / 4
	}
	return runs, l.Journal.record(round)
}

func (l *Lab) keep(arm *Arm, label string, record *collector.Run) (err error) {
	if record.Failure == "" && len(record.Raw) == 0 {
		return nil
	}
	if l.Spool != "" {
		err = writeToSpool(arm.folder(l.Spool), record)
	} else {
		arm.records = append(arm.records, record)
	}
	if err == nil && l.Deliver != nil {
		err = l.Deliver(label, record)
	}
	return err
}

func (l *Lab) read(ctx context.Context, arm *Arm, label string, record *collector.Run) (*model.Run, error) {
	l.Launches++
	run, err := readLaunch(ctx, l.reader, label, record)
	if errors.Is(err, model.ErrInvalid) {
		arm.Broken = err
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := l.reader.Attach(ctx, run, arm.attachment); err != nil {
		return nil, err
	}
	arm.Runs = append(arm.Runs, run)
	l.warnings.Write(l.status, label, run.Warnings)
	return run, nil
}

// Rescue spools the launches that no spool has, each arm's in a folder of its name, and counts them.
func (l *Lab) Rescue(folder string) (kept int, err error) {
	for _, arm := range l.arms {
		for _, record := range arm.records {
			if err = spool.Prepare(arm.folder(folder)); err == nil {
				err = writeToSpool(arm.folder(folder), record)
			}
			if err != nil {
				return kept, err
			}
			kept++
		}
	}
	return kept, nil
}

// affordable is how many more rounds the budget allows, up to most.
func (l *Lab) affordable(most int) int {
	if l.Budget == 0 {
		return most
	}
	return min(most, max(0, int((l.Budget-time.Since(l.opened))/max(l.roundTime, time.Millisecond))))
}

// IsOver reports whether ctx has ended, or another round would overrun the budget.
func (l *Lab) IsOver(ctx context.Context) bool { return ctx.Err() != nil || l.affordable(1) == 0 }
