package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/experiment"
	"benchline/internal/launch"
	"benchline/internal/model"
)

type sweepFlags struct {
	collector       collectorFlags
	verdict         sweepVerdictFlags
	sweep           experiment.PairSweep
	hosts, hostFile string
}

func sweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep [--hosts LIST] -- COMMAND...",
		Short: "Run a two-host benchmark between pairs of nodes, and find the slow ones",
		Long: `Run COMMAND between pairs of hosts, with {a} and {b} replaced by their names, in
rounds in which no host is used twice. Suspects are then tested again with
partners that passed. The hosts are the Slurm allocation's, unless some are given.

For a tool with a server and a client, --server is started first and COMMAND is
the client. {port} is a number that no other pair of the round has.

The runs go to the server if one is named, and otherwise to a spool.

` + sweepStatuses,
		Example: `  benchline sweep -- mpirun -np 2 --host {a},{b} osu_latency
  benchline sweep --rounds 2 --format slurm -- srun -N2 -n2 -w {a},{b} osu_bw
  benchline sweep --hosts 'n[01-16]' --server 'ssh -tt {a} ib_write_bw' -- ssh {b} ib_write_bw {a}`,
		RunE: f.run,
	}
	f.collector.remote.addFlags(cmd)
	f.collector.addRetryFlag(cmd)
	f.collector.labFlags.addFlags(cmd)
	f.verdict.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.hosts, "hosts", "", "the hosts, as a Slurm `list` such as n[01-08],gpu3 (default: the allocation's)")
	flags.StringVar(&f.hostFile, "hostfile", "", "a `file` with a host at the start of each line")
	flags.StringVar(&f.sweep.Server, "server", "", "the shell `command` of the tool's server, which runs while the client does")
	flags.IntVar(&f.sweep.Rounds, "rounds", 16, "the most rounds before the retests: 2 is a ring, and 0 is all pairs")
	flags.IntVar(&f.sweep.Parallel, "parallel", 16, "how many pairs run at once; 1 keeps them from sharing a switch's uplink")
	flags.Lookup("pause").Usage = "wait this long between rounds"
	flags.Lookup("max-launches").Hidden = true
	return cmd
}

func (f *sweepFlags) run(cmd *cobra.Command, argv []string) (err error) {
	line := strings.Join(argv, " ") + " " + f.sweep.Server
	switch {
	case len(argv) == 0:
		return errors.New("there is nothing to launch; put the command after --, as in `benchline sweep -- mpirun -np 2 --host {a},{b} osu_latency`")
	case !strings.Contains(line, collector.FirstHost) || !strings.Contains(line, collector.SecondHost):
		return errors.New("the command lacks {a} or {b}; put them where the two hosts' names go, as in --host {a},{b}")
	case f.sweep.Rounds < 0 || f.sweep.Parallel < 1:
		return errors.New("--rounds must be 0 or more, and --parallel 1 or more")
	case cmd.Flags().Changed("max-launches"):
		return errors.New("a sweep takes no --max-launches; bound it with --rounds or --budget")
	}
	if f.sweep.Request, _, err = f.verdict.prepare(); err != nil {
		return err
	}
	if f.sweep.Hosts, err = f.listHosts(); err != nil {
		return err
	}
	f.sweep.Command = collector.Command{Argv: argv}
	return f.collector.experiment(cmd, func(ctx context.Context, lab *experiment.Lab) error {
		sink, _, err := f.collector.sink(lab.Spool)
		if err != nil {
			return err
		}
		lab.Deliver = deliverTo(ctx, sink)
		result, err := lab.SweepPairs(ctx, f.sweep)
		delivery := sink.Finish()
		if err != nil {
			return err
		}
		return cmp.Or(ctx.Err(), delivery, f.verdict.conclude(cmd, result))
	})
}

// hostName cannot be taken for an option, and means nothing to a shell.
var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

func (f *sweepFlags) listHosts() ([]string, error) {
	list := cmp.Or(f.hosts, f.collector.metadata.where().Hosts)
	if f.hostFile != "" {
		if f.hosts != "" {
			return nil, errors.New("both --hosts and --hostfile are given; keep one")
		}
		raw, err := os.ReadFile(f.hostFile)
		if err != nil {
			return nil, fmt.Errorf("--hostfile: %w; check the path", err)
		}
		var entries []string
		for line := range strings.Lines(string(model.ToUTF8(raw))) {
			// A launcher's hostfile has "n01 slots=4" or "n01:4".
			if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) != "" {
				name, _, _ := strings.Cut(strings.Fields(line)[0], ":")
				entries = append(entries, name)
			}
		}
		list = strings.Join(entries, ",")
	} else if list == "" {
		return nil, errors.New("there are no hosts; give --hosts or --hostfile, or run this in a Slurm allocation")
	}
	hosts := slices.Compact(slices.Sorted(slices.Values(launch.Hosts(list))))
	if at := slices.IndexFunc(hosts, func(host string) bool { return !hostName.MatchString(host) }); at >= 0 {
		return nil, fmt.Errorf("%q is not a host's name; give a list such as n[01-08],gpu3", hosts[at])
	}
	if len(hosts) < 3 {
		return nil, fmt.Errorf("%q does not list three hosts or more, which it takes to tell a node from a link", list)
	}
	return hosts, nil
}
