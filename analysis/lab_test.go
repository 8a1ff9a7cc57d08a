package analysis_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// lab makes runs with seeded noise, an hour apart.
type lab struct {
	testing.TB
	random *rand.Rand
	runs   []*model.Run
	now    time.Time
	// sizes are 1 B, 2 B, 4 B and so on. noise is the deviation of each value, and of each launch as a whole.
	sizes int
	noise float64
}

func newLab(t testing.TB) *lab {
	return &lab{TB: t, random: rand.New(rand.NewPCG(1, 2)), now: epoch, sizes: 16, noise: 0.005}
}

// effect is the factor on the cost at a size.
type effect func(model.Size) float64

func slower(factor float64, from, to model.Size) effect {
	return func(size model.Size) float64 {
		if from <= size && size <= to {
			return factor
		}
		return 1
	}
}

func everywhere(factor float64) effect { return func(model.Size) float64 { return factor } }

// add stores a run whose metadata is given as in "ucx=1.8 label.os=el9 benchmark=osu_bw".
func (l *lab) add(metadata string) *model.Run {
	values := url.Values{}
	for _, field := range strings.Fields(metadata) {
		key, value, _ := strings.Cut(field, "=")
		if slices.Contains([]string{"ucx", "openmpi", "mpich", "libfabric"}, key) {
			key = "stack." + key
		}
		values.Set(key, value)
	}
	stated, err := model.ParseMetadata(values)
	if err != nil {
		l.Fatal(err)
	}
	l.now = l.now.Add(time.Hour)
	run := &model.Run{ID: fmt.Sprintf("%024x", l.random.Uint64()), Metadata: stated, Status: model.Complete}
	if run.Time = l.now; run.System == "" {
		run.System = "lab"
	}
	if run.Benchmark == "" {
		run.Benchmark = "osu_latency"
	}
	l.runs = append(l.runs, run)
	return run
}

func (l *lab) launch(count int, metadata string, effects ...effect) (runs []*model.Run) {
	for range count {
		run := l.add(metadata)
		metric := model.Metric{Name: "latency", Unit: "us", Better: model.Lower, Headline: true}
		if run.Benchmark == "osu_bw" {
			metric = model.Metric{Name: "bandwidth", Unit: "MB/s", Better: model.Higher, Headline: true}
		}
		common := l.random.NormFloat64()
		for i := range l.sizes {
			size := model.Size(int(1) << i)
			value := (10 + float64(size)/1000) * math.Exp(l.noise*(common+l.random.NormFloat64()))
			for _, e := range effects {
				value *= e(size)
			}
			if metric.Better == model.Higher {
				value = 1000 * float64(size) / value
			}
			metric.Points = append(metric.Points, model.Point{Size: size, Value: math.Round(100*value) / 100})
		}
		run.Tables = []model.Table{{Benchmark: run.Benchmark, Params: run.Params, Metrics: []model.Metric{metric}}}
		runs = append(runs, run)
	}
	return runs
}

func (l *lab) crash(metadata string) *model.Run {
	run := l.add(metadata)
	run.Status, run.Failures = model.Failed, []model.Failure{{Benchmark: run.Benchmark, Reason: "segmentation fault"}}
	return run
}

func points(run *model.Run) []model.Point { return run.Tables[0].Metrics[0].Points }

func (l *lab) request(base, head string, changes ...func(*analysis.Request)) analysis.Request {
	var request analysis.Request
	var err error
	if request.Base, err = model.ParseSelector(base); err != nil {
		l.Fatal(err)
	}
	if request.Head, err = model.ParseSelector(head); err != nil {
		l.Fatal(err)
	}
	for _, change := range changes {
		change(&request)
	}
	return request
}

func (l *lab) compare(base, head string, changes ...func(*analysis.Request)) *model.Comparison {
	l.Helper()
	result, err := analysis.Compare(l.Context(), analysis.SourceOf(l.runs), l.request(base, head, changes...))
	l.encodes(result, err)
	return result
}

func (l *lab) files(base, head []*model.Run, changes ...func(*analysis.Request)) *model.Comparison {
	l.Helper()
	result, err := analysis.CompareRuns(l.Context(), base, head, l.request("", "", changes...))
	l.encodes(result, err)
	return result
}

func (l *lab) matrix(base string) *model.Matrix {
	l.Helper()
	request := analysis.MatrixRequest{Request: l.request(base, ""), Rows: "stack.ucx", Columns: "stack.openmpi"}
	result, err := analysis.Matrix(l.Context(), analysis.SourceOf(l.runs), request)
	l.encodes(result, err)
	return result
}

func (l *lab) changes() []model.ChangePoint {
	l.Helper()
	source := analysis.SourceOf(l.runs)
	curves, _ := source.Curves(source.Series[0])
	found, err := analysis.Changes(l.Context(), source.Series[0], curves, analysis.Options{})
	l.encodes(found, err)
	return found
}

// encodes holds every result to two promises: it has no NaN, and only numbers are ever null.
func (l *lab) encodes(result any, err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
	text, err := json.Marshal(result)
	if err != nil {
		l.Fatal(err)
	}
	before := strings.Split(string(text), `":null`)
	for _, part := range before[:len(before)-1] {
		key := part[strings.LastIndex(part, `"`)+1:]
		if !slices.Contains([]string{"size", "from", "to", "base", "head", "p", "low_pct", "high_pct", "detectable_pct"}, key) {
			l.Fatalf("%s is null in %s", key, text)
		}
	}
}

func (l *lab) wantVerdict(result *model.Comparison, verdict model.Verdict, reasons ...string) {
	l.Helper()
	if result.Verdict != verdict || !slices.Equal(result.Reasons, reasons) {
		l.Fatalf("got %s %v, want %s %v\n%s", result.Verdict, result.Reasons, verdict, reasons, sketch(result))
	}
}

func (l *lab) wantNote(notes []string, part string) {
	l.Helper()
	if !strings.Contains(strings.Join(notes, "\n"), part) {
		l.Errorf("no note holds %q: %q", part, notes)
	}
}

// wantBands takes bands as in "regression 128-4096", with a ? after a provisional one.
func (l *lab) wantBands(bands []model.Band, want ...string) {
	l.Helper()
	if got := spans(bands); !slices.Equal(got, want) {
		l.Errorf("got the bands %q, want %q", got, want)
	}
}

func spans(bands []model.Band) (texts []string) {
	for _, band := range bands {
		text := fmt.Sprintf("%s %s-%s", band.Kind, band.From.Number(), band.To.Number())
		if band.Provisional {
			text += "?"
		}
		texts = append(texts, text)
	}
	return texts
}

func sketch(result *model.Comparison) string {
	text := fmt.Sprintf("base %s, missing %v, failed %v, new %v, notes %q", result.Base, result.Missing, result.Failed, result.New, result.Notes)
	for _, s := range result.Series {
		text += fmt.Sprintf("\n%s %v: %s, %d against %d, %q %q", s.Title(), s.Stack, s.Verdict, s.BaseLaunches, s.HeadLaunches, spans(s.Bands), s.Notes)
	}
	return text
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}
