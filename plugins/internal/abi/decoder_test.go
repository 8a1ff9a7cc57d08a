package abi

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/model"
)

const opened = "table|b|3\nmetric|t|us|lower\n"

// decode reads records in which "|" stands for a tab, in writes of the given size.
func decode(records string, chunk int) (Result, error) {
	d := NewDecoder("p", 1000, 1000)
	for part := range slices.Chunk([]byte(strings.ReplaceAll(records, "|", "\t")), chunk) {
		if _, err := d.Write(part); err != nil {
			return Result{}, err
		}
	}
	return d.Result()
}

const everyRecord = `stack|OpenUCX|1.18.1
status|failed|no route
table|sweep|4|extra
param|ranks|2
param|empty|
info|note|a\tb\nc\\n\q
launch|k
axis|threads|-|linear
metric|unused|us|lower
metric|time|ms|lower
metric|bandwidth|Gb/s|higher|headline
point|time|2|0.00042
point|time|1|3
point|time|2|9
metric|time|ns|lower
point|time|-0|420
point|bandwidth|1|8
novelty|1

warning|7|row cut short
table|died|9
status|partial
param|ranks|4
table|barrier
metric|absent|us|lower|headline
metric|score|GFLOP/s|higher
point|score|-|-1.5e3`

func TestRecordsBecomeTablesHoweverTheyAreSplit(t *testing.T) {
	want := Result{
		Stack: map[string]string{"ucx": "1.18.1"},
		Tables: []model.Table{{
			Parser: "p", Benchmark: "sweep", Line: 4, Launch: "k", Axis: &model.Axis{Name: "threads", Scale: "linear"},
			Params: map[string]string{"ranks": "2"}, Info: map[string]string{"note": "a\tb\nc\\n\\q"},
			Metrics: []model.Metric{
				{Name: "time", Unit: "us", Better: model.Lower, Points: []model.Point{{Size: 0, Value: 0.42}, {Size: 1, Value: 3000}, {Size: 2, Value: 0.42}}},
				{Name: "bandwidth", Unit: "MB/s", Better: model.Higher, Headline: true, Points: []model.Point{{Size: 1, Value: 1000}}},
			},
		}, {
			Parser: "p", Benchmark: "barrier", Params: map[string]string{},
			Metrics: []model.Metric{{Name: "score", Unit: "GFLOP/s", Better: model.Higher, Headline: true, Points: []model.Point{{Size: model.NoSize, Value: -1500}}}},
		}},
		Warnings:     []model.Warning{{Line: 7, Text: "row cut short"}, {Line: 4, Text: "sweep repeats a size (2 threads); the first value counts"}},
		Failures:     []model.Failure{{Reason: "no route"}, {Benchmark: "died", Params: map[string]string{"ranks": "4"}, Reason: "the benchmark did not finish"}},
		FailureLines: []int{0, 9},
	}
	for _, chunk := range []int{1, 7, 1 << 20} {
		got, err := decode(everyRecord, chunk)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("in writes of %d bytes: %v\n%s", chunk, err, diff)
		}
	}
}

func TestABadRecordIsReportedWithItsLineAndTheCure(t *testing.T) {
	for records, cure := range map[string]string{
		"param|a|b":                     "print a table record first",
		"table|":                        "name is empty",
		"table|b|seven":                 "count the input's lines from 1",
		"status|fine":                   "for a complete run, print none",
		"warning|row cut short":         "write warning LINE TEXT",
		opened + "point|t|8":            "write point NAME SIZE|- VALUE",
		opened + "point|u|8|1":          "print its metric record before its points",
		opened + "point|t|-1|1":         "or - for a test that has no size",
		opened + "point|t|inf|1":        "from 0 up",
		opened + "point|t|8|1e999":      "leave the point out",
		opened + "point|t|8|1,5":        "not a finite number",
		opened + "metric|u|us|smaller":  "neither lower nor higher",
		opened + "metric|t|MB/s|higher": "give this one another name",
		opened + "axis|n|-|cubic":       "neither log nor linear",
		opened + "param|a=b|c":          "no selector could name it",

		opened + "param|a|" + strings.Repeat("x", 9000):                  "the limit is 8192",
		opened + "metric|t|us|lower|headline\nmetric|u|s|lower|headline": "mark only one",
	} {
		_, err := decode(records, 1<<20)
		line := fmt.Sprintf("as line %d of its output", 1+strings.Count(records, "\n"))
		if err == nil || !strings.Contains(err.Error(), cure) || !strings.Contains(err.Error(), line) {
			t.Errorf("%.60q gave %v, want %q and %q", records, err, line, cure)
		}
	}
}

func TestDoubtfulOutputEarnsAWarning(t *testing.T) {
	var flood strings.Builder
	for i := range 500 {
		fmt.Fprintf(&flood, "warning|%d|odd\n", i)
	}
	for records, want := range map[string]string{
		"table b 1\npoint t 1 1\n":                     "put a tab between the fields",
		"stack|ucx|1\nstack|UCX|2\n":                   "both ucx 1 and 2",
		"table|b\nmetric|t|s|lower\npoint|t|1|1e305\n": "too large to convert",
		flood.String():                                 "400 more warnings",
	} {
		got, err := decode(records, 1<<20)
		if err != nil || len(got.Tables) > 0 || len(got.Warnings) == 0 || !strings.Contains(got.Warnings[len(got.Warnings)-1].Text, want) {
			t.Errorf("%.60q gave %+v, %v; want a warning of %q", records, got, err, want)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(everyRecord)
	f.Add("parser|1|a|1\nmatch|x\ninput|raw\n")
	f.Add(opened + "param|\xff|\x00\npoint|t|1|1")
	f.Fuzz(func(t *testing.T, records string) {
		describer := NewDescriber()
		if _, err := describer.Write([]byte(strings.ReplaceAll(records, "|", "\t"))); err == nil {
			parsers, _ := describer.Parsers()
			if slices.ContainsFunc(parsers, func(p Parser) bool { return len(p.Match) == 0 || strings.ContainsAny(p.Name, "/ \x00") }) {
				t.Fatalf("described %+v", parsers)
			}
		}
		result, err := decode(records, 5)
		if err != nil {
			return
		}
		if _, err := json.Marshal(result); err != nil {
			t.Fatal(err)
		}
		if all := fmt.Sprint(result); !utf8.ValidString(all) || strings.ContainsAny(all, "\x00\x1b") {
			t.Fatalf("unsafe text in %q", all)
		}
		for _, table := range result.Tables {
			headlines := 0
			for _, metric := range table.Metrics {
				if metric.Headline {
					headlines++
				}
				for i := 1; i < len(metric.Points); i++ {
					if metric.Points[i-1].Size >= metric.Points[i].Size {
						t.Fatalf("sizes out of order: %v", metric.Points)
					}
				}
			}
			if headlines != 1 {
				t.Fatalf("%d headlines", headlines)
			}
		}
	})
}
