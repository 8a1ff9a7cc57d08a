package main

import (
	"slices"
	"strings"
	"testing"
)

const (
	osuBandwidth = "# OSU MPI Bandwidth Test v7.5\n1  2.00\n"
	imbUniband   = "# Benchmarking Uniband\n# #processes = 2\n #bytes #repetitions Mbytes/sec Msg/sec\n 4 1000 4.40 1100000\n"
	ibvResult    = "8192000 bytes in 0.01 seconds = 8192.00 Mbit/sec\n1000 iters in 0.01 seconds = 8.00 usec/iter\n"
	ucxResult    = "| # iterations | overall |\nFinal:  1000  2.400  2.400  2.500  406.90  390.63  416667  400000\n"
	perftestRow  = " 1000  5000  8.10  8.00  1.000000\n"
	fabtests     = "bytes iters total time MB/sec usec/xfer Mxfers/sec\n64  10k  1.2m  0.16s  8.00  8.00  0.12\n"
	ncclRanks    = "# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor)\n#  Rank  0 Pid 7 on n1 device  0 [0x01] L4\n#  Rank  1 Pid 8 on n2 device  0 [0x01] L4\n"
	ncclTable    = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n8 2 float sum -1 10.50 0.25 0.50 0 10.25 0.25 0.50 0\n"
	intelRanks   = "[0] MPI startup(): Rank Pid Node name Pin cpu\n[0] MPI startup(): 0  71  n1  {0}\n[0] MPI startup(): 1  72  n2  {0}\n"
)

func perftestWith(settings string) string {
	return " RDMA_Write BW Test\n Connection type : RC\n" + settings + perftestColumns + perftestRow
}

func TestWhatAToolStatesSplitsItsSeries(t *testing.T) {
	for _, c := range []struct{ param, before, stated, usual, after string }{
		{"buffers=multiple", "osu_bw ", "-b multiple", "-b single", "\n" + osuBandwidth},
		{"memory=ze", "# OSU MPI", "-ZE", "", " Broadcast Latency Test v5.6\n1  2.00\n"},
		{"memory=xpu", "# OSU MPI", "-XPU", "", " Broadcast Latency Test v5.6\n1  2.00\n"},
		{"window_size=4", "# Intel(R) MPI Benchmarks 2021.10, MPI-1 part\n# IMB-MPI1 -npmin 2\n# ", "-window_size 4", "", "\n" + imbUniband},
		{"map=2x2", "# IMB-MPI1 ", "-map 2x2", "", "\n" + imbUniband},
		{"pickle=on", "python -m mpi4py.bench pingpong ", "--pickle", "", "\n# MPI PingPong Test\n# Size [B]  Bandwidth [MB/s]\n 8  6.25\n"},
		{"events=on", "ibv_rc_pingpong ", "-e", "-r 500", "\n" + ibvResult},
		{"wait_mode=sleep", "ucx_perftest n2 -t tag_lat -E ", "sleep", "poll", "\n" + ucxResult},
		{"window_size=8", "| Test: tag match bandwidth |\n| Message size: 1024 |\n| Window size: ", "8", "32", " |\n" + ucxResult},
		{"iteration_mode=streaming", "Collective: Bcast\nIteration mode: ", "streaming", "isolated", "\nCount Size Time, us\n1 4 3.25 3.00 3.50\n"},
		{"blocking=no-barrier", ncclRanks, "# Blocking Enabled: wait after each inner iteration (-m), no barrier\n", "", ncclTable},
		{"window_size=8", "fi_rdm_tagged_bw -W ", "8", "64", "\n" + fabtests},
		{"tx_depth=16", "", perftestWith(" TX depth : 16\n"), perftestWith(" TX depth : 128\n"), ""},
		{"cq_moderation=1", "", perftestWith(" CQ Moderation : 1\n"), perftestWith(" CQ Moderation : 100\n"), ""},
		{"inline=64", "", perftestWith(" Max inline data : 64[B]\n"), perftestWith(" Max inline data : 0[B]\n"), ""},
		{"memory=rocm", "", perftestWith(" Use ROCm memory : ON\n"), perftestWith(" Use ROCm memory : OFF\n"), ""},
		{"events=on", "", perftestWith(" Test with events. Using mlx5_0_comp0\n"), perftestWith(""), ""},
	} {
		stated, usual := outline(read(t, c.before+c.stated+c.after)), outline(read(t, c.before+c.usual+c.after))
		if usual == "" || stated == usual || strings.Replace(stated, " "+c.param, "", 1) != usual {
			t.Errorf("%s: got %q, and by default %q", c.param, stated, usual)
		}
	}
}

