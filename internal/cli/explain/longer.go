package explain

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"benchline/internal/cli/collector"
	"benchline/internal/model"
)

// Longer says how to make a benchmark run longer, where that is not known.
type Longer struct {
	// Flag is the program's option for its iterations.
	Flag string
	// Args replace the program's arguments.
	Args []string
}

// iterationFlags gives, for the programs that match a pattern, the spellings of the option and its default, if one number is.
var iterationFlags = []struct {
	program string
	flags   []string
	usual   int
}{
	{"osu_*bw*", []string{"-i", "--iterations"}, 100},
	{"osu_*latency*", []string{"-i", "--iterations"}, 10_000},
	{"osu_multi_lat", []string{"-i", "--iterations"}, 10_000},
	{"osu_*", []string{"-i", "--iterations"}, 1000},
	{"IMB-*", []string{"-iter"}, 1000},
	{"*_perf", []string{"-n", "--iters"}, 20},
	{"*_perf_mpi", []string{"-n", "--iters"}, 20},
	{"ucc_perftest", []string{"-n"}, 1000},
	{"ucx_perftest", []string{"-n"}, 0},
}

func (l Longer) check(sides ...*collector.Benchmark) error {
	for _, b := range sides {
		if l.Flag != "" && multiplied(b.Args(), []string{l.Flag}, 2) == nil {
			return model.Errorf(model.ErrInvalid, "the arguments of %s have no %s with a count; add it to both commands, or give the longer run's arguments with --longer", b.Name, l.Flag)
		}
	}
	return nil
}

// plan returns each side's arguments for a longer run, or nil.
func (l Longer) plan(base, head *collector.Benchmark, launchTime time.Duration) [][]string {
	// Fifty times drowns a warm-up, but a launch should not take much over a minute.
	factor := int(min(max(time.Minute/max(launchTime, 1), 4), 50))
	if was, is := l.args(base.Program(), base.Args(), factor), l.args(head.Program(), head.Args(), factor); was != nil && is != nil {
		return [][]string{was, is}
	}
	return nil
}

func (l Longer) args(program string, args []string, factor int) []string {
	if l.Args != nil {
		return l.Args
	} else if l.Flag != "" {
		return multiplied(args, []string{l.Flag}, factor)
	}
	for _, known := range iterationFlags {
		if matches, _ := filepath.Match(known.program, filepath.Base(program)); !matches {
			continue
		}
		if longer := multiplied(args, known.flags, factor); longer != nil || known.usual == 0 {
			return longer
		}
		// OSU's devices, as in "D D", must come last.
		return slices.Concat([]string{known.flags[0], strconv.Itoa(known.usual * min(factor, 10))}, args)
	}
	return nil
}

// multiplied finds "-i 200", "-i200", "--iterations=200" or "-iter 200,40". It returns nil if there is none.
func multiplied(args, flags []string, factor int) []string {
	for i, arg := range slices.Backward(args) {
		for _, flag := range flags {
			rest, ok := strings.CutPrefix(arg, flag)
			at, lead := i, strings.TrimSuffix(arg, strings.TrimPrefix(rest, "="))
			if rest = strings.TrimPrefix(rest, "="); arg == flag && i+1 < len(args) {
				at, lead, rest = i+1, "", args[i+1]
			}
			digits, _, _ := strings.Cut(rest, ",")
			if count, err := strconv.ParseUint(digits, 10, 31); ok && err == nil {
				longer := slices.Clone(args)
				longer[at] = lead + strconv.FormatUint(min(count*uint64(factor), 1<<31-1), 10) + rest[len(digits):]
				return longer
			}
		}
	}
	return nil
}

// tryLonger tells a cost of warming up from one that lasts.
func (in *inquiry) tryLonger(ctx context.Context, args string) (err error) {
	in.say("Trying a longer run, with %s.", args)
	q := in.focused(in.lead, max(gapOf(in.lead, in.first), 0))
	q.MostRounds = min(q.MostRounds, 2*sideRounds)
	in.longer, err = in.ask(ctx, variant{isBase: true, longer: true}, variant{longer: true}, q)
	return err
}
