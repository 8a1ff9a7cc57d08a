package collector

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	// giveUpAfter failures in a row: each may have cost a whole time-out.
	giveUpAfter = 3
	tailLines   = 8
)

// Side is a benchmark, and what to do with its records.
type Side struct {
	// Name is empty where there is only one side.
	Name      string
	Benchmark *Benchmark
	// Keep takes each record, and ends the campaign if it fails.
	Keep func(label string, run *Run) error

	failures, inARow int
}

// Campaign launches one benchmark many times, or two in turns.
type Campaign struct {
	Sides    []*Side
	Launches int
	// Pause comes between launches.
	Pause time.Duration
	// Progress gets a line for each launch, and with Echo, its output.
	Progress io.Writer
	Echo     bool
}

// Run returns how many launches failed.
func (c Campaign) Run(ctx context.Context) (failures int, err error) {
	for _, side := range c.Sides {
		c.introduce(side)
	}
	var pause time.Duration
	for round, order := range turns(len(c.Sides), c.Launches) {
		for _, index := range order {
			side := c.Sides[index]
			if side.inARow == giveUpAfter {
				continue
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return failures, ctx.Err()
			}
			pause = c.Pause
			if err := c.launch(ctx, side, round+1); err != nil {
				return failures, err
			}
			if side.inARow > 0 {
				failures++
			}
		}
	}
	return failures, nil
}

// turns orders the sides in each round. Each goes first equally often, in a
// random order, so that neither drift nor a warm cache favours one.
func turns(sides, rounds int) [][]int {
	orders := make([][]int, rounds)
	start := rand.N(sides)
	for round := range orders {
		for i := range sides {
			orders[round] = append(orders[round], (start+round+i)%sides)
		}
	}
	rand.Shuffle(rounds, func(i, j int) { orders[i], orders[j] = orders[j], orders[i] })
	return orders
}

func (c Campaign) launch(ctx context.Context, side *Side, number int) error {
	run, err := side.Benchmark.Launch(ctx, number)
	if err != nil {
		return err
	}
	label := strings.TrimSpace(fmt.Sprintf("%s launch %d/%d", side.Name, number, c.Launches))
	if run.Failure == "" && len(bytes.TrimSpace(run.Raw)) == 0 {
		return model.Errorf(model.ErrInvalid, "%s printed nothing; the benchmark must write its results to standard output, not to a file", label)
	}
	outcome := "done"
	if run.Failure == "" {
		side.inARow = 0
	} else {
		side.failures, side.inARow, outcome = side.failures+1, side.inARow+1, "failed ("+run.Failure+")"
	}
	c.say("%s %s in %s", label, outcome, run.Took.Round(10*time.Millisecond))
	if c.Echo || side.inARow == 1 && side.failures == 1 {
		c.show(run.Raw)
	}
	if side.inARow == giveUpAfter && number < c.Launches {
		c.say("giving up on %s after %d failures in a row", side.Benchmark.Name, giveUpAfter)
	}
	return side.Keep(label, run)
}

// show prints the end of some output, or with Echo, all of it.
func (c Campaign) show(raw []byte) {
	lines := slices.DeleteFunc(bytes.Split(raw, []byte("\n")), func(line []byte) bool { return len(bytes.Trim(line, "- \r")) == 0 })
	if !c.Echo {
		lines = lines[max(0, len(lines)-tailLines):]
	}
	for _, line := range lines {
		c.say("  | %.300s", line)
	}
}

// introduce shows what will be recorded, while it can still be put right.
func (c Campaign) introduce(side *Side) {
	m, lead := side.Benchmark.Metadata, ""
	if side.Name != "" {
		lead = side.Name + ": "
	}
	if stack := words.Stack(m.Stack); stack != "" {
		c.say("%s%s with %s", lead, side.Benchmark.Name, stack)
	} else {
		c.say("%s%s with no known versions; state them with --stack NAME=VERSION", lead, side.Benchmark.Name)
	}
	if settings := model.DescribeSettings(m.Params, m.Labels); settings != "" {
		c.say("  settings: %s", settings)
	}
	if m.Branch != "" || m.Commit != "" {
		c.say("  %s", model.Selector{}.With("branch", m.Branch).With("commit", m.Commit))
	}
}

func (c Campaign) say(format string, args ...any) {
	fmt.Fprintln(c.Progress, words.Printable(fmt.Sprintf(format, args...)))
}
