package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"benchline/analysis"
	"benchline/internal/cli/collector"
	"benchline/internal/cli/experiment"
)

const defaultSpool = "benchline-spool"

// labFlags are those of every command that launches benchmarks.
type labFlags struct {
	lab      experiment.Lab
	metadata metadataFlags
	plugins  []string
	most     int
}

func (f *labFlags) addFlags(cmd *cobra.Command) {
	f.metadata.addFlags(cmd, "system", "stack", "label", "param", "info", "branch", "commit", "job", "launch", "benchmark", "size", "parser")
	f.metadata.addCIFlag(cmd)
	addPluginFlag(cmd, &f.plugins)
	flags := cmd.Flags()
	// Whatever follows the program's name is the program's, even without "--".
	flags.SetInterspersed(false)
	flags.DurationVar(&f.lab.Options.Timeout, "timeout", time.Hour, "stop a launch, and all that it started, after this long; 0 for no limit")
	flags.DurationVar(&f.lab.Campaign.Pause, "pause", 0, "wait this long between launches")
	flags.BoolVar(&f.lab.Options.Protocols, "protocols", false, "add one launch of each command, not counted, in which the libraries print their choices by size")
	flags.BoolVar(&f.lab.Campaign.Echo, "show-output", false, "print each launch's output")
	flags.StringVar(&f.lab.Spool, "spool", "", "keep the runs in this `folder`, and upload nothing")
	flags.IntVar(&f.most, "max-launches", experiment.DefaultMostRounds, "leave a comparison open after this many launches a side")
	flags.DurationVar(&f.lab.Budget, "budget", 0, "launch for no longer than this, such as 30m")
}

// begin checks the flags, and returns the context to launch in.
func (f *labFlags) begin(cmd *cobra.Command) (context.Context, context.CancelFunc, error) {
	switch {
	case f.lab.Options.Timeout < 0:
		return nil, nil, errors.New("--timeout is negative; give a time such as 10m, or 0 for no limit")
	case f.lab.Budget < 0:
		return nil, nil, errors.New("--budget is negative; give a time such as 30m")
	case f.most < 3 || f.most > experiment.MostRounds:
		return nil, nil, fmt.Errorf("--max-launches is %d; give a number of launches a side from 3 to %d, such as 30", f.most, experiment.MostRounds)
	}
	f.lab.Campaign.Progress = cmd.ErrOrStderr()
	options := &f.lab.Options
	options.Environ, options.Where, options.Job, options.Stated = os.Environ(), f.metadata.where(), collector.NewJob(), f.metadata.entries
	// A launch has a session of its own, so neither a second interrupt nor a
	// closed terminal may end this process before it has stopped the launch.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	return ctx, stop, nil
}

// experiment does some work in the opened lab.
func (f *labFlags) experiment(cmd *cobra.Command, work func(context.Context, *experiment.Lab) error) error {
	if f.metadata.entries["launch"] != "" {
		return errors.New("--launch would make the commands that are compared one launch; leave it out")
	}
	ctx, stop, err := f.begin(cmd)
	if err != nil {
		return err
	}
	defer stop()
	if err := f.lab.Open(ctx, f.plugins); err != nil {
		return err
	}
	defer f.lab.Close()
	return explainInterruption(ctx, work(ctx, &f.lab))
}

func explainInterruption(ctx context.Context, err error) error {
	if _, concluded := errors.AsType[exitStatus](err); ctx.Err() != nil && err != nil && !concluded {
		return errors.New("interrupted; the launch under way was stopped, and is not recorded")
	}
	return err
}

func (f *labFlags) question(request analysis.Request) experiment.Question {
	return experiment.Question{Request: request, MostRounds: f.most}
}

// rescue keeps the launches of an experiment that was interrupted with no spool.
func (f *labFlags) rescue(ctx context.Context) {
	if ctx.Err() == nil {
		return
	}
	folder := filepath.Join(defaultSpool, time.Now().UTC().Format("20060102T150405Z"))
	if kept, err := f.lab.Rescue(folder); err != nil {
		f.lab.Say("cannot keep the launches: %v", err)
	} else if kept > 0 {
		f.lab.Say("launches kept in %s: %d", folder, kept)
	}
}
