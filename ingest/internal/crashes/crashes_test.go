package crashes

import (
	"testing"

	"benchline/ingest/internal/sieve"
)

func TestDeathsAreToldFromTalkOfThem(t *testing.T) {
	for line, died := range map[string]bool{
		"osu_bw: queue.c:12: pop: Assertion `length > 0' failed.":                               true,
		"job.sh: line 7: 4711 Killed                  mpirun -np 2 osu_bw":                      true,
		"job.sh: line 7: 4711 Segmentation fault      srun osu_bw":                              true,
		"[n1:mpispawn_0][child_handler] MPI process (rank: 1, pid: 7) terminated with signal 9": true,
		"rank 1 in job 3  n1_4000   caused collective abort of all ranks":                       true,
		"Bus error": true,
		"job.sh: line 9: 4712 Killed                  ib_write_bw -a": false,
		"Killed the old mpirun first":                                 false,
		"Aborted transfers: 0":                                        false,
	} {
		found := Find(sieve.New([]byte("a table\n"+line+"\n")), []int{1}, nil)
		if got := len(found) == 1 && found[0].Kind == Died && found[0].Line == 2; got != died {
			t.Errorf("%q: got %v, want a death: %v", line, found, died)
		}
	}
}
