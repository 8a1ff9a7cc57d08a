package ingest_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"benchline/internal/model"
)

// A step is "COLLECTOR DAY [BRANCH]", where the collector is old, or today's with the value of MPICH_A, or with none.
func TestTheFirstCollectorsRunsJoinWhatTodaysRecords(t *testing.T) {
	for _, c := range []struct{ name, steps, want string }{
		{"the first upload moves them", "old 1, old 2, 1 3", "1 1 1"},
		{"a late spool follows", "1 3, old 1", "1 1"},
		{"a later change is a new series", "old 1, 1 3, 2 9, old 10", "1 1 2 1"},
		{"a later setting was not theirs", "old 1, none 3, 1 9", "- - 1"},
		{"two on the first day leave it open", "old 1, 1 3, 2 3", "- 1 2"},
		{"the earliest counts, in any order", "old 1, 2 9, 1 3", "1 2 1"},
		{"a branch moves only itself", "old 1, 1 3 fix", "- -"},
		{"branches that differ stay apart", "old 1, 1 3 fix, 2 9 other", "- 1 2"},
		{"the main line settles it", "old 1, 2 3 fix, 1 4, 3 4 fix", "1 2 1 3"},
		{"a branch alone keeps its label", "1 3 fix", "1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			var ids, got []string
			for i, step := range strings.Split(c.steps, ", ") {
				fields := append(strings.Fields(step), "")
				query := fmt.Sprintf("info.kernel=6&info.command=mpirun -np 2 osu_latency&param.ranks=2&time=2026-03-%02sT00:00:00Z&branch=%s", fields[1], fields[2])
				if fields[0] != "old" {
					query += "&info.program=osu_latency"
				}
				if fields[0] != "old" && fields[0] != "none" {
					query += "&info.formerly=label.MPICH_A%3D&label.MPICH_A=" + fields[0]
				}
				receipt := f.upload(osuUpTo(1, float64(i+1)), query)
				if stored := sure(f.store.Run(f.ctx, receipt.ID)); stored.Labels["MPICH_A"] != receipt.Labels["MPICH_A"] {
					t.Errorf("the reply to %s has %v, and the store %v", step, receipt.Labels, stored.Labels)
				}
				ids = append(ids, receipt.ID)
			}
			if err := f.Upgrade(f.ctx); err != nil {
				t.Fatal(err)
			}
			for _, id := range ids {
				got = append(got, sure(f.store.Run(f.ctx, id)).Curves()[0].Series.Labels["MPICH_A"])
				if got[len(got)-1] == "" {
					got[len(got)-1] = "-"
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestWhatIsAssumedIsSaidAndCanBeRefused(t *testing.T) {
	f := newFixture(t)
	const query = "info.kernel=6&info.command=mpirun -np 2 --hostfile h osu_latency&param.ranks=2"
	old := f.upload(osuUpTo(1, 1), query+"&label.nodes=2&info.hosts=a,b")
	today := f.upload(osuUpTo(1, 2), query+"&info.program=osu_latency&info.formerly=label.nodes%3D2")
	if notes := fmt.Sprint(today.Notes); !strings.Contains(notes, "as if they had no nodes") || len(today.Notes) != 1 {
		t.Errorf("the notes are %s", notes)
	}
	for _, c := range []struct{ key, want string }{{"info.link", ""}, {"info.assumed", "nodes=2"}} {
		if run := sure(f.Correct(f.ctx, old.ID, "me", url.Values{c.key: {"none"}})); model.DescribeSettings(run.Labels) != c.want {
			t.Errorf("with %s corrected, the labels are %v", c.key, run.Labels)
		}
	}
}
