package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"benchline/analysis"
	"benchline/internal/cli/gate"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
)

// verdictFlags are those of every command that ends in a verdict.
type verdictFlags struct {
	publication gate.Publication
	// query holds what was given, as the parameters of GET /compare.
	query     url.Values
	rulesFile string
	partial   bool
}

const verdictStatuses = "The exit status is 0 for a pass, 1 for a regression, 2 for an error and 3 if\nthe result is inconclusive."

func (v *verdictFlags) addFlags(cmd *cobra.Command) {
	v.query = url.Values{}
	flags := cmd.Flags()
	flags.Func("threshold", "the least slowdown that matters, in `percent` (default 5, or the rules')", v.number("threshold", "give a percentage from 0 up, such as 5",
		func(n float64) bool { return n >= 0 }))
	flags.Func("alpha", "the accepted `chance` of a false alarm in the whole comparison (default 0.01)", v.number("alpha", "give a chance above 0 and up to 0.5, such as 0.01",
		func(n float64) bool { return n >= 1e-12 && n <= 0.5 }))
	flags.Func("require-sensitivity", "do not pass unless a slowdown of this `percent` would probably have shown", v.number("require_sensitivity", "give a percentage above 0, such as 10",
		func(n float64) bool { return n > 0 }))
	flags.Func("metric", "judge the metric with this `name`, in place of each benchmark's headline", v.text("metric"))
	flags.Func("ignore", "pair series that differ in this `key`: label.KEY, param.KEY or system; repeatable", v.list("ignore"))
	flags.StringVar(&v.rulesFile, "rules", "", "a `file` of thresholds and floors")
	flags.StringVar(&v.publication.Format, "format", "text", "text, json, markdown, junit, csv or html")
	flags.StringArrayVar(&v.publication.Files, "report", nil, "also write this `file`: .txt, .json, .md, .xml (JUnit), .csv or .html; repeatable")
	flags.BoolVar(&v.publication.All, "all", false, "list every result, however many there are")
}

// addCoverageFlags adds the flags that say what head must hold.
func (v *verdictFlags) addCoverageFlags(cmd *cobra.Command) {
	cmd.Flags().Func("expect", "head must hold each of `KEY=A,B,C`; repeat it to expect every combination", v.list("expect"))
	cmd.Flags().BoolVar(&v.partial, "partial", false, "head means to run only a part of what base has")
}

func (v *verdictFlags) list(key string) func(string) error {
	return func(value string) error {
		v.query.Add(key, value)
		return nil
	}
}

func (v *verdictFlags) text(key string) func(string) error {
	return func(value string) error {
		v.query.Set(key, value)
		return nil
	}
}

func (v *verdictFlags) number(key, cure string, valid func(float64) bool) func(string) error {
	return func(text string) error {
		digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
		value, err := strconv.ParseFloat(digits, 64)
		if percent && key == "alpha" {
			value /= 100
		}
		if err != nil || math.IsInf(value, 0) || !valid(value) {
			return errors.New(cure)
		}
		v.query.Set(key, strconv.FormatFloat(value, 'g', -1, 64))
		return nil
	}
}

// prepare checks what it can before the work starts, and returns the request and the rules' text.
func (v *verdictFlags) prepare() (request analysis.Request, rules []byte, err error) {
	if err := v.publication.Validate(); err != nil {
		return request, nil, err
	}
	if v.partial {
		v.query.Set("partial", "true")
	}
	if request, err = query.ParseWithoutSides(v.query); err != nil || v.rulesFile == "" {
		return request, nil, err
	}
	if rules, err = os.ReadFile(v.rulesFile); err != nil {
		return request, nil, fmt.Errorf("--rules: %w; check the path", err)
	}
	if request.Rules, err = analysis.ParseRules(rules); err != nil {
		return request, nil, fmt.Errorf("%s: %w", v.rulesFile, err)
	}
	return request, rules, nil
}

// conclude publishes the result, and returns its exit status.
func (v *verdictFlags) conclude(cmd *cobra.Command, result *model.Comparison) error {
	result.Notes = append(result.Notes, gate.ExpectNotes(result, v.query["expect"])...)
	if err := v.publish(cmd, func(w io.Writer, options report.Options) error { return report.Write(w, result, options) }); err != nil {
		return err
	}
	if cmd.Flags().Lookup("partial") != nil && !v.partial && !v.query.Has("expect") && len(result.Series) > 0 && slices.Equal(result.Reasons, []string{model.ReasonMissing}) {
		fmt.Fprintln(cmd.ErrOrStderr(), "If head is meant to run only a part of base, say so with --partial.")
	}
	return statusOf(result.Verdict)
}

// publish writes any result in the formats asked for.
func (v *verdictFlags) publish(cmd *cobra.Command, write func(io.Writer, report.Options) error) error {
	v.publication.StepSummary = os.Getenv("GITHUB_STEP_SUMMARY")
	return v.publication.PublishWith(cmd.OutOrStdout(), cmd.ErrOrStderr(), write)
}

func statusOf(verdict model.Verdict) error {
	switch verdict {
	case model.Pass:
		return nil
	case model.Regression:
		return exitRegression
	}
	return exitInconclusive
}
