package experiment

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"benchline/analysis"
	"benchline/internal/cli/collector"
	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	// retestPasses bounds how often suspects are sought and tested again.
	retestPasses = 3
	// firstPort is above perftest's and the pingpongs' own, 18515.
	firstPort = 18600
	ports     = 10000
)

// PairSweep is a two-host command to run between the pairs of some hosts.
type PairSweep struct {
	Hosts   []string
	Command collector.Command
	// Server, if set, is a shell line that must be running while Command does.
	Server string
	// Rounds limits the rounds before the retests. Zero runs all pairs.
	Rounds int
	// Parallel is how many of a round's pairs run at once.
	Parallel int
	Request  analysis.NodesRequest
}

// pairRunner holds a sweep under way.
type pairRunner struct {
	*Lab
	PairSweep
	client, server *collector.Benchmark
	retester

	// recording guards all that a launch leaves behind.
	recording sync.Mutex
	runs      []*model.Run
	failures  int
}

// SweepPairs runs the rounds, retests the suspects, and judges all launches.
// An interrupt or the budget cuts it short, and it still answers.
func (l *Lab) SweepPairs(ctx context.Context, sweep PairSweep) (*model.Sweep, error) {
	r := &pairRunner{Lab: l, PairSweep: sweep, retester: retester{ran: map[[2]string]bool{}, done: map[[2]string]bool{}}}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	rounds := roundRobin(sweep.Hosts, sweep.Rounds)
	l.Say("%s between %s, in %s", r.client.Name, words.Count(len(sweep.Hosts), "host", "hosts"), words.Count(len(rounds), "round", "rounds"))
	for pass := 0; ; pass++ {
		finished, err := r.runRounds(ctx, pass, rounds)
		if err != nil && (ctx.Err() == nil || len(r.runs) == 0) {
			return nil, err
		}
		result, err := analysis.NodesOfRuns(context.WithoutCancel(ctx), r.runs, sweep.Request)
		if err != nil {
			return nil, err
		}
		retests := r.plan(result)
		if rounds = intoRounds(retests); finished && len(rounds) > 0 && pass < retestPasses {
			l.Say("%s Testing again, with %s.", words.SweepHeadline(result), words.Count(len(retests), "pair", "pairs"))
			continue
		}
		if !finished {
			result.Notes = append(result.Notes, "The sweep was cut short.")
		}
		if unseen := len(sweep.Hosts) - words.SweepHosts(result); unseen > 0 {
			result.Notes = append(result.Notes, words.Count(unseen, "host was", "hosts were")+" in no pair.")
			if result.Verdict == model.Pass {
				result.Verdict = model.Inconclusive
			}
		}
		result.System, result.Job = r.client.Metadata.System, r.client.Metadata.Job
		l.ClearStatus()
		return result, nil
	}
}

// prepare examines the commands once, with their placeholders. The allocation's size is not a launch's.
func (r *pairRunner) prepare(ctx context.Context) (err error) {
	options := r.Options
	options.Where.Nodes, options.Where.Tasks, options.Where.Hosts = 0, 0, ""
	options.Stated = map[string]string{"label.nodes": "2"}
	maps.Copy(options.Stated, r.Options.Stated)
	if r.client, err = collector.Prepare(ctx, r.Command, options); err == nil && r.Server != "" {
		r.server, err = collector.Prepare(ctx, collector.Command{Script: r.Server}, options)
	}
	return err
}

func (r *pairRunner) runRounds(ctx context.Context, pass int, rounds [][][2]string) (finished bool, err error) {
	for i, round := range rounds {
		if r.Launches > 0 {
			if r.IsOver(ctx) {
				return false, ctx.Err()
			}
			select {
			case <-time.After(r.Campaign.Pause):
			case <-ctx.Done():
				return false, ctx.Err()
			}
		}
		name := "round"
		if pass > 0 {
			name = "retest round"
		}
		r.Status("%s %d of %d: %s", name, i+1, len(rounds), words.Count(len(round), "pair", "pairs"))
		start := time.Now()
		if err := r.runRound(ctx, round); err != nil {
			return false, err
		}
		r.roundTime = time.Since(start)
		// Three rounds give even three hosts a pair without any one of them.
		if r.failures == r.Launches && (i == 2 || r.Launches > 4) {
			return false, model.Errorf(model.ErrInvalid, "all %d launches failed, so the fault is not in one node; check the command", r.Launches)
		}
	}
	return true, nil
}

func (r *pairRunner) runRound(ctx context.Context, round [][2]string) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(r.Parallel)
	before := r.Launches
	for i, hosts := range round {
		r.ran[hosts] = true
		group.Go(func() (err error) {
			// A port is not used again at once, since it may still be closing.
			number := before + i + 1
			client := r.client.Between(hosts, firstPort+number%ports)
			var record *collector.Run
			if r.server == nil {
				record, err = client.Launch(running, number)
			} else {
				record, err = client.LaunchAgainst(running, r.server.Between(hosts, firstPort+number%ports), number)
			}
			if err != nil {
				return err
			}
			return r.record(ctx, words.Pair(hosts), record)
		})
	}
	return group.Wait()
}

// record keeps a launch and reads it. A program that one host lacks is that host's failure, and no mistake in the command.
func (r *pairRunner) record(ctx context.Context, label string, record *collector.Run) error {
	r.recording.Lock()
	defer r.recording.Unlock()
	r.Launches++
	if record.Failure != "" {
		r.failures++
		r.Say("%s failed (%s)", label, record.Failure)
	}
	if r.Campaign.Echo || record.Failure != "" && r.failures == 1 {
		r.Campaign.ShowOutput(record.Raw)
	}
	if err := record.CheckOutput(label); err != nil {
		return err
	}
	if err := r.Deliver(label, record); err != nil {
		return err
	}
	run, err := parseOutput(context.WithoutCancel(ctx), r.reader, label, record)
	if err != nil {
		return err
	}
	r.runs = append(r.runs, run)
	r.warnings.Write(r.status, label, run.Warnings)
	return nil
}
