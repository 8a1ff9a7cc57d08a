package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/cli/collector"
	"benchline/internal/cli/experiment"
	"benchline/internal/cli/uploader"
)

const mostLaunches = 100_000

type collectorFlags struct {
	remote
	labFlags
	verdict              verdictFlags
	each                 []string
	base, head           string
	untilSure, gitBisect bool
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
them, with no server. The exit status is then that of "benchline compare".
--until-sure stops as soon as the verdict is firm.

With --each, launch every combination of some values in shuffled turns, and
record each as a version, if its key is a component, or else as a label. This
ends in a ranking or, for a component and one other list, in a matrix.`,
		Example: `  benchline run -n 10 --system hb120 -- mpirun -np 2 ./osu_latency
  benchline run -n 10 --spool results -- srun ./osu_allreduce
  benchline run --until-sure --base 'mpirun -np 2 ./osu_bw' \
                --head 'mpirun -np 2 -x UCX_RNDV_THRESH=256 ./osu_bw'
  benchline run --each ucx=1.15.0,1.16.0 --each openmpi=4.1.6,5.0.3 -- \
      'module load ucx/{ucx} openmpi/{openmpi} && mpirun -np 2 ./osu_bw'`,
		RunE: f.run,
	}
	f.remote.addFlags(cmd)
	f.addRetryFlag(cmd)
	f.labFlags.addFlags(cmd)
	f.verdict.addFlags(cmd)
	flags := cmd.Flags()
	flags.IntVarP(&f.lab.Campaign.Launches, "launches", "n", 10, "how many times to launch each command")
	flags.StringVar(&f.base, "base", "", "the shell `command` of the reference")
	flags.StringVar(&f.head, "head", "", "the shell `command` to judge against --base")
	flags.StringArrayVar(&f.each, "each", nil, "launch the command with each of `KEY=A,B,C` in place of {KEY}; repeat it for every combination")
	flags.BoolVar(&f.untilSure, "until-sure", false, "launch base and head until the verdict is firm; a pass needs a sensitivity of 10% by default")
	flags.BoolVar(&f.gitBisect, "git-bisect", false, "exit as \"git bisect run\" expects, with 125 for \"cannot tell\"; implies --until-sure unless -n is given")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// The mistake may come before the flag.
		f.gitBisect = f.gitBisect || slices.Contains(os.Args, "--git-bisect")
		return f.forGit(cmd, explainFlag(cmd, err))
	})
	return cmd
}

func (f *collectorFlags) run(cmd *cobra.Command, argv []string) error {
	f.untilSure = f.untilSure || f.gitBisect && !cmd.Flags().Changed("launches")
	if err := f.validate(cmd, argv); err != nil {
		return f.forGit(cmd, err)
	}
	if f.base != "" {
		return f.forGit(cmd, f.compare(cmd))
	}
	if len(f.each) > 0 {
		return f.launchEach(cmd, argv)
	}
	ctx, stop, err := f.begin(cmd)
	if err != nil {
		return err
	}
	defer stop()
	return explainInterruption(ctx, f.collect(ctx, argv))
}

func (f *collectorFlags) validate(cmd *cobra.Command, argv []string) error {
	inTurns := f.base != "" || f.head != ""
	switch {
	case f.lab.Campaign.Launches < 1 || f.lab.Campaign.Launches > mostLaunches:
		return fmt.Errorf("-n is %d; give a number of launches from 1 to %d, such as 10", f.lab.Campaign.Launches, mostLaunches)
	case inTurns && len(f.each) > 0:
		return errors.New("--each takes one command, after --; leave --base and --head out")
	case (f.untilSure || f.gitBisect) && !inTurns:
		return errors.New("--until-sure and --git-bisect compare two commands; give them as --base and --head")
	case f.untilSure && cmd.Flags().Changed("launches"):
		return errors.New("--until-sure chooses the number of launches; bound it with --max-launches, and not -n")
	case !f.untilSure && (cmd.Flags().Changed("max-launches") || cmd.Flags().Changed("budget") && len(f.each) == 0):
		return errors.New("--max-launches and --budget bound --until-sure; give that too, or a fixed count with -n")
	case inTurns && len(argv) > 0:
		return errors.New("there are words after --base and --head; put each whole command in quotes")
	case inTurns && (f.base == "" || f.head == ""):
		return errors.New("only one of --base and --head is given; give both, or one command after --")
	case inTurns:
		return nil
	case len(argv) == 0:
		return errors.New("there is nothing to launch; put the command after --, as in `benchline run -n 10 -- mpirun -np 2 ./osu_latency`")
	case len(f.each) > 0:
		return nil
	}
	for _, name := range []string{"threshold", "alpha", "require-sensitivity", "metric", "rules", "format", "report", "all", "ignore"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a comparison; give --base and --head, or use it with `benchline check` afterwards", name)
		}
	}
	return nil
}

func (f *collectorFlags) collect(ctx context.Context, argv []string) error {
	benchmark, err := collector.Prepare(ctx, collector.Command{Argv: argv}, f.lab.Options)
	if meant, _, _ := runsCommand().Find(argv[:1]); err != nil && meant != nil && meant.HasParent() {
		return fmt.Errorf("%w; for stored runs, the command is `benchline runs %s`", err, argv[0])
	} else if err != nil {
		return err
	}
	sink, uploads, err := f.sink(f.lab.Spool)
	if err != nil {
		return err
	}
	deliver, previewed := deliverTo(ctx, sink), uploads
	keep := func(label string, run *collector.Run) error {
		if err := run.CheckOutput(label); err != nil {
			return err
		}
		if err := deliver(label, run); err != nil || previewed || run.Failure != "" {
			return err
		}
		previewed = true
		// The records matter more than a look at them.
		if err := experiment.Preview(ctx, f.plugins, f.lab.Campaign.Progress, label, run); err != nil {
			fmt.Fprintln(f.lab.Campaign.Progress, "cannot check the output:", err)
		}
		return nil
	}
	failures, err := f.lab.Campaign.Run(ctx, &collector.Side{Benchmark: benchmark, Keep: keep})
	if err = cmp.Or(err, sink.Finish()); err == nil && failures > 0 {
		err = fmt.Errorf("launches that failed, and are recorded as failures: %d", failures)
	}
	return err
}

// sink delivers to the server, if there is one and no spool is named.
func (f *collectorFlags) sink(spool string) (sink *uploader.Sink, uploads bool, err error) {
	var server *client.Client
	if spool == "" && f.address() != "" {
		if server, err = f.client(); err != nil {
			return nil, false, err
		}
	}
	f.metadata.warnOfMainLine(f.lab.Campaign.Progress)
	sink, err = uploader.NewSink(server, cmp.Or(spool, defaultSpool), f.lab.Campaign.Progress)
	return sink, server != nil, err
}

func deliverTo(ctx context.Context, sink *uploader.Sink) func(string, *collector.Run) error {
	return func(label string, run *collector.Run) error {
		sink.Attach(run.Attachments)
		return sink.Deliver(ctx, label, run.Raw, run.Stated)
	}
}
