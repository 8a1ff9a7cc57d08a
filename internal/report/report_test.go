package report

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/model"
)

// curve is a series over 8, 16 and 32 B whose last two sizes changed by a factor.
func curve(benchmark string, better model.Better, factor float64, labels map[string]string) model.SeriesComparison {
	s := model.SeriesComparison{
		Series:  model.Series{System: "vm", Benchmark: benchmark, Labels: labels, Metric: "latency", Unit: "us", Better: better, Headline: true},
		Stack:   map[string]string{"openmpi": "4.1.6"},
		Verdict: model.Pass, BaseLaunches: 10, HeadLaunches: 10, DetectablePct: new(12.0), Command: "mpirun -np 2 " + benchmark,
		Differences: []model.Difference{{Key: "stack.ucx", Base: []string{"1.15.0"}, Head: []string{"1.16.0"}}},
		Points: []model.ComparedPoint{
			{Size: 8, Base: new(1.0), Head: new(1.0)},
			{Size: 16, Base: new(2.0), Head: new(2 * factor), BaseSpread: &[2]float64{1.9, 2.1}},
			{Size: 32, Base: new(4.0), Head: new(4 * factor * factor)},
		},
	}
	if better == model.Higher {
		s.Metric, s.Unit = "bandwidth", "MB/s"
	}
	if change := (factor - 1) * 100; factor != 1 {
		band := model.Band{Kind: model.Improved, From: 16, To: 32, ChangePct: change, LowPct: new(change - 5), HighPct: new(change + 5), P: new(0.004)}
		if band.Slowdown(better) > 1 {
			band.Kind, s.Verdict = model.Worse, model.Regression
		}
		s.Bands = []model.Band{band}
	}
	return s
}

func example() *model.Comparison {
	llvm := func(version string) map[string]string { return map[string]string{"llvm": version, "os": "linux"} }
	return &model.Comparison{
		Verdict: model.Regression, ThresholdPct: 5, Alpha: 0.01, Base: "ucx=1.15.0", Head: "ucx=1.16.0",
		Series: []model.SeriesComparison{
			curve("osu_latency", model.Lower, 1.2, llvm("11")),
			curve("osu_latency", model.Lower, 0.8, llvm("12")),
			curve("osu_bw", model.Higher, 0.25, llvm("11")),
			curve("osu_bw", model.Higher, 1, llvm("12")),
		},
		Missing: []model.Cell{
			{System: "vm", Benchmark: "osu_bw", Labels: llvm("13"), Reason: "not in head"},
			{System: "vm", Benchmark: "osu_latency", Labels: llvm("13"), Reason: "not in head"},
		},
		Failed: []model.Cell{{System: "vm", Benchmark: "osu_bcast", Labels: llvm("11"), Reason: "exit status 139"}},
		Notes:  []string{"Each side is one job."},
	}
}

func render(t *testing.T, c *model.Comparison, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, c, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%.3000s", part, text)
		}
	}
}

