package main

import (
	"strings"
	"testing"
)

const (
	osuLatency   = "# OSU MPI Latency Test v7.4\n# Size          Latency (us)\n"
	osuRows      = "1                       0.25\n2                       0.26\n4                       0.27\n"
	osuTable     = "osu_latency datatype=MPI_CHAR: latency 1=0.25 2=0.26 4=0.27"
	osuAllreduce = "# OSU MPI Allreduce Latency Test v5.9\n# Size  Avg Latency(us)\n4  1.50\n"
)

func TestOSUTitlesNameTheirExecutables(t *testing.T) {
	for title, want := range map[string]string{
		"MPI-ROCM Bi-Directional Bandwidth Test v5.7":                          "osu_bibw",
		"MPI Multi BW / Message Rate Test v3.1.1":                              "osu_mbw_mr",
		"MPI Latency Test (Version 2.2)":                                       "osu_latency",
		"MPI Multi-process Latency Test v5.8":                                  "osu_latency_mp",
		"Broadcast Latency Test v3.1.1":                                        "osu_bcast",
		"MPI Non-blocking Broadcast Latency Test v5.9":                         "osu_ibcast",
		"MPI Non-blocking All-to-Allv Personalized Exchange Latency Test v7.0": "osu_ialltoallv",
		"MPI Reduce_scatter_block Latency Test v7.5":                           "osu_reduce_scatter_block",
		"MPI Non-blocking Neighborhood Allgather Latency Test v7.4":            "osu_ineighbor_allgather",
		"MPI Barrier Persistent Latency Test v7.4":                             "osu_barrier_persistent",
		"MPI Bandwidth Persistent Test v7.4":                                   "osu_bw_persistent",
		"One Sided MPI_Put Bi-directional Bandwidth Test v4.2":                 "osu_put_bibw",
		"MPI_Compare_and_swap-CUDA latency Test v5.8":                          "osu_cas_latency",
		"NCCL-CUDA Broadcast Latency Test v5.9":                                "osu_xccl_bcast",
		"OpenSHMEM Broadcast Latency Test v5.9":                                "osu_oshm_broadcast",
		"UPC Broadcast Latency Test v5.9":                                      "osu_upc_all_broadcast",
		"UPC++ Broadcast Latency Test v5.9":                                    "osu_upcxx_bcast",
		"OpenSHMEM Put Message Rate Test v5.9":                                 "osu_oshm_put_mr",
	} {
		if got := outline(read(t, "# OSU "+title+"\n")); got != want+" unreadable" {
			t.Errorf("%s: got %s, want %s", title, got, want)
		}
	}
}