func TestAServerAndItsClientShareASeries(t *testing.T) {
	const (
		here  = " local address: QPN 0x1, PSN 0xa, GID ::\n remote address: QPN 0x2, PSN 0xb, GID ::\n"
		there = " local address: QPN 0x2, PSN 0xb, GID ::\n remote address: QPN 0x1, PSN 0xa, GID ::\n"
	)
	for want, text := range map[string]string{
		"memory=cuda qps=1 tx_depth=16": "initializing CUDA\n" + perftestWith(here) + perftestWith(" TX depth : 16\n"+there),
		"events=on transport=rc":        here + ibvResult + "ibv_rc_pingpong -e n1\n" + there + ibvResult,
		"provider=tcp":                  "fi_rdm_pingpong -p tcp\n" + fabtests + "client:\n" + fabtests,
	} {
		tables := read(t, text).Tables
		if len(tables) != 2 || title(tables[0]) != title(tables[1]) || !strings.HasSuffix(title(tables[0]), want) {
			t.Errorf("want two tables with %s, got %s", want, outline(read(t, text)))
		}
	}
	if got := read(t, perftestWith(here)+perftestWith(" TX depth : 16\n"+here)).Tables; title(got[0]) == title(got[1]) {
		t.Error("two clients with one address share their settings")
	}
}

func TestTablesHaveTheHostsThatTheTextLists(t *testing.T) {
	for _, text := range []string{
		ncclRanks + ncclTable,
		intelRanks + osuAllreduce,
		intelRanks + "# Intel(R) MPI Benchmarks 2021.10, MPI-1 part\n" + imbUniband,
		"src,dst,lat(us)\nn1,n2,1.5\nn1,n3,2.5\n",
		"node_a,node_b,lat(us)\nn1,n2,1.5\nn1,n3,2.5\n",
		"Host 1;Host 2;lat(us)\nn1;n2;1,5\nn1;n3;2,5\n",
		"hosts,lat(us)\n\"n1,n2\",1.5\n\"n1,n3\",2.5\n",
		`[{"client": "n1", "server": "n2", "lat_us": 1.5}, {"client": "n1", "server": "n3", "lat_us": 2.5}]`,
	} {
		tables := read(t, text).Tables
		if len(tables) == 0 || !slices.Equal(tables[0].Hosts, []string{"n1", "n2"}) || title(tables[0]) != title(tables[len(tables)-1]) {
			t.Errorf("got %+v from\n%s", tables, text)
		}
	}
	keep(t, []promise{
		{name: "kinds of memory are no hosts", text: "test,src,dst,lat(us)\na,host,cuda,1.5\n", want: "a dst=cuda src=host: lat =1.5"},
		{name: "nor is a count", text: "test,hosts,lat(us)\na,4,1.5\n", want: "a hosts=4: lat =1.5"},
		{name: "listed ranks count", text: intelRanks + osuAllreduce, want: "osu_allreduce datatype=MPI_FLOAT ranks=2: latency 4=1.5"},
	})
}

func TestTheCollectorsCommandStandsForEveryTable(t *testing.T) {
	keep(t, []promise{
		{name: "OSU", hints: []string{"command=osu_bw_fan_in -W 8"}, text: osuBandwidth + osuBandwidth,
			want: "osu_bw_fan_in datatype=MPI_CHAR window_size=8: bandwidth 1=2 | osu_bw_fan_in datatype=MPI_CHAR window_size=8: bandwidth 1=2"},
		{name: "perftest", hints: []string{"command=ib_send_lat -C n2"}, text: " Send Latency Test\n #bytes #iterations t_typical[usec]\n 2 1000 3100.00\n", want: "ib_send_lat unreadable"},
		{name: "ibv", hints: []string{"command=/usr/bin/ibv_uc_pingpong n2"}, text: ibvResult, want: "ibv_pingpong transport=uc: round_trip 4096=8"},
		{name: "fabtests", hints: []string{"command=fi_msg_bw -p tcp"}, text: fabtests, want: "fi_msg_bw provider=tcp: bandwidth 64=8"},
	})
}