func TestTextGivesTheVerdictThenTheWorstBandThenTheLink(t *testing.T) {
	const want = `Regression: 2 of 4 series got slower; 1 benchmark fails in head; head lacks 2 results.

Slower
  osu_bw (llvm=11)       4× slower   from 16 B to 32 B  4 → 0.25 MB/s at 32 B  (-80% to -70%, p = 0.004)
  osu_latency (llvm=11)  20% slower  from 16 B to 32 B  4 → 5.76 µs at 32 B    (+15% to +25%, p = 0.004)

Failing in head
  osu_bcast (llvm=11)  exit status 139

Missing from head
  osu_bw, osu_latency (llvm=13)  not in head

Faster
  osu_latency (llvm=12)  20% faster  from 16 B to 32 B  4 → 2.56 µs at 32 B  (-25% to -15%, p = 0.004)

Notes
  - Each side is one job.

Base     ucx=1.15.0 (10 launches a series)
Head     ucx=1.16.0 (10 launches a series)
Both     system=vm, os=linux, Open MPI 4.1.6
Differs  UCX 1.15.0 → 1.16.0
Test     threshold 5%, alpha 0.01; at a single size, these launches can detect a slowdown of 12%
Charts   http://bench.test/compare
`
	if diff := cmp.Diff(want, render(t, example(), Options{Link: "http://bench.test/compare"})); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnconfirmedBandIsNeverCalledSlower(t *testing.T) {
	s := curve("osu_latency", model.Lower, 3, nil)
	s.Verdict, s.LaunchesNeeded, s.Bands = model.Inconclusive, 5, []model.Band{{Kind: model.Worse, From: 16, To: 32, ChangePct: 200, Provisional: true}}
	text := render(t, &model.Comparison{Verdict: model.Inconclusive, Series: []model.SeriesComparison{s}}, Options{})
	wantAll(t, text, "Inconclusive: osu_latency may be slower; about 5 launches a side would settle it.\n\nLooks slower, not confirmed\n")
	if strings.Contains(text, "\nSlower") {
		t.Error(text)
	}
}

func TestALabelThatIsBeingComparedIsNotSaidOfBothSides(t *testing.T) {
	s := curve("osu_bw", model.Higher, 1, map[string]string{"UCX_TLS": "tcp"})
	s.Differences = []model.Difference{{Key: "label.UCX_TLS", Base: []string{""}, Head: []string{"tcp"}}}
	c := &model.Comparison{Verdict: model.Inconclusive, Series: []model.SeriesComparison{s}, Missing: []model.Cell{{Benchmark: "osu_bibw"}}}
	wantAll(t, render(t, c, Options{}), "head lacks 1 result; no slowdown found in the 1 series that it has.", "Both     system=vm, Open MPI 4.1.6\nDiffers  label.UCX_TLS none → tcp\n")
}

func TestTheSummaryLeavesOutWhatDiffersInEveryJob(t *testing.T) {
	c := example()
	c.Series[0].Differences = append(c.Series[0].Differences,
		model.Difference{Key: "info.link", Base: []string{"a"}, Head: []string{"b"}}, model.Difference{Key: "info.pull_request", Head: []string{"7"}})
	wantAll(t, render(t, c, Options{Format: "text"}), "Differs  UCX 1.15.0 → 1.16.0\n")
}

func huge(padding string) *model.Comparison {
	c := example()
	for i := range 2500 {
		labels := map[string]string{"cell": fmt.Sprint(i, padding)}
		s := curve("osu_allreduce", model.Lower, 1.1+float64(i)/100, labels)
		s.Notes, s.Command = []string{fmt.Sprint("note ", i, padding)}, padding
		c.Series = append(c.Series, s)
		for _, cells := range []*[]model.Cell{&c.Missing, &c.Failed, &c.New} {
			*cells = append(*cells, model.Cell{Benchmark: "osu_bcast", Labels: labels, Reason: padding})
		}
	}
	return c
}

func TestThousandsOfSeriesStayShortAndKeepTheWorst(t *testing.T) {
	c := huge("")
	text := render(t, c, Options{})
	if lines := strings.Count(text, "\n"); lines > 100 {
		t.Errorf("%d lines", lines)
	}
	wantAll(t, text, "Slower\n  osu_allreduce (cell=2499)  26× slower", "and 2,487 more; --all lists them")
	wantAll(t, render(t, c, Options{All: true}), "osu_allreduce (cell=0) ")
	if page := render(t, c, Options{Format: "html"}); len(page) > 1<<20 || !strings.Contains(page, "2,456 more series have no chart") {
		t.Errorf("the page has %d bytes, or hides what it leaves out", len(page))
	}
}

func TestMarkdownAlwaysFitsAComment(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat("@#", 200)} {
		text := render(t, huge(padding), Options{Format: "markdown", Link: "http://bench.test/compare"})
		if len(text) > 65536 || strings.Count(text, "<details>") != strings.Count(text, "</details>") {
			t.Errorf("%d bytes, or a cut-off section", len(text))
		}
		wantAll(t, text, "### Regression: ", "cell=2499", "[See the charts](http://bench.test/compare)", "left out, to fit a comment")
	}
}

