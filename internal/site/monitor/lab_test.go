package monitor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/notify"
	"benchline/internal/site/query"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

// epoch is a Monday.
var epoch = time.Date(2026, 1, 5, 2, 0, 0, 0, time.UTC)

var testSizes = []model.Size{8, 16, 32, 64, 128, 256, 512, 1024}

// lab is a site whose clock stands at its latest run.
type lab struct {
	*Monitor
	t      testing.TB
	random *rand.Rand
	clock  time.Time
	// pace is the time from each launch to the next.
	pace  time.Duration
	count int
}

func newLab(t *testing.T) *lab { return labOn(t, storetest.Open(t)) }

func labOn(t testing.TB, store *storage.Store) *lab {
	l := &lab{t: t, random: rand.New(rand.NewPCG(1, 2)), clock: epoch, pace: time.Minute}
	l.Monitor = New(Options{Store: store, Query: query.New(query.Options{Store: store}), Notifier: notify.New(notify.Options{Store: store})})
	l.now = func() time.Time { return l.clock }
	return l
}

func (l *lab) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// newRun makes a run from metadata such as "ucx=1.15.0 benchmark=osu_bw label.runner=a".
func (l *lab) newRun(metadata string) *model.Run {
	l.t.Helper()
	values := url.Values{"system": {"lab"}, "benchmark": {"osu_latency"}}
	for entry := range strings.FieldsSeq(metadata) {
		key, value, _ := strings.Cut(entry, "=")
		if key == "ucx" || model.IsMPI(key) {
			key = "stack." + key
		}
		values.Set(key, value)
	}
	stated, err := model.ParseMetadata(values)
	l.check(err)
	if stated.Time.IsZero() {
		l.clock = l.clock.Add(l.pace)
		stated.Time = l.clock
	}
	return &model.Run{Metadata: stated, Stated: stated, Status: model.Complete, Received: l.clock}
}

func (l *lab) add(run *model.Run) *model.Run {
	l.t.Helper()
	l.count++
	raw := fmt.Append(nil, l.count)
	run.ID = model.RunID(raw, run.Stated)
	stored, _, err := l.store.AddRun(l.t.Context(), run, raw)
	l.check(err)
	return stored
}

// table is a launch with 2% of noise, which is factor times slower from 64 to 256 B.
func (l *lab) table(benchmark string, factor float64) model.Table {
	metric := model.Metric{Name: "latency", Unit: "us", Better: model.Lower, Headline: true}
	common := l.random.NormFloat64() * 0.015
	for _, size := range testSizes {
		value := (1 + float64(size)/1024) * math.Exp(common+l.random.NormFloat64()*0.012)
		if size >= 64 && size <= 256 {
			value *= factor
		}
		metric.Points = append(metric.Points, model.Point{Size: size, Value: value})
	}
	return model.Table{Parser: "test", Benchmark: benchmark, Params: map[string]string{}, Metrics: []model.Metric{metric}}
}

// launch stores n launches, a run each.
func (l *lab) launch(n int, factor float64, metadata string) (runs []*model.Run) {
	l.t.Helper()
	for range n {
		run := l.newRun(metadata)
		run.Tables = []model.Table{l.table(run.Benchmark, factor)}
		runs = append(runs, l.add(run))
	}
	return runs
}

// watchLaunch is launch with a look after each upload.
func (l *lab) watchLaunch(n int, factor float64, metadata string) {
	l.t.Helper()
	for range n {
		l.launch(1, factor, metadata)
		l.check(l.Drain(l.t.Context()))
	}
}

func (l *lab) fail(reason, metadata string) *model.Run {
	l.t.Helper()
	run := l.newRun(metadata)
	run.Status, run.Failures = model.Failed, []model.Failure{{Benchmark: run.Benchmark, Reason: reason}}
	return l.add(run)
}

func (l *lab) edit(runs []*model.Run, change func(*model.Run)) {
	l.t.Helper()
	for _, run := range runs {
		change(run)
		l.check(l.store.ReplaceRun(l.t.Context(), run))
	}
}

func (l *lab) exclude(runs ...*model.Run) {
	l.edit(runs, func(run *model.Run) { run.Excluded = &model.Exclusion{By: "test", Reason: "bad node"} })
}

// wait lets time pass, and rings the alarms that the store's own clock has not reached.
func (l *lab) wait(pause time.Duration) {
	l.t.Helper()
	l.clock = l.clock.Add(pause)
	l.check(l.queueEverything(l.t.Context()))
}

func (l *lab) findings() []*model.Finding {
	l.t.Helper()
	l.check(l.Drain(l.t.Context()))
	findings, _, err := l.store.Findings(l.t.Context(), storage.FindingFilter{}, storage.Page{})
	l.check(err)
	return findings
}

// expect checks all findings, worst first, against patterns such as "open regression: *since UCX 1.16.0".
func (l *lab) expect(patterns ...string) []*model.Finding {
	l.t.Helper()
	findings := l.findings()
	var lines []string
	ok := len(findings) == len(patterns)
	for i, finding := range findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", finding.State, finding.Kind, finding.Title))
		ok = ok && fits(patterns[i], lines[i])
	}
	if !ok {
		l.t.Fatalf("the findings are\n\t%s\nwant\n\t%s", strings.Join(lines, "\n\t"), strings.Join(patterns, "\n\t"))
	}
	return findings
}

func fits(pattern, text string) bool {
	start, rest, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, start)
	if !ok || !wild {
		return ok && text == ""
	}
	for i := range len(text) + 1 {
		if fits(rest, text[i:]) {
			return true
		}
	}
	return false
}

// hook adds a webhook, to which nothing is sent, so that messages can count those queued.
func (l *lab) hook() {
	l.t.Helper()
	_, err := l.notifier.Add(l.t.Context(), notify.Webhook{URL: "http://127.0.0.1/unused"})
	l.check(err)
}

func (l *lab) expectMessages(want int) {
	l.t.Helper()
	if got, err := l.store.Pending(l.t.Context(), "webhooks"); err != nil || got != want {
		l.t.Fatalf("%d messages are queued (%v), want %d", got, err, want)
	}
}

func (l *lab) open() []*model.Finding {
	l.t.Helper()
	return slices.DeleteFunc(l.findings(), func(f *model.Finding) bool { return f.State != model.Open })
}
