package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"benchline/internal/cli/bisect"
	"benchline/internal/cli/experiment"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/words"
)

type bisectFlags struct {
	labFlags
	verdict                verdictFlags
	each                   []string
	good, bad, build, work string
	restart                bool
}

func bisectCommand() *cobra.Command {
	var f bisectFlags
	cmd := &cobra.Command{
		Use:   "bisect [flags] -- COMMAND...",
		Short: "Find the version or commit at which a benchmark got slower",
		Long: `Find the first slow value of a list, or the first slow commit of a git history,
and confirm it against its predecessor on fresh launches.

With --each, {KEY} in the command is replaced by each value that is tried.
With --good and --bad, each commit is built in a work tree of its own, where the
command then runs; {tree} is its path and {commit} its hash. Your checkout is
not touched. What does not build or start is skipped, and stays a suspect.

After an interruption, the same command goes on where it stopped.

The exit status is 1 if a slowdown is found, 0 if the ends do not differ, 2 for
an error and 3 if the result is inconclusive.`,
		Example: `  benchline bisect --each ucx=1.13.1,1.14.0,1.15.0,1.16.0 -- \
      'module load ucx/{ucx} && mpirun -np 2 ./osu_latency'
  benchline bisect --good v1.15.0 --bad v1.16.0 \
      --build './autogen.sh && ./configure --prefix={tree}/inst && make -j install' \
      -- mpirun -np 2 -x LD_LIBRARY_PATH={tree}/inst/lib "$PWD/osu_latency"`,
		RunE: f.run,
	}
	f.addFlags(cmd)
	f.verdict.addFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("spool").Usage = "keep the runs in this `folder`, each candidate's in a folder of its name"
	flags.StringArrayVar(&f.each, "each", nil, "the values to search, as `KEY=A,…,Z`, the fast one first")
	flags.StringVar(&f.good, "good", "", "a `commit` that is fast")
	flags.StringVar(&f.bad, "bad", "HEAD", "a later `commit` that is slow")
	flags.StringVar(&f.build, "build", "", "the shell `command` that builds a commit, at the top of its work tree")
	flags.StringVar(&f.work, "work", "", "the `folder` for builds, and for launches to resume from (default: in your cache folder)")
	flags.BoolVar(&f.restart, "restart", false, "forget the launches of an interrupted search")
	return cmd
}

func (f *bisectFlags) validate(cmd *cobra.Command, argv []string) (err error) {
	switch {
	case len(f.each) > 0 && slices.ContainsFunc([]string{"good", "bad", "build"}, cmd.Flags().Changed):
		return errors.New("--each searches a list, and --good, --bad and --build a git history; give one or the other")
	case len(f.each) > 1:
		return errors.New("bisect searches one list; give one --each, and put the other values in the command")
	case len(f.each) == 0 && f.good == "":
		return errors.New("there is no range to search; give --each KEY=A,…,Z, or --good and --bad")
	case len(argv) == 0:
		return errors.New("there is nothing to launch; put the benchmark's command after --")
	case f.work == "":
		if f.work, err = os.UserCacheDir(); err != nil {
			return fmt.Errorf("%w; name a folder with --work", err)
		}
		f.work = filepath.Join(f.work, "benchline", "bisect")
	}
	f.work, err = filepath.Abs(f.work)
	return err
}

func (f *bisectFlags) run(cmd *cobra.Command, argv []string) error {
	request, rules, err := f.verdict.prepare()
	if err = cmp.Or(err, f.validate(cmd, argv)); err != nil {
		return err
	}
	return f.experiment(cmd, func(ctx context.Context, lab *experiment.Lab) error {
		search := bisect.Search{Lab: lab, Question: f.question(request)}
		var line []string
		if search.History, line, err = f.history(ctx, argv); err != nil {
			return err
		}
		folder, _ := os.Getwd()
		if err := f.resume(slices.Concat(line, argv, f.each, []string{folder, f.build, f.verdict.query.Encode(), string(rules), fmt.Sprint(f.metadata.entries)})); err != nil {
			return err
		}
		result, err := search.Run(ctx, line)
		// A mistake in the command spoils the launches, but a full disk does not.
		finished := !search.CutShort && (err == nil || errors.Is(err, model.ErrInvalid))
		if err := lab.Journal.Close(finished); err != nil {
			lab.Say("cannot tidy up: %v", err)
		}
		if errors.Is(err, model.ErrInvalid) && f.good != "" {
			return fmt.Errorf("%w\nThe build and the command run at the top of a work tree, which holds only what is committed", err)
		} else if err != nil {
			return err
		}
		if search.CutShort {
			result.Notes = slices.Insert(result.Notes, 0, "The search was cut short. Run the same command again to go on.")
		}
		if trees, ofGit := search.History.(*bisect.Trees); ofGit {
			lab.Say("the builds stay in %s, for the next search", trees.Folder())
			if err := trees.AddSubjects(context.WithoutCancel(ctx), result); err != nil {
				lab.Say("cannot read the commits' subjects: %v", err)
			}
		}
		lab.ClearStatus()
		err = f.verdict.publish(cmd, func(w io.Writer, options report.Options) error { return report.WriteBisection(w, result, options) })
		return cmp.Or(err, statusOf(result.Verdict))
	})
}

func (f *bisectFlags) history(ctx context.Context, argv []string) (bisect.History, []string, error) {
	if len(f.each) > 0 {
		design, err := f.parseDesign(f.each, argv)
		if err != nil {
			return nil, nil, err
		}
		values := bisect.Values{Design: design}
		if len(values.Line()) < 2 {
			err = errors.New("--each lists one value; give at least a fast one and a slow one")
		}
		return values, values.Line(), err
	}
	repository, err := bisect.OpenRepository(ctx, os.Environ())
	if err != nil {
		return nil, nil, err
	}
	good, notGood := bisect.Resolve(ctx, os.Environ(), f.good)
	bad, notBad := bisect.Resolve(ctx, os.Environ(), f.bad)
	if err := cmp.Or(notGood, notBad); err != nil {
		return nil, nil, err
	}
	line, err := repository.Line(ctx, good, bad)
	f.lab.Options.Environ = repository.Environ
	return &bisect.Trees{Repository: repository, Work: f.work, Build: f.build, Command: argv, Say: f.lab.Say}, line, err
}

// resume opens the journal of the search that the given texts define.
func (f *bisectFlags) resume(definition []string) (err error) {
	if err = os.MkdirAll(f.work, 0o777); err == nil {
		f.lab.Journal, err = experiment.OpenJournal(filepath.Join(f.work, "search-"+bisect.Digest(definition...)+".jsonl"))
	}
	if err != nil {
		return fmt.Errorf("%w; --work names another folder", err)
	}
	if f.restart {
		f.lab.Journal.Forget()
	} else if rounds := f.lab.Journal.Rounds(); rounds > 0 {
		f.lab.Say("resuming after %s; --restart would start again", words.Count(rounds, "round", "rounds"))
	}
	return nil
}