func TestMarkdownHoldsWhatABugReportNeeds(t *testing.T) {
	wantAll(t, render(t, example(), Options{Format: "markdown"}),
		"| `osu_bw (llvm=11)` | 4× slower | from 16 B to 32 B |", "- **Command:** `mpirun -np 2 osu_bw`", "- **Launches:** 10 of base, 10 of head",
		"- **Differs:** `UCX: 1.15.0 → 1.16.0`", "| 8 B | 1 | 1 | 0% |", "| 16 B | 2 | 0.5 | **-75%** |")
}

// awkward puts the same text wherever users' text can reach a report.
func awkward(text string) *model.Comparison {
	entries := map[string]string{text: text}
	s := curve(text, model.Lower, 2, entries)
	s.System, s.Metric, s.Unit, s.Command, s.Params, s.Stack = text, text, text, text, entries, entries
	s.Axis, s.Notes = &model.Axis{Name: text, Unit: text}, []string{text + "!"}
	s.Differences = []model.Difference{{Key: text, Base: []string{text}, Head: []string{text}}}
	s.MissedFloors = []model.MissedFloor{{Size: 8, Limit: 0.5, Value: 1}}
	cells := []model.Cell{{System: text, Benchmark: text, Labels: entries, Reason: text}}
	return &model.Comparison{
		Verdict: model.Regression, Base: text, Head: text, Notes: []string{text},
		Series: []model.SeriesComparison{s}, Missing: cells, Failed: cells, New: cells,
	}
}

func TestUsersTextCannotDriveATerminalOrARunner(t *testing.T) {
	for _, format := range []string{"text", "markdown", "csv", "junit", "html"} {
		text := render(t, awkward("::error::x\x1b[2J\u009b1m\r\a\u202e\n::stop::##[group]\xff"), Options{Format: format})
		if i := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }); i >= 0 {
			t.Errorf("%s holds a control character: %q", format, text[i:i+8])
		}
		if command := regexp.MustCompile(`(?m)^\s*::|##\[`).FindString(text); command != "" {
			t.Errorf("%s holds the runner command %q", format, command)
		}
	}
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	text := render(t, awkward("a|b <img> @all #1 [x](y) *b*"), Options{Format: "markdown"})
	outside := regexp.MustCompile("`[^`\n]*`|<code>.*</code>").ReplaceAllString(text, "")
	if live := regexp.MustCompile(`<img|@all|#1|[^\\]\[x|[^\\]\*b`).FindString(outside); live != "" {
		t.Errorf("%q is live in:\n%s", live, text)
	}
	columns := 0
	for line := range strings.Lines(strings.ReplaceAll(text, `\|`, "")) {
		if !strings.HasPrefix(line, "|") {
			columns = 0
		} else if n := strings.Count(line, "|"); columns != 0 && n != columns {
			t.Errorf("a row has extra cells: %s", line)
		} else {
			columns = n
		}
	}
	if got := code("a``b`"); got != "``` a``b` ```" {
		t.Errorf("backticks escape their fence: %s", got)
	}
}

func TestThePageLoadsNothingAndRunsNothing(t *testing.T) {
	page := render(t, awkward(`"><script src=//x></script>`), Options{Format: "html", Link: "javascript:alert(1)"})
	if live := regexp.MustCompile(`<script|<link|<img|url\(|href="[^#]`).FindString(page); live != "" {
		t.Errorf("the page holds %q", live)
	}
	wantAll(t, page, "<svg", `class="shade bad"`, "&lt;script")
}

