package collector

import (
	"bytes"
	"cmp"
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
	// Unannounced leaves out the lines that say what is recorded.
	Unannounced bool
	// Keep takes each record, and ends the campaign if it fails.
	Keep func(label string, run *Run) error

	launched, failures, inARow int
	introduced                 bool
}

// GaveUp reports whether the side has failed too often in a row to be launched again.
func (s *Side) GaveUp() bool { return s.inARow == giveUpAfter }

// Count notes a launch of the side. A campaign does so for its own.
func (s *Side) Count(run *Run) {
	s.launched++
	if run.Failure == "" {
		s.inARow = 0
	} else {
		s.failures, s.inARow = s.failures+1, s.inARow+1
	}
}

// Campaign launches any number of benchmarks in shuffled turns.
type Campaign struct {
	// Launches is how many rounds are planned, or 0 if that is open.
	Launches int
	// Pause comes between launches.
	Pause time.Duration
	// Progress gets a line for each launch, and with Echo, its output.
	Progress io.Writer
	Echo     bool
	// Quiet leaves out the lines of launches that succeed.
	Quiet bool

	// orders are those of the coming rounds.
	orders [][]int
	begun  bool
}

// Run launches all the planned rounds, and returns how many launches failed.
func (c *Campaign) Run(ctx context.Context, sides ...*Side) (failures int, err error) {
	for round := 0; round < c.Launches && err == nil; round++ {
		err = c.Round(ctx, sides...)
	}
	for _, side := range sides {
		failures += side.failures
	}
	return failures, err
}

// Round launches each side once, unless it has given up.
func (c *Campaign) Round(ctx context.Context, sides ...*Side) error {
	for _, side := range sides {
		if !side.introduced && !side.Unannounced {
			c.introduce(side)
		}
	}
	for _, index := range c.nextOrder(len(sides)) {
		if sides[index].GaveUp() {
			continue
		}
		if c.begun {
			select {
			case <-time.After(c.Pause):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		c.begun = true
		if err := c.launch(ctx, sides[index]); err != nil {
			return err
		}
	}
	return nil
}

// nextOrder takes the rows of one random Latin square after another.
// Each side gets each place equally often, so that neither drift nor a warm cache favours one.
func (c *Campaign) nextOrder(sides int) []int {
	if sides == 0 {
		return nil
	}
	if len(c.orders) == 0 || len(c.orders[0]) != sides {
		c.orders = nil
		columns := rand.Perm(sides)
		for _, shift := range rand.Perm(sides) {
			order := make([]int, sides)
			for place, column := range columns {
				order[place] = (column + shift) % sides
			}
			c.orders = append(c.orders, order)
		}
	}
	order := c.orders[0]
	c.orders = c.orders[1:]
	return order
}

func (c *Campaign) launch(ctx context.Context, side *Side) error {
	run, err := side.Benchmark.Launch(ctx, side.launched+1)
	if err != nil {
		return err
	}
	side.Count(run)
	label := strings.TrimSpace(fmt.Sprintf("%s launch %d", side.Name, side.launched))
	if c.Launches > 0 {
		label += fmt.Sprint("/", c.Launches)
	}
	outcome := "done"
	if run.Failure != "" {
		outcome = "failed (" + run.Failure + ")"
	}
	if !c.Quiet || c.Echo || run.Failure != "" {
		c.say("%s %s in %s", label, outcome, run.Took.Round(10*time.Millisecond))
	}
	if c.Echo || side.inARow == 1 && side.failures == 1 {
		c.ShowOutput(run.Raw)
	}
	if side.GaveUp() && side.launched != c.Launches {
		c.say("giving up on %s after %d failures in a row", cmp.Or(side.Name, side.Benchmark.Name), giveUpAfter)
	}
	return side.Keep(label, run)
}

// CheckOutput refuses a launch that succeeded in silence.
func (r *Run) CheckOutput(label string) error {
	if r.Failure == "" && len(bytes.TrimSpace(r.Raw)) == 0 {
		return model.Errorf(model.ErrInvalid, "%s printed nothing; the benchmark must write its results to standard output, not to a file", label)
	}
	return nil
}

// ShowOutput prints the end of some output, or with Echo, all of it.
func (c *Campaign) ShowOutput(raw []byte) {
	lines := slices.DeleteFunc(bytes.Split(raw, []byte("\n")), func(line []byte) bool { return len(bytes.Trim(line, "- \r")) == 0 })
	if !c.Echo {
		lines = lines[max(0, len(lines)-tailLines):]
	}
	for _, line := range lines {
		c.say("  | %.300s", line)
	}
}

// introduce shows what will be recorded, while it can still be put right.
func (c *Campaign) introduce(side *Side) {
	side.introduced = true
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
	if side.Benchmark.silent {
		c.say("  no library printed its choices, so --protocols recorded nothing")
	}
	if m.Branch != "" {
		c.say("  %s", model.Selector{}.With("branch", m.Branch).With("commit", m.Commit))
	} else if m.Commit != "" {
		c.say("  commit=%s", m.Commit)
	}
}

func (c *Campaign) say(format string, args ...any) {
	fmt.Fprintln(c.Progress, words.Printable(fmt.Sprintf(format, args...)))
}