func TestOSU(t *testing.T) {
	keep(t, []promise{
		{name: "a row cut before a crash message is dropped", text: osuLatency + osuRows + "8                       0.2\nKilled\n", want: osuTable + " | osu_latency unreadable", says: "cut short"},
		{name: "a row with a message glued to it is not guessed", text: osuLatency + osuRows + "8      0.2slurmstepd: error\n", want: osuTable, says: "does not fit"},
		{name: "a failed validation is no measurement", text: "# OSU MPI Latency Test v7.4\n# Size  Latency (us)  Validation\n1  0.25  Pass\n2  0.26  Fail\n",
			want: "osu_latency datatype=MPI_CHAR validation=on: latency 1=0.25 | osu_latency failed", says: "2 0.26 Fail"},
		{name: "atomic tests have their own words for validation", text: "# OSU MPI_Accumulate latency Test v7.4\n# Size  Latency (us)  Validation\n1  0.25  passed\n2  0.26  skipped\n4  0.27  failed\n",
			want: "osu_acc_latency datatype=MPI_CHAR validation=on: latency 1=0.25 2=0.26 | osu_acc_latency failed", says: "4 0.27 failed"},
		{name: "-l stays apart", text: "mpirun.openmpi -np 16 osu_allreduce -l\n" + osuAllreduce, want: "osu_allreduce datatype=MPI_FLOAT in_place=on: latency 4=1.5"},
		{name: "options may follow the buffers", text: "srun osu_latency H D -i 10\n# OSU MPI-CUDA Latency Test v7.5\n1  0.25\n", want: "osu_latency datatype=MPI_CHAR memory=host,cuda: latency 1=0.25"},
		{name: "an unknown prefix is no failed launch", text: "{a} # OSU MPI Latency Test v7.4\n{a} # Size  Latency (us)\n{a} 1  0.25\n", says: `remove "{a}"`},
		{name: "a title after a prompt still counts", text: "n1$ " + osuLatency, want: "osu_latency unreadable"},
		{name: "old reductions were of floats", text: osuAllreduce, want: "osu_allreduce datatype=MPI_FLOAT: latency 4=1.5", says: "--param ranks"},
		{name: "a command tells benchmarks with one title apart", text: "mpirun -np 8 osu_bw_fan_in\n# OSU MPI Bandwidth Test v7.5\n# Size  Bandwidth (MB/s)\n1  2.00\n", want: "osu_bw_fan_in datatype=MPI_CHAR: bandwidth 1=2"},
		{name: "a datatype may follow the columns", text: osuLatency + "# Datatype: MPI_INT.\n4  0.25\n# Datatype: MPI_FLOAT.\n4  0.26\n", want: "osu_latency datatype=MPI_INT: latency 4=0.25 | osu_latency datatype=MPI_FLOAT: latency 4=0.26"},
		{name: "host buffers in a CUDA build are host buffers", text: "# OSU MPI-CUDA Latency Test v5.8\n# Send Buffer on HOST (H) and Receive Buffer on HOST (H)\n# Size  Latency (us)\n" + osuRows, want: osuTable},
		{name: "unstated buffers stay apart", text: "# OSU MPI-CUDA Bandwidth Test v7.5\n# Size  Bandwidth (MB/s)\n1  2.00\n", want: "osu_bw datatype=MPI_CHAR memory=cuda-unstated: bandwidth 1=2", says: "--param memory"},
		{name: "derived datatypes stay apart", text: "# OSU MPI Latency Test v6.1\n# Size  Latency (us)  Transmit Size\n8  0.25  4\n", want: "osu_latency datatype=MPI_CHAR derived_datatype=yes: latency 8=0.25"},
		{name: "no title needs a name", text: "# Size  Latency (us)\n" + osuRows, says: "--benchmark"},
		{name: "no title takes a name", text: "# Size  Latency (us)\n" + osuRows, hints: []string{"benchmark=osu_latency"}, want: osuTable},
		{name: "a folder is no name", text: "cd osu_results\n# Size  Latency (us)\n" + osuRows, says: "--benchmark"},
		{name: "a second table without its heading is not joined", text: osuLatency + osuRows + "1  9.00\n2  9.00\n4  9.00\n8  9.00\n16  9.00\n", want: osuTable, says: "do not continue"},
		{name: "another tool's table is not joined", text: osuLatency + osuRows + "# Size [B]  Latency [us]\n8  9.00\n", want: osuTable},
		{name: "lookalike rows are told by their sizes", text: osuLatency + "1  0.25\n64  9.00\n2  0.26\n1  9.00\n4  0.27\n1700000000  9.00\n", want: osuTable},
		{name: "mixed launches give no values", text: osuLatency + osuLatency + "1  0.25\n1  9.00\n2  9.10\n", want: "osu_latency unreadable | osu_latency unreadable", says: "srun -l"},
		{name: "lost line ends", text: "# OSU MPI Latency Test v7.4  # Size  Latency (us)\n1  0.25  2  0.26\n4  0.27\n", want: osuTable},
		{name: "rendered Markdown has no hashes", text: "OSU MPI Latency Test v7.4\nSize Latency (us)\n1 0.25\n2 0.26\n4 0.27\n", want: osuTable},
		{name: "saved by a German spreadsheet", text: "# OSU MPI Latency Test v7.4;\n# Size;Latency (us)\n1;0,25\n2;0,3\n4;1\n", want: "osu_latency datatype=MPI_CHAR: latency 1=0.25 2=0.3 4=1"},
		{name: "saved as quoted CSV", text: "\"# OSU MPI Latency Test v7.4\",\n\"# Size\",\"Latency (us)\"\n\"1\",\"0.25\"\n2,0.26\n4,0.27\n", want: osuTable},
		{name: "a Markdown heading is no failed launch", text: "## OSU Bandwidth Test\n8 0.25\n" + osuLatency + osuRows, want: osuTable},
		{name: "old bibw joins the new", text: "# OSU MPI Bi-Directional Bandwidth Test v4.4\n# Size  Bi-Bandwidth (MB/s)\n1  2.00\n", want: "osu_bibw datatype=MPI_CHAR: bandwidth 1=2"},
		{name: "prose is no table", text: "We ran the OSU MPI Latency Test on 2 nodes.\n8 0.25\n"},
	})
}

