package monitor

import (
	"fmt"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

// BenchmarkExamine times the look at one series after an upload to it, by the
// length of its history and the number of other series on the site.
func BenchmarkExamine(b *testing.B) {
	for _, size := range []struct{ launches, others int }{{100, 0}, {100, 10_000}, {10_000, 0}} {
		b.Run(fmt.Sprintf("launches=%d/others=%d", size.launches, size.others), func(b *testing.B) {
			l := labOn(b, storetest.Open(b))
			crowd := l.newRun("")
			for i := range size.others {
				crowd.Tables = append(crowd.Tables, l.table(fmt.Sprint("other", i), 1))
			}
			l.add(crowd)
			var task, latest string
			for version := range size.launches / 50 {
				latest = fmt.Sprintf("ucx=1.%d.0", version)
				run := l.newRun(latest)
				for range 50 {
					run.Tables = append(run.Tables, l.table("osu_latency", 1))
				}
				task = seriesTask + l.add(run).Curves()[0].Series.ID
			}
			l.expect()
			for b.Loop() {
				b.StopTimer()
				run := l.launch(1, 1, latest)[0]
				r := &round{Monitor: l.Monitor, now: l.clock, failing: map[string][]*model.Evidence{}}
				b.StartTimer()
				l.check(r.do(b.Context(), storage.Task{Key: task}))
				b.StopTimer()
				l.check(l.store.DeleteRun(b.Context(), run.ID))
				b.StartTimer()
			}
		})
	}
}