func TestMoreOfTheField(t *testing.T) {
	const (
		columns = " #bytes #iterations t_min[usec] t_typical[usec]\n"
		list    = "#, usec\n1, 1.17\n2, 1.2\n----\n" + columns
		result  = `{"size":8,"type":"float","redop":"sum","root":"  -1","out_of_place":{"time":10.5,"alg_bw":0.25,"bus_bw":0.5,"nwrong":0},"in_place":{"time":10.25,"alg_bw":0.25,"bus_bw":0.5,"nwrong":0}}`
		json    = `{"args":["./all_reduce_perf"],"nccl_version":22907,"config":{"nthreads":1,"ngpus":1,"devices":[{"rank":0,"hostname":"n1"},{"rank":1,"hostname":"n2"}]},"results":[` + result
		nccl    = "nccl_perf collective=all_reduce datatype=float ranks=2 reduction=sum: latency 8=10.5"
	)
	keep(t, []promise{
		{name: "perftest lists every iteration", text: " Send Latency Test\n" + columns + list + " 2 2 1.17 1.20\n" + list + " 4 2 1.17 1.30\n", want: "ib_send_lat: latency 2=1.2 4=1.3"},
		{name: "its list may be of cycles", text: " Send Latency Test\n" + columns + strings.Replace(list, "usec", "cycles", 1) + " 2 2 3000.00 3100.00\n", want: "ib_send_lat unreadable", says: "cycles"},
		{name: "a dead launch's command is over", text: "$ fi_msg_bw -p verbs n2\nfi_getinfo(): ret=-61\n$ fi_msg_bw -p tcp n2\n" + fabtests, want: "fi_msg_bw provider=tcp: bandwidth 64=8"},
		{name: "fabtests need a name", text: fabtests, says: "--benchmark"},
		{name: "and may name their rows", text: "fi_rma_bw -o read\nname " + strings.Replace(fabtests, "\n", "\n64_bw ", 1), want: "fi_rma_bw operation=read: bandwidth 64=8"},
		{name: "figures restore a size that was cut", text: "bytes #sent #ack total time MB/sec usec/xfer Mxfers/sec\n11k 1k =1k 22m 0.04s 600.00 20.00 0.05\n", want: "fi_pingpong: latency 12000=20", says: "approximate"},
		{name: "NCCL's JSON stops", text: json + `,{"size":16,"out_of_place":{"time":1`, want: nccl + " | nccl_perf unreadable"},
		{name: "it may lack its arguments", text: strings.Replace(json, `"./all_reduce_perf"`, "", 1) + "]}\n", want: strings.Replace(nccl, " collective=all_reduce", "", 1)},
		{name: "or counts wrong values", text: json + "," + strings.Replace(result, `"nwrong":0`, `"nwrong":3`, 1) + "]}\n", want: nccl + " | nccl_perf failed"},
		{name: "IMB-MT", text: strings.NewReplacer("Uniband", "UniBandMT", "Mbytes", "t_avg[usec] Mbytes", "4.40", "0.91 4.40").Replace(imbUniband) + "# Benchmarking BiBandMT\n# NO SUCCESSFUL EXECUTIONS\n",
			want: "imb_unibandmt ranks=2: bandwidth 4=4.4 | imb_bibandmt failed"},
		{name: "IMB's -map", text: strings.Replace(imbUniband, "= 2", "= 2; rank order (rowwise):\n#  0  1", 1), want: "imb_uniband ranks=2: bandwidth 4=4.4"},
		{name: "a topology shows a neighbourhood collective", text: "# OSU MPI All-to-Allw Personalized Exchange Latency Test v7.5\nDimensions size = 4 4\n1  3.10\n", want: "osu_neighbor_alltoallw datatype=MPI_CHAR dimensions=4x4: latency 1=3.1"},
	})
	text := read(t, "all_reduce_perf -g 1\n"+ncclRanks+ncclTable)
	for _, document := range []string{json + "]}\n", strings.NewReplacer("{", "{\n", ",", ",\n").Replace(json + "]}\n")} {
		if got := read(t, document); !slices.Equal(values(got), values(text)) {
			t.Errorf("the JSON gives %v and the table %v", values(got), values(text))
		}
	}
}

func TestMarkedRowsAreRead(t *testing.T) {
	var promises []promise
	for _, row := range []string{"2  **0.26**", "**2  0.26**", "2  `0.26`", "2  0.26  <-- 3 times slower", "=> 2  0.26", "→ 2  0.26 ←", "2  <b>0.26</b>"} {
		promises = append(promises, promise{name: row, text: osuLatency + "1  0.25\n" + row + "\n4  0.27\n", want: osuTable})
	}
	keep(t, append(promises,
		promise{name: "a change is no row", text: osuLatency + osuRows + "8  0.28 -> 0.56\n", want: osuTable, says: "does not fit"},
		promise{name: "a Markdown table", text: "# OSU MPI Latency Test v7.4\n| Size | Latency (us) |\n|--|--|\n| 1 | 0.25 |\n| 2 | **0.26** |\n| 4 | 0.27 |\n", want: osuTable},
		promise{name: "bold in UCX's", text: strings.Replace(ucxResult, "2.500", "**2.500**", 1), want: "ucx_perftest: time 1024=2.5"},
		promise{name: "NaN is named", text: osuLatency + osuRows + "8  NaN\n", want: osuTable, says: "not a number"},
	))
}

func TestSizesUnderAnotherHeadingAreNoLaunches(t *testing.T) {
	const rows, curve = "\n8,1.5\n64,2.5\n4096,3.5\n", "unnamed: t 8=1.5 64=2.5 4096=3.5"
	keep(t, []promise{
		{name: "a qualified size", text: "osu_latency size,t (us)" + rows, want: curve},
		{name: "a unit of size", text: "Message (B),t (us)" + rows, want: curve},
		{name: "no heading", text: ",t (us)" + rows, want: curve, says: "taken for the message size"},
		{name: "a count", text: "count,t (us)" + rows, want: "unnamed count=8: t =1.5 | unnamed count=64: t =2.5 | unnamed count=4096: t =3.5", says: "head it size"},
		{name: "the benchmark's name", text: "osu_latency,t (us)\n10,1.5\n100,2.5\n5000,3.5\n", want: "unnamed: t 10=1.5 100=2.5 5000=3.5", says: "taken for"},
		{name: "a window is no message", text: "window size,t (us)\n8,1.5\n", want: "unnamed window_size=8: t =1.5"},
		{name: "variants under a spaced header", text: "size  old (us)  new (us)\n8  1.5  2.5\n", want: "unnamed: new 8=2.5"},
	})
}
