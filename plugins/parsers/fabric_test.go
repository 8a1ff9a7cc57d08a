package main

import (
	"strings"
	"testing"
)

func TestBothSidesOfALaunchCountOnce(t *testing.T) {
	texts := samples(t)
	fi, ibv := texts["fi_pingpong-tcp.txt"], texts["ibv-ud-both-sides.txt"]
	for _, c := range []struct {
		name, text       string
		tables, launches int
	}{
		{"perftest", texts["perftest-write-bw-both-sides.txt"], 2, 1},
		{"perftest twice", texts["perftest-send-bw-gbits.txt"] + strings.ReplaceAll(texts["perftest-send-bw-gbits.txt"], "PSN 0x", "PSN 0x1"), 2, 2},
		{"perftest in a loop", perftestBanner + strings.Repeat("64 1000 0.00 61.04 1.000000\n", 5), 5, 1},
		{"ibv", ibv + strings.ReplaceAll(ibv, "PSN 0x", "PSN 0x1"), 4, 2},
		{"fi_pingpong", "server:\n" + fi + "client:\n" + fi + "server:\n" + fi, 3, 2},
		{"fi_pingpong in one stream", "+ fi_pingpong -p tcp\n+ fi_pingpong -p tcp node1\n" + fi + fi, 2, 1},
		{"fi_pingpong repeated", fi + fi, 2, 2},
	} {
		tables := read(t, c.text).Tables
		launches, alone := map[string]bool{}, 0
		for _, table := range tables {
			if table.Launch == "" {
				alone++
			} else {
				launches[table.Launch] = true
			}
		}
		if len(tables) != c.tables || len(launches)+alone != c.launches {
			t.Errorf("%s: %d tables of %d launches, want %d of %d", c.name, len(tables), len(launches)+alone, c.tables, c.launches)
		}
	}
}

const (
	perftestColumns = " #bytes  #iterations  BW peak[Gb/sec]  BW average[Gb/sec]  MsgRate[Mpps]\n"
	perftestBanner  = " RDMA_Write BW Test\n Connection type : RC\n" + perftestColumns
)

func TestPerftest(t *testing.T) {
	const row, table = " 1000  5000  8.10  8.00  1.000000\n", "ib_write_bw connection=RC qps=1: bandwidth 1000=1000"
	keep(t, []promise{
		{name: "a completion error keeps the rows before it", text: perftestBanner + row + " Completion with error at client\n", want: table + " | ib_write_bw failed", says: "Completion with error"},
		{name: "an error in tidying up is none", text: perftestBanner + row + "Couldn't deallocate PD\n", want: table},
		{name: "a connection that fails", text: " Send BW Test\n Connection type : RC\nFailed to modify QP 17 to RTR\n", want: "ib_send_bw failed", says: "modify QP"},
		{name: "a read server has nothing to measure", text: strings.Join(strings.SplitAfter(samples(t)["perftest-read-lat.txt"], "\n")[:16], ""), says: "no measurement"},
		{name: "a server without rows is no failure if its client has them",
			text: " RDMA_Write BW Test\n local address: QPN 0x1 PSN 0xa\n remote address: QPN 0x2 PSN 0xb\n" + perftestColumns +
				" RDMA_Write BW Test\n Connection type : RC\n local address: QPN 0x2 PSN 0xb\n remote address: QPN 0x1 PSN 0xa\n" + perftestColumns + row, want: table},
		{name: "old releases count their queue pairs in words", text: " RDMA_Write BW Test\n Number of qp's running 4\n Connection type : RC\n" + perftestColumns + row, want: strings.Replace(table, "qps=1", "qps=4", 1)},
		{name: "no iterations are no measurement", text: perftestBanner + " 1000  0  0.00  0.00  0.000000\n", want: "ib_write_bw failed", says: "no message"},
		{name: "negative figures are named as the cause", text: perftestBanner + " 1000  -5  0.00  -8.00  -1.000000\n", want: "ib_write_bw unreadable", says: "no row fits"},
		{name: "cycles are no microseconds", text: "ib_send_lat -C n2\n Send Latency Test\n #bytes #iterations  t_min[usec]  t_max[usec]  t_typical[usec]\n 2  1000  3000.00  9000.00  3100.00\n", want: "ib_send_lat unreadable", says: "cycles"},
		{name: "no banner needs a name", text: perftestColumns + row, says: "--benchmark"},
		{name: "a command stands in for the banner", text: "$ ib_write_bw -a node2\n" + perftestColumns + row, want: table},
		{name: "each direction stays apart", text: perftestBanner + row + " Local results:\n" + perftestColumns + " 1000  5000  4.10  4.00  0.500000\n", want: table + " | ib_write_bw connection=RC qps=1 side=local: bandwidth 1000=500"},
		{name: "timed latency has no median", text: " Send Latency Test\n Connection type : UD\n #bytes  #iterations  t_avg[usec]  tps average\n 2  900000  1.10  454545.45\n", want: "ib_send_lat connection=UD mode=duration qps=1: latency_avg 2=1.1"},
		{name: "JSON on one line, in any order", text: `{"results":{"BW_average":8.0,"MsgRate":1.0,"MsgSize":1000},"test_info":{"Connection_type":"RC","test":"RDMA_Write_BW_Test"}}`, want: table},
	})
}

