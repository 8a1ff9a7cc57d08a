package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"benchline/plugins/parsers/fabric"
	"benchline/plugins/parsers/general"
	"benchline/plugins/parsers/ibv"
	"benchline/plugins/parsers/imb"
	"benchline/plugins/parsers/mpi4py"
	"benchline/plugins/parsers/nccl"
	"benchline/plugins/parsers/osu"
	"benchline/plugins/parsers/perftest"
	"benchline/plugins/parsers/ucc"
	"benchline/plugins/parsers/ucx"
	"benchline/plugins/sdk"
)

// The values are read off the samples, and converted by the factors in docs/formats.md.
func TestSamplesGiveTheirValues(t *testing.T) {
	texts := samples(t)
	for _, c := range []struct {
		file           string
		tables, points int
		want           []string
	}{
		{"osu_allreduce-tail.txt", 1, 15 * 6, []string{"osu_allreduce datatype=MPI_CHAR: latency@8=0.55 us", "latency_min@8=0.47 us", "latency_p99@8=0.58 us"}},
		{"osu_barrier.txt", 1, 1, []string{"osu_barrier: latency@=0.55 us"}},
		{"osu_fop_latency.txt", 1, 1, []string{"osu_fop_latency datatype=MPI_CHAR synchronization=MPI_Win_flush window=MPI_Win_allocate: latency@1=6.47 us"}},
		{"osu_iallreduce-f.txt", 1, 17 * 9, []string{"overall@2=4.09 us", "init@2=0.72 us", "wait@2=0.91 us", "pure@2=1.5 us", "pure_max@2=1.61 us", "overlap@2=0 %"}},
		{"osu_init.txt", 1, 3, []string{"osu_init ranks=2: time@=46000 us"}},
		{"osu_latency-all-datatypes.txt", 3, 33, []string{"datatype=MPI_CHAR: latency@4=0.43 us", "datatype=MPI_FLOAT: latency@4=0.4 us"}},
		{"osu_mbw_mr.txt", 1, 17 * 2, []string{"pairs=1 window_size=64: bandwidth@2=7.52 MB/s", "message_rate@2=3759478 op/s"}},
		{"osu-5-cuda.txt", 1, 4, []string{"osu_latency datatype=MPI_CHAR memory=host,cuda: latency@0=1.41 us"}},
		{"osu-windows.txt", 2, 12, []string{"window_size=1: bandwidth@4=5 MB/s", "window_size=16: message_rate@2=9500000 op/s"}},
		{"osu-shmem-atomics.txt", 2, 4, []string{"osu_oshm_atomics operation=shmem_int_swap: message_rate@=500000 op/s"}},
		{"IMB-MPI1-multi.txt", 5, 22*2 + 22*4 + 20*3 + 22*3 + 3, []string{"imb_pingpong ranks=2: latency@1048576=186.93 us", "imb_allreduce ranks=2: latency_max@0=0.06 us"}},
		{"imb-ext-2015.txt", 2, 12, []string{"imb_unidir_put mode=aggregate ranks=2 suite=ext: bandwidth@1048576=8388.608 MB/s", "mode=non-aggregate ranks=2 suite=ext: latency@4096=5 us"}},
		{"imb-groups-nbc.txt", 2, 16, []string{"imb_ibcast group=1 groups=2 ranks=4: pure@16=3.8 us", "group=0 groups=2 ranks=4: overlap@8=25 %"}},
		{"imb-p2p.txt", 1, 9, []string{"imb_stencil2d grid=2x3 ranks=6 suite=p2p: bandwidth@512=7680 MB/s", "message_rate@1024=9600000 op/s"}},
		{"ibv-rc.txt", 1, 2, []string{"ibv_pingpong transport=rc: round_trip@1024=5.12 us", "bandwidth@1024=400 MB/s"}},
		{"ibv-ud-both-sides.txt", 2, 4, []string{"transport=ud: round_trip@1024=6.4 us", "transport=ud: round_trip@1024=6.25 us"}},
		{"perftest-write-bw-both-sides.txt", 2, 2 + 9, []string{"ib_write_bw connection=RC qps=1: bandwidth@65536=11796.48 MB/s", "message_rate@32768=355000 op/s"}},
		{"perftest-send-bw-gbits.txt", 1, 9, []string{"ib_send_bw connection=UC direction=bidirectional memory=cuda qps=4: bandwidth@1024=5632.5 MB/s"}},
		{"perftest-read-lat.txt", 1, 21, []string{"ib_read_lat connection=RC qps=1: latency@4=2.17 us", "latency_avg@4=2.2 us", "latency_p99_9@4=6.42 us"}},
		{"perftest-old.json", 1, 3, []string{"ib_atomic_bw connection=RC operation=cmp_and_swap qps=2: bandwidth@8=19.99634 MB/s"}},
		{"ucx_perftest-1.16.0-tag_lat.txt", 1, 7, []string{"ucx_perftest: time@8=0.625 us", "time_p50@8=0.347 us", "bandwidth@8=12.79263 MB/s"}},
		{"ucx_perftest-1.20.1-tag_bw.txt", 1, 7, []string{"bandwidth@65536=13656.33 MB/s", "message_rate@65536=208379 op/s"}},
		{"ucx_perftest-1.20.1-batch-f.txt", 1, 21, []string{"ucx_perftest test=tag_lat: time@1024=0.381 us"}},
		{"ucx_perftest-1.20.1-batch-f-v.txt", 1, 21, []string{"ucx_perftest test=tag_lat: time@1024=0.39 us"}},
		{"ucx-1.6.txt", 1, 6, []string{"layout=zcopy test=put_bw transport=rc: time@3000000=250 us"}},
		{"ucc-allgather.txt", 1, 18, []string{"collective=allgather datatype=int32 in_place=on memory=cuda: latency@16384=12.8 us", "bus_bandwidth_max@16384=1600 MB/s"}},
		{"nccl-all-reduce.txt", 1, 24, []string{"collective=all_reduce datatype=float ranks=4 reduction=sum: latency@524288=58.25 us", "in_place_latency@524288=57.5 us", ": bus_bandwidth@524288=13500 MB/s"}},
		{"nccl-milliseconds.txt", 1, 12, []string{"gpus_per_thread=4 ranks=4 reduction=sum: latency@4000000=250 us"}},
		{"fi_pingpong-tcp.txt", 1, 17, []string{"fi_pingpong: latency@1048576=445.3 us"}},
		{"mpi4py-bench-pingpong.txt", 1, 21 * 3, []string{"mpi4py_pingpong: latency@2=1.067087 us", "bandwidth@2=1.87 MB/s"}},
		{"mpi4py-bench-ringtest.txt", 1, 2, []string{"mpi4py_ringtest loops=1000 ranks=2: lap_time@1024=5.59433 us", ": time@1024=5594.33 us"}},
		{"wide.csv", 2, 12, []string{"halo ranks=8: latency@1048576=1210.4 us", "halo ranks=4: bandwidth@8=6.4 MB/s"}},
		{"long.csv", 2, 4, []string{"halo: latency@4096=1250 us", "bandwidth@4096=1562.5 MB/s", "bandwidth@4096=1573.126 MB/s"}},
		{"nested.json", 1, 6, []string{"halo ranks=4: bandwidth@1024=409.6 MB/s"}},
		{"lines.jsonl", 2, 3, []string{"halo: latency@8=1250 us", "halo: latency@8=1500 us"}},
	} {
		result := read(t, texts[c.file])
		got := values(result)
		if len(result.Tables) != c.tables || len(got) != c.points || len(result.Failures) > 0 {
			t.Errorf("%s: %d tables, %d points, failures %v; want %d and %d", c.file, len(result.Tables), len(got), result.Failures, c.tables, c.points)
		}
		for _, want := range c.want {
			if !slices.ContainsFunc(got, func(value string) bool { return strings.HasSuffix(value, want) }) {
				t.Errorf("%s lacks %q", c.file, want)
			}
		}
	}
}

