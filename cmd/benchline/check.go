package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"benchline/internal/cli/cienv"
	"benchline/internal/cli/gate"
	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/internal/words"
)

type checkFlags struct {
	remote
	verdict    verdictFlags
	filters    metadataFlags
	base, head string
	wait       time.Duration
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [--base SELECTOR] [--head SELECTOR]",
		Short: "Ask a server whether head is slower than base: the CI gate",
		Long: `Compare the runs that a server holds. A selector is a list of key=value, such as
ucx=1.16.0 or branch=my-fix,system=hb120.

In a CI job, head is that job's branch and commit by default. In a pull request's,
they are also added to a head that names no branch, commit, job or run. With
no base, a version is compared with the one before, and a branch with the main
line. Head cannot pass while it lacks something that base has or --expect lists.

` + verdictStatuses,
		Example: `  benchline check --base ucx=1.8.0 --head ucx=1.8.1
  benchline check --expect label.llvm=11,12,13 --wait 20m --report junit.xml
  benchline check --head branch=my-fix --benchmark osu_allreduce --format markdown`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("check takes no arguments; name the sides with --base and --head, or use `benchline compare` for files")
			}
			return nil
		},
		RunE: f.run,
	}
	f.addFlags(cmd)
	f.addRetryFlag(cmd)
	f.verdict.addFlags(cmd)
	f.verdict.addCoverageFlags(cmd)
	f.filters.addFlags(cmd, "system", "benchmark", "label")
	flags := cmd.Flags()
	flags.Lookup("system").Usage = "compare only on the system with this `name`"
	flags.Lookup("benchmark").Usage = "compare only the benchmark with this `name`"
	flags.Lookup("label").Usage = "compare only series with the label `KEY=VALUE`; repeatable"
	flags.Func("base", "the `selector` of the reference (default: what came before head)", oneSelector(&f.base))
	flags.Func("head", "the `selector` of what is judged (default: this CI job's branch and commit)", oneSelector(&f.head))
	flags.DurationVar(&f.wait, "wait", 0, "wait this long for missing results to arrive")
	return cmd
}

// oneSelector refuses a repeat, which would otherwise drop the first one's terms unseen.
func oneSelector(selector *string) func(string) error {
	return func(text string) error {
		if *selector != "" && *selector != text {
			return fmt.Errorf("it is given twice; %s", joinAdvice(*selector, text))
		}
		*selector = text
		return nil
	}
}

// joinAdvice says how to ask for two selectors at once. Two values of one key cannot share a selector, but can be ranked.
func joinAdvice(first, second string) string {
	joined, errFirst := model.ParseSelector(first)
	other, errSecond := model.ParseSelector(second)
	if err := cmp.Or(errFirst, errSecond); err != nil {
		return err.Error()
	}
	var keys, lists []string
	for _, term := range other.Terms {
		if value, named := joined.Value(term.Key); named && value != term.Value {
			key := strings.TrimSuffix(model.Selector{}.With(term.Key, "").String(), "=")
			keys, joined = append(keys, key), joined.Without(term.Key)
			if value != "" && term.Value != "" {
				_, last, _ := strings.Cut(model.Selector{}.With(term.Key, term.Value).String(), "=")
				lists = append(lists, "--only "+launch.Quote([]string{model.Selector{}.With(term.Key, value).String() + "," + last}))
			}
		} else {
			joined = joined.With(term.Key, term.Value)
		}
	}
	joined.Since, joined.Until = model.Later(joined.Since, other.Since), cmp.Or(other.Until, joined.Until)
	if len(keys) == 0 {
		return "put all its terms in one, as in " + launch.Quote([]string{joined.String()})
	}
	if !joined.IsZero() {
		lists = append(lists, "--where "+launch.Quote([]string{joined.String()}))
	}
	return fmt.Sprintf("a selector takes one value of %s, so ask for one at a time, or see them together with `benchline rank --by %s`",
		strings.Join(keys, " and "), words.Join(" ", append([]string{strings.Join(keys, ",")}, lists...)...))
}

func (f *checkFlags) run(cmd *cobra.Command, _ []string) error {
	_, rules, err := f.verdict.prepare()
	if err != nil {
		return err
	}
	query := f.verdict.query
	if _, err := model.ParseSelector(f.base); err != nil {
		return fmt.Errorf("--base: %w", err)
	} else if f.base != "" {
		query.Set("base", f.base)
	}
	head, notes, err := gate.HeadIn(cienv.Detect(os.Getenv), f.head)
	if err != nil {
		return err
	}
	query.Set("head", head)
	for key, value := range f.filters.entries {
		query.Set(key, value)
	}
	server, err := f.client()
	if err != nil {
		return err
	}
	check := gate.Check{Server: server, Query: query, Rules: rules, Wait: f.wait, Messages: cmd.ErrOrStderr(), Reply: &f.verdict.publication.Reply}
	result, err := check.Verdict(cmd.Context())
	if err != nil {
		return err
	}
	result.Notes = append(result.Notes, notes...)
	f.verdict.publication.Link = check.Link(result)
	return f.verdict.conclude(cmd, result)
}