func TestChartsPlaceEveryKindOfCurveInsideThePlot(t *testing.T) {
	point := func(size model.Size, base, head float64) model.ComparedPoint {
		return model.ComparedPoint{Size: size, Base: &base, Head: &head}
	}
	for name, points := range map[string][]model.ComparedPoint{
		"no size":   {point(model.NoSize, 1, 2)},
		"zeros":     {point(0, 0, 0), point(1, 0, 0)},
		"negative":  {point(1, -3, 2), point(2, -1, -1)},
		"vast":      {point(0, 1e-300, 1e300), point(1<<40, 1, 1)},
		"head gaps": {point(1, 1, 1), {Size: 2, Base: new(5.0)}, point(4, 100, 200)},
	} {
		c := chartOf(&model.SeriesComparison{Points: points})
		if len(c.YTicks) < 2 {
			t.Errorf("%s: ticks %v", name, c.YTicks)
		}
		for _, line := range c.Lines {
			for _, dot := range line.Dots {
				if !(dot.X >= plotLeft && dot.X <= plotRight && dot.Y >= plotTop && dot.Y <= plotBottom) {
					t.Errorf("%s: %s is drawn at %v", name, line.Side, dot)
				}
			}
		}
		if head := c.Lines[1]; name == "head gaps" && (strings.Contains(head.Path, "L") || head.Dots[1].Y >= c.Lines[0].Dots[2].Y) {
			t.Errorf("head bridges a gap, or a larger value is not higher: %v", head)
		}
	}
}

func TestCSVHasNCCLsBusBandwidth(t *testing.T) {
	c := example()
	point := &c.Series[0].Points[0]
	point.BaseBusBandwidth, point.HeadBusBandwidth = new(28190.0), new(14000.5)
	wantAll(t, render(t, c, Options{Format: "csv"}), ",base_bus_bandwidth,head_bus_bandwidth\n", ",28190,14000.5\n")
}

func TestCSVHoldsNumbersAndNoFormula(t *testing.T) {
	wantAll(t, render(t, example(), Options{Format: "csv"}),
		"\nvm,osu_bw,,\"llvm=11, os=linux\",openmpi=4.1.6,bandwidth,MB/s,regression,regression,,16,2,0.5,-75,,,10,10,message size,",
		"\nvm,osu_bcast,,\"llvm=11, os=linux\",,,,failed,,exit status 139,")
	for _, formula := range []string{"=1+1", "+A1", "-A1", "@SUM(1)", "\t=1", " =1", "x;=1"} {
		rows, err := csv.NewReader(strings.NewReader(render(t, awkward(formula), Options{Format: "csv"}))).ReadAll()
		if err != nil || len(rows) != 7 {
			t.Fatalf("%d rows, %v", len(rows), err)
		}
		for _, row := range rows {
			if text := strings.Join(row[:10], ";"); regexp.MustCompile(`(^|;)\s*[=+@-]`).MatchString(text) {
				t.Errorf("a formula in %q", text)
			}
		}
	}
}

func TestJUnitNeverShowsDoubtAsAPass(t *testing.T) {
	for want, c := range map[junitCounts]*model.Comparison{
		{"benchline", 8, 4, 2}: example(),
		{"benchline", 1, 0, 1}: {Verdict: model.Inconclusive},
	} {
		var got struct {
			Suite junitSuite `xml:"testsuite"`
		}
		text := render(t, c, Options{Format: "junit"})
		if err := xml.Unmarshal([]byte(text), &got); err != nil {
			t.Fatal(err)
		}
		if got.Suite.junitCounts != want || strings.Count(text, "<failure") != want.Failures || strings.Count(text, "<error") != want.Errors {
			t.Errorf("want %v in:\n%s", want, text)
		}
	}
}

func TestJSONIsTheComparisonUnchanged(t *testing.T) {
	c := example()
	for _, format := range formats {
		render(t, c, Options{Format: format})
	}
	var got model.Comparison
	if err := json.Unmarshal([]byte(render(t, c, Options{Format: "json"})), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(example(), &got); diff != "" {
		t.Error(diff)
	}
	if err := (Options{Format: "xml"}).Validate(); !errors.Is(err, model.ErrInvalid) || !strings.Contains(err.Error(), "junit") {
		t.Errorf("an unknown format gives %v", err)
	}
}

func TestBlindLaunchesAreNotGivenAnAbsurdFigure(t *testing.T) {
	if got := sensitivity(23_325, 147_742); !strings.HasSuffix(got, "could miss even a tenfold slowdown") {
		t.Errorf("got %q", got)
	}
}