func isSpreadsheet(name string) bool {
	return !strings.HasSuffix(name, ".txt") && !strings.HasPrefix(name, "perftest")
}

func TestNoTruncationGivesAWrongValue(t *testing.T) {
	for name, text := range samples(t) {
		whole := values(read(t, text))
		// The long samples repeat themselves, so their ends stand for the rest.
		for cut := max(len(text)-900, 0); cut < len(text); cut++ {
			result := read(t, text[:cut])
			for _, value := range values(result) {
				// Nothing in a CSV can prove its last number whole.
				doubted := strings.HasSuffix(name, ".csv") && len(result.Warnings) > 0 && strings.Contains(result.Warnings[0].Text, "not cut short")
				if !slices.Contains(whole, value) && !doubted {
					t.Fatalf("%s cut after %q gives %s", name, text[max(cut-60, 0):cut], value)
				}
			}
		}
	}
}

func TestALastLineEndIsNotNeeded(t *testing.T) {
	for name, text := range samples(t) {
		if got, want := outline(read(t, strings.TrimRight(text, " \n"))), outline(read(t, text)); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", name, got, want)
		}
	}
}

var foreignLines = []string{
	"",
	"#",
	"# tuning: 4 rails, 16 ports",
	"--------------------------------------------------------------------------",
	"[1700000000.123456] [node7:4242 :0]  ucp_context.c:1263 UCX  WARN  transport 'rc' is not available",
	"[node7:04242] 15 more processes have sent help message help-mpi-btl-openib.txt / no device params found",
	"node7:4242:4250 [0] NCCL INFO Channel 00/02 :    0   1   2   3",
	"Conflicting CPU frequency values detected: 1200.000000 != 2400.000000. CPU Frequency is not max.",
	"  Local host:   node7",
	"16 processes were started on 2 nodes",
	"4096 bytes were registered",
	"2 3",
	"7",
	"1700000000",
	"10.0.0.7 node7",
	"3,4",
	"0.036s: flux-shell[1]: could not change dir",
	"real\t0m3.141s",
	"| cfg#1 | 0..92 | eager short | sysv/memory |",
	"+ export UCX_TLS=self,sm",
	"Größe: 8 µs — ✓",
}