func TestIBV(t *testing.T) {
	keep(t, []promise{
		{name: "lines of both sides may cross", text: "8192000 bytes in 0.01 seconds = 6553.60 Mbit/sec\n8192000 bytes in 0.01 seconds = 8192.00 Mbit/sec\n1000 iters in 0.01 seconds = 8.00 usec/iter\n1000 iters in 0.01 seconds = 10.00 usec/iter\n",
			want: "ibv_pingpong: round_trip 4096=8 | ibv_pingpong: round_trip 4096=10", says: "--param transport"},
		{name: "addresses and an error", text: "  local address:  LID 0x0001, QPN 0x000002, PSN 0x000003, GID ::\nCouldn't connect to node2:18515\n", want: "ibv_pingpong failed", says: "node2:18515"},
	})
}

func TestUCX(t *testing.T) {
	const (
		heading  = "|    Stage     | # iterations | 50.0%ile | average | overall |  average |  overall |  average  |  overall  |\n"
		progress = "[thread 0]  400000  2.400  2.600  2.600  375.60  375.60  384615  384615\n"
		final    = "Final:  1,000,000  2.400  2.400  2.500  406.90  390.63  416,667  400,000\n"
		box      = "| API:  protocol layer |\n| Test:  put bandwidth |\n| Send memory:  cuda |\n| Recv memory:  host |\n| Message size: 1024 |\n"
	)
	keep(t, []promise{
		{name: "progress is no result", text: heading + progress, want: "ucx_perftest unreadable", says: "final row"},
		{name: "the figures give the size", text: heading + progress + final, want: "ucx_perftest: time 1024=2.5", says: "--param test"},
		{name: "the server's box names the test", text: box + heading + final, want: "ucx_perftest memory=cuda,host test=ucp_put_bw: bandwidth 1024=409.6052"},
		{name: "also when it comes after", text: heading + final + box, want: "ucx_perftest memory=cuda,host test=ucp_put_bw: bandwidth 1024=409.6052"},
		{name: "another launch's command is not taken", text: "ucx_perftest node2 -t tag_bw -s 64\n" + heading + final, want: "ucx_perftest: time 1024=2.5"},
		{name: "a size in doubt is none", text: heading + "Final:  10  0.000  900.000  900.000  13.07  13.07  1111  1111\n", want: "ucx_perftest: time =900", says: "--size"},
		{name: "a stated size fills it", text: heading + "Final:  10  0.000  900.000  900.000  13.07  13.07  1111  1111\n", hints: []string{"size=12335"}, want: "ucx_perftest: time 12335=900"},
		{name: "a batch forms curves", text: heading + "+tag_lat/1k/rc------+\n" + final + "+tag_lat/1k/ud------+\n" + final, want: "ucx_perftest batch=rc test=tag_lat: time 1024=2.5 | ucx_perftest batch=ud test=tag_lat: time 1024=2.5"},
		{name: "threads print four numbers", text: "ucx_perftest n2 -t tag_lat -T 2 -s 1024\n" + heading + "Final:  2000000  2.500  781.25  800000\n", want: "ucx_perftest test=tag_lat threads=2: time 1024=2.5"},
	})
}