func TestMPI4py(t *testing.T) {
	keep(t, []promise{
		{name: "without statistics the headline is bandwidth", text: "# MPI PingPong Test\n# Size [B]  Bandwidth [MB/s]\n  8  6.25\n", want: "mpi4py_pingpong: bandwidth 8=6.25"},
		{name: "a lone line keeps its label", text: "0: time for 10 loops = 0.001 seconds (4 processes, 8 bytes)\n", want: "mpi4py_ringtest loops=10 ranks=4: lap_time 8=100"},
		{name: "edited columns are named as the cause", text: "# MPI PingPong Test\nBandwidth [MB/s]  Size [B]\n6.25  8\n", want: "mpi4py_pingpong unreadable", says: "unchanged"},
	})
}

func TestIMB(t *testing.T) {
	const (
		pingpong = "# Benchmarking PingPong\n# #processes = 2\n  #bytes #repetitions  t[usec]  Mbytes/sec\n"
		banner   = "#  Intel(R) MPI Benchmarks 2019 Update 3, MPI-1 part\n# Maximum message length in bytes:  4096\n"
		end      = "# All processes entering MPI_Finalize\n"
		table    = "imb_pingpong ranks=2: latency 1024=2"
	)
	keep(t, []promise{
		{name: "a launch that stops is partial", text: banner + pingpong + "1024 1000 2.00 512.00\n", want: table + " | imb_pingpong unreadable", says: "MPI_Finalize"},
		{name: "a paste without the last line is whole", text: banner + pingpong + "4096 1000 4.00 1024.00\n", want: "imb_pingpong ranks=2: latency 4096=4", says: "MPI_Finalize"},
		{name: "sizes go on after one without memory", text: pingpong + "512 out-of-mem.; needed X= 1.5 GB\n1024 1000 2.00 512.00\n" + end, want: table + " | imb_pingpong failed", says: "out-of-mem"},
		{name: "a heading without rows is not whole", text: banner + "# Benchmarking Alltoall\n# #processes = 64\n", want: "imb_alltoall unreadable"},
		{name: "defects are no measurement", text: strings.Replace(pingpong, "sec\n", "sec defects\n", 1) + "4 1000 1.00 4.00 0.00\n8 1000 1.00 8.00 3.00\n",
			want: "imb_pingpong ranks=2 validation=on: latency 4=1 | imb_pingpong failed", says: "validation"},
		{name: "another datatype stays apart", text: banner + "# MPI_Datatype : MPI_DOUBLE\n" + pingpong + "1024 1000 2.00 512.00\n" + end, want: "imb_pingpong datatype=MPI_DOUBLE ranks=2: latency 1024=2"},
		{name: "the GPU build stays apart", text: strings.Replace(banner, "part", "part (GPU)", 1) + pingpong + "1024 1000 2.00 512.00\n" + end, want: "imb_pingpong memory=device ranks=2: latency 1024=2"},
		{name: "unless its buffers are ordinary", text: banner + "# IMB-MPI1-GPU -mem_alloc_type cpu\n" + pingpong + "1024 1000 2.00 512.00\n" + end, want: table},
		{name: "a command stands in for the heading", text: "mpirun -n 2 IMB-MPI1 PingPong\n  #bytes #repetitions  t[usec]  Mbytes/sec\n1024 1000 2.00 512.00\n", want: "imb_pingpong: latency 1024=2", says: "--param ranks"},
		{name: "a Markdown heading is no benchmark", text: "Intel MPI Benchmarks\n# Benchmarking results\n"},
	})
	for _, c := range []struct{ release, row, want string }{
		{"", "1048576 40 100.00 10000.00", "10485.76"},
		{"", "1048576 40 100.00 10485.76", "10485.76"},
		{"2017 Update 2", "1048576 40 100.00 10000.00", "10485.76"},
		{"2017", "2 1000 0.10 19.00", "19.92294"},
		{"2018", "2 1000 0.10 19.00", "19"},
		{"", "2 1000 0.10 19.00", ""},
	} {
		text := pingpong + c.row + "\n" + end
		if c.release != "" {
			text = "# Intel (R) MPI Benchmarks " + c.release + ", MPI-1 part\n" + text
		}
		got := strings.Join(values(read(t, text)), "\n")
		if c.want == "" && strings.Contains(got, "bandwidth") || c.want != "" && !strings.HasSuffix(got, "="+c.want+" MB/s") {
			t.Errorf("release %q, row %q: got %s, want the bandwidth %q", c.release, c.row, got, c.want)
		}
	}
}