func TestForeignLinesChangeNoValue(t *testing.T) {
	for name, text := range samples(t) {
		if isSpreadsheet(name) {
			continue
		}
		random := rand.New(rand.NewPCG(1, uint64(len(text))))
		clean := read(t, text)
		for range 60 {
			lines := strings.SplitAfter(text, "\n")
			for range 1 + random.IntN(8) {
				lines = slices.Insert(lines, random.IntN(len(lines)), foreignLines[random.IntN(len(foreignLines))]+"\n")
			}
			noisy := read(t, strings.Join(lines, ""))
			if diff := cmp.Diff(values(clean), values(noisy)); diff != "" || len(noisy.Failures) != len(clean.Failures) {
				t.Fatalf("%s: failures %v, values %s in\n%s", name, noisy.Failures, diff, strings.Join(lines, ""))
			}
		}
	}
}

func TestALogOfManyToolsGivesEachTableOnce(t *testing.T) {
	texts := samples(t)
	var names []string
	for name := range texts {
		// A server's box speaks of whichever ucx_perftest table is beside it.
		if !isSpreadsheet(name) && !strings.Contains(name, "server") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	random := rand.New(rand.NewPCG(2, 0))
	for range 12 {
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		var log string
		var want []string
		for _, name := range names {
			log += texts[name]
			want = append(want, values(read(t, texts[name]))...)
		}
		result := read(t, log)
		got := values(result)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(want, got) || len(result.Failures) > 0 {
			t.Fatalf("in the order %v: failures %v, values %s", names, result.Failures, cmp.Diff(want, got))
		}
	}
}

// fuzz holds that a parser neither panics nor prints what the host refuses, and invents no negative time.
func fuzz(f *testing.F, parser sdk.Parser) {
	for _, text := range samples(f) {
		if len(text) < 3000 && strings.Contains(parser.Run(text), "point\t") {
			f.Add(text, "")
		}
	}
	f.Add("8 0.25\n", "benchmark=osu_latency")
	f.Fuzz(func(t *testing.T, text, hint string) {
		if strings.ContainsFunc(hint, func(r rune) bool { return r <= ' ' || r > '~' }) || len(hint) > 100 {
			t.Skip("the host passes only checked hints")
		}
		for _, table := range run(t, parser, strings.ToValidUTF8(text, ""), hint).Tables {
			for _, metric := range table.Metrics {
				for _, point := range metric.Points {
					if point.Value < 0 && metric.Unit == "us" {
						t.Errorf("%s has the time %v", table.Benchmark, point.Value)
					}
				}
			}
		}
	})
}

func FuzzOSU(f *testing.F)      { fuzz(f, osu.Parser) }
func FuzzIMB(f *testing.F)      { fuzz(f, imb.Parser) }
func FuzzIBV(f *testing.F)      { fuzz(f, ibv.Parser) }
func FuzzPerftest(f *testing.F) { fuzz(f, perftest.Parser) }
func FuzzUCX(f *testing.F)      { fuzz(f, ucx.Parser) }
func FuzzUCC(f *testing.F)      { fuzz(f, ucc.Parser) }
func FuzzNCCL(f *testing.F)     { fuzz(f, nccl.Parser) }
func FuzzFabric(f *testing.F)   { fuzz(f, fabric.Parser) }
func FuzzMPI4py(f *testing.F)   { fuzz(f, mpi4py.Parser) }
func FuzzGeneral(f *testing.F)  { fuzz(f, general.Parser) }