func TestNCCL(t *testing.T) {
	const (
		preamble = "# nThread 1 nGpus 1 minBytes 8 maxBytes 16 step: 2(factor) warmup iters: 5\n#  Rank  0 Pid 7 on 3f2a device  0 [0x01] L4\n#  Rank  1 Pid 8 on 3f2a device  1 [0x02] L4\n" +
			"#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n"
		first = "8  2  float  sum  -1  10.50  0.00  0.00  0  10.25  0.00  0.00  0\n"
		table = "nccl_perf datatype=float ranks=2 reduction=sum: latency 8=10.5"
	)
	keep(t, []promise{
		{name: "log lines split a row", text: preamble + first + "16  4  float  sum  -13f2a:7:9 [0] NCCL INFO Connected all rings\n3f2a:8:9 [1] NCCL INFO done\n  11.50  0.00  0.00  03f2a:7:9 [0] NCCL INFO again\n  11.25  0.00  0.00  0\n", want: table + " 16=11.5"},
		{name: "RCCL may name its algorithm", text: strings.TrimSuffix(preamble, "\n") + "  algo  proto  nchannels\n" + strings.TrimSuffix(first, "\n") + "  RING  LL  4\n# Out of bounds values : 0 OK\n", want: table},
		{name: "an excerpt keeps its ranks", text: preamble[strings.Index(preamble, "#  Rank  1"):] + first, want: table},
		{name: "wrong values are no measurement", text: preamble + first + "16  4  float  sum  -1  11.50  0.00  0.00  0  11.25  0.00  0.00  4\n", want: table + " | nccl_perf failed", says: "validation"},
		{name: "a sweep that stops is partial", text: preamble + first, want: table + " | nccl_perf unreadable", says: "largest size"},
		{name: "each type has its table", text: preamble + first + strings.Replace(first, "float", "half", 1) + "# Out of bounds values : 0 OK\n", want: table + " | " + strings.Replace(table, "float", "half", 1)},
		{name: "the uploader names the collective", text: preamble + first + "# Out of bounds values : 0 OK\n", hints: []string{"benchmark=all_reduce_perf"}, want: strings.Replace(table, " d", " collective=all_reduce d", 1)},
	})
}

func TestUCCAndLibfabric(t *testing.T) {
	const fi = "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n"
	keep(t, []promise{
		{name: "a barrier has no size", text: "Collective:  Barrier\nInplace:  N/A\n Count  Size  Time, us\n avg  min  max\n N/A  N/A  3.25  3.00  3.50\n", want: "ucc_perftest collective=barrier: latency =3.25"},
		{name: "a preamble alone is not whole", text: "Collective:  Bcast\nInplace:  0\n", want: "ucc_perftest unreadable"},
		{name: "size suffixes are binary", text: fi + "1.5k  1k  =1k  2.9m  0.01s  512.00  3.00  0.33\n1m  1k  =1k  1.9g  0.20s  10485.76  100.00  0.01\n", want: "fi_pingpong: latency 1536=3 1048576=100", says: "--param provider"},
	})
}

func TestCommandsThatPileUpCountOnlyIfTheyAgree(t *testing.T) {
	for _, c := range []struct{ param, earlier, later, output string }{
		{"memory=host,cuda", "srun osu_bw D D", "srun osu_bw H D", "# OSU MPI-CUDA Bandwidth Test v7.5\n1  2.00\n"},
		{"window_size=8", "srun osu_bw", "srun osu_bw -W 8", "# OSU MPI Bandwidth Test v7.5\n1  2.00\n"},
		{"test=tag_bw", "ucx_perftest n2 -t tag_lat", "ucx_perftest n2 -t tag_bw", "| # iterations | overall |\nFinal:  1000  2.400  2.400  2.500  406.90  390.63  416667  400000\n"},
		{"collective=gather", "srun reduce_perf", "srun gather_perf", "# size count type time algbw busbw #wrong\n8  2  float  10.50  0.00  0.00  0\n"},
		{"collective=bcast", "srun ucc_perftest -c reduce", "srun ucc_perftest -c bcast", "Count  Size  Time, us\n1  4  3.25  3.00  3.50\n"},
		{"memory=cuda", "ib_write_bw -a n2", "ib_write_bw -a --use_cuda=0 n2", perftestBanner + " 1000  5000  8.10  8.00  1.000000\n"},
		{"transport=uc", "ibv_rc_pingpong n2", "ibv_uc_pingpong n2", "8192000 bytes in 0.01 seconds = 8192.00 Mbit/sec\n1000 iters in 0.01 seconds = 8.00 usec/iter\n"},
		{"provider=shm", "fi_pingpong -p tcp n2", "fi_pingpong -p shm n2", "bytes #sent #ack total time MB/sec usec/xfer Mxfers/sec\n64  10  =10  1.2k  0.00s  32.00  2.00  0.50\n"},
	} {
		for first, want := range map[string]bool{c.earlier: false, "+ echo '" + c.later + "'": true} {
			result := read(t, first+"\n"+c.later+"\n"+c.output)
			if got := outline(result); len(result.Tables) != 1 || strings.Contains(got, c.param) != want {
				t.Errorf("%s, then %s: got %s, want %s: %v", first, c.later, got, c.param, want)
			}
		}
	}
}
