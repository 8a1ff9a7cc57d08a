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
		"[n1:77:0:77] ib_mlx5_log.c:177  Transport retry count exceeded on mlx5_0:1/IB":         true,
		"[n1:77:0:77]  rc_verbs_iface.c:63   Fatal: Send completion with error":                 true,
		"terminate called after throwing an instance of 'std::bad_alloc'":                       true,
		"timeout: sending signal TERM to command 'mpirun'":                                      true,
		"timeout: sending signal TERM to command 'ib_write_bw'":                                 false,
		"job.sh: line 4: 12 Segmentation fault      ./osu_latency":                              true,
		"[n1:77:0:77] ib_mlx5_log.c:177  Remote access on mlx5_0:1/IB (synd 0x13 vend 0x88)":    true,
		"[n1:77:0] ib_mlx5_log.c:177 UCX DIAG Remote access (synd 0x13 vend 0x88)":              false,
		"Memory access fault by GPU node-2 (Agent handle: 0x1) on address 0x7f.":                true,
		"fatal: LE resources not recovered during flow control.":                                true,
		"[osu_bw.c:120] MPI call 'MPI_Send(buf)' failed.":                                       true,
		"DATA VALIDATION ERROR: osu_bw exited with status 1 on message size 8.":                 true,
		"An MPI communication peer process has unexpectedly disconnected.  This":                true,
		"[cli_0]: aborting job:": true,
		"_pmiu_daemon(SIGCHLD): [NID 00012] PE RANK 1 exit signal Bus error":   true,
		`+ grep -q "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES" log`: false,
		"./configure: line 9: 12 Illegal instruction (core dumped) ./conftest": false,
		"zsh: segmentation fault  ./osu_bw":                                    true,
		"[1]    1234 killed     mpirun -np 2 ./osu_bw":                         true,
		"[1]  + 1234 killed     ib_write_bw -a":                                false,
		"then I killed mpirun":                                                 false,
		"double free or corruption (out)":                                      true,
		"free(): double free detected in tcache 2":                             true,
		"munmap_chunk(): invalid pointer":                                      true,
		"malloc(): corrupted top size":                                         true,
		"*** stack smashing detected ***: terminated":                          true,
		"Fix a double free in the pool":                                        false,
		"setsockopt(): invalid argument":                                       false,
		"Errors: 0 Fatal: 0":                                                   false,
		"Bus error":                                                            true,
		"job.sh: line 9: 4712 Killed                  ib_write_bw -a":          false,
		"Killed the old mpirun first":                                          false,
		"Aborted transfers: 0":                                                 false,
	} {
		found := Find(sieve.New([]byte("a table\n"+line+"\n")), []int{1}, nil)
		if got := len(found) == 1 && found[0].Kind == Died && found[0].Line == 2; got != died {
			t.Errorf("%q: got %v, want a death: %v", line, found, died)
		}
	}
}
