package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/cli/collector"
	"benchline/internal/cli/gate"
	"benchline/internal/cli/uploader"
)

func init() { commands = append(commands, runCommand) }

const (
	defaultSpool = "benchline-spool"
	mostLaunches = 100_000
)

type collectorFlags struct {
	remote
	metadata          metadataFlags
	verdict           verdictFlags
	campaign          collector.Campaign
	base, head, spool string
	timeout           time.Duration
	plugins           []string
}

func runCommand() *cobra.Command {
	var f collectorFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Launch a benchmark, and record it with its versions and settings",
		Long: `Launch a benchmark several times. Each launch is recorded with the versions of
the stack, the tuning settings, the hosts and the CI job, and never a secret.
Flags replace what is detected, and an empty value, as in --label args=, drops it.

Runs go to the server. With --spool, with no server, or if the server cannot take
them, they go to a folder for "benchline upload". The exit status is 2 if a
launch fails or an upload does.

With --base and --head, launch two shell commands in shuffled turns and compare
them, with no server. The exit status is then that of "benchline compare".`,
		Example: `  benchline run -n 10 --system hb120 -- mpirun -np 2 ./osu_latency
  benchline run -n 10 --spool results -- srun ./osu_allreduce
  benchline run --base 'mpirun -np 2 ./osu_bw' \
                --head 'mpirun -np 2 -x UCX_RNDV_THRESH=256 ./osu_bw'`,
		RunE: f.run,
	}
	f.addFlags(cmd)
	f.addRetryFlag(cmd)
	f.metadata.addFlags(cmd, "system", "stack", "label", "param", "info", "branch", "commit", "job", "launch", "benchmark", "size", "parser")
	f.metadata.addCIFlag(cmd)
	f.verdict.addFlags(cmd)
	addPluginFlag(cmd, &f.plugins)
	flags := cmd.Flags()
	// Whatever follows the program's name is the program's, even without "--".
	flags.SetInterspersed(false)
	flags.IntVarP(&f.campaign.Launches, "launches", "n", 10, "how many times to launch each command")
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "stop a launch, and all that it started, after this long; 0 for no limit")
	flags.DurationVar(&f.campaign.Pause, "pause", 0, "wait this long between launches")
	flags.BoolVar(&f.campaign.Echo, "show-output", false, "print each launch's output")
	flags.StringVar(&f.spool, "spool", "", "keep the runs in this `folder`, and upload nothing")
	flags.StringVar(&f.base, "base", "", "the shell `command` of the reference")
	flags.StringVar(&f.head, "head", "", "the shell `command` to judge against --base")
	return cmd
}

func (f *collectorFlags) run(cmd *cobra.Command, argv []string) error {
	if err := f.validate(cmd, argv); err != nil {
		return err
	}
	// A launch has a session of its own, so neither a second interrupt nor a
	// closed terminal may end this process before it has stopped the launch.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	defer stop()
	f.campaign.Progress = cmd.ErrOrStderr()
	options := collector.Options{Environ: os.Environ(), Where: f.metadata.where(), Job: collector.NewJob(), Stated: f.metadata.entries, Timeout: f.timeout}
	var err error
	if f.base != "" {
		err = f.compare(ctx, cmd, options)
	} else {
		err = f.collect(ctx, argv, options)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted; the launch under way was stopped, and is not recorded")
	}
	return err
}

func (f *collectorFlags) validate(cmd *cobra.Command, argv []string) error {
	inTurns := f.base != "" || f.head != ""
	switch {
	case f.campaign.Launches < 1 || f.campaign.Launches > mostLaunches:
		return fmt.Errorf("-n is %d; give a number of launches from 1 to %d, such as 10", f.campaign.Launches, mostLaunches)
	case f.timeout < 0:
		return errors.New("--timeout is negative; give a time such as 10m, or 0 for no limit")
	case inTurns && len(argv) > 0:
		return errors.New("there are words after --base and --head; put each whole command in quotes")
	case inTurns && (f.base == "" || f.head == ""):
		return errors.New("only one of --base and --head is given; give both, or one command after --")
	case inTurns && f.metadata.entries["launch"] != "":
		return errors.New("--launch would make base and head one launch; leave it out")
	case inTurns:
		return nil
	case len(argv) == 0:
		return errors.New("there is nothing to launch; put the command after --, as in `benchline run -n 10 -- mpirun -np 2 ./osu_latency`")
	}
	for _, name := range []string{"threshold", "alpha", "require-sensitivity", "metric", "rules", "format", "report", "all"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a comparison; give --base and --head, or use it with `benchline check` afterwards", name)
		}
	}
	return nil
}

func (f *collectorFlags) collect(ctx context.Context, argv []string, options collector.Options) error {
	benchmark, err := collector.Prepare(ctx, collector.Command{Argv: argv}, options)
	if meant, _, _ := runsCommand().Find(argv[:1]); err != nil && meant != nil && meant.HasParent() {
		return fmt.Errorf("%w; for stored runs, the command is `benchline runs %s`", err, argv[0])
	} else if err != nil {
		return err
	}
	var server *client.Client
	if f.spool == "" && f.address() != "" {
		if server, err = f.client(); err != nil {
			return err
		}
	}
	sink, err := uploader.NewSink(server, cmp.Or(f.spool, defaultSpool), f.campaign.Progress)
	if err != nil {
		return err
	}
	previewed := server != nil
	keep := func(label string, run *collector.Run) error {
		if err := sink.Deliver(ctx, label, run.Raw, run.Stated); err != nil || previewed || run.Failure != "" {
			return err
		}
		previewed = true
		// The records matter more than a look at them.
		if err := gate.Preview(ctx, f.plugins, f.campaign.Progress, label, run); err != nil {
			fmt.Fprintln(f.campaign.Progress, "cannot check the output:", err)
		}
		return nil
	}
	f.campaign.Sides = []*collector.Side{{Benchmark: benchmark, Keep: keep}}
	failures, err := f.campaign.Run(ctx)
	if err = cmp.Or(err, sink.Finish()); err == nil && failures > 0 {
		err = fmt.Errorf("launches that failed, and are recorded as failures: %d", failures)
	}
	return err
}

func (f *collectorFlags) compare(ctx context.Context, cmd *cobra.Command, options collector.Options) error {
	request, _, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	turns := gate.Turns{Campaign: f.campaign, Spool: f.spool}
	if turns.Base, err = collector.Prepare(ctx, collector.Command{Script: f.base}, options); err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	if turns.Head, err = collector.Prepare(ctx, collector.Command{Script: f.head}, options); err != nil {
		return fmt.Errorf("--head: %w", err)
	}
	result, err := turns.Compare(ctx, f.plugins, request)
	if err != nil {
		return err
	}
	return f.verdict.conclude(cmd, result)
}
