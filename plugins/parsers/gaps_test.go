package main

import (
	"strings"
	"testing"
)

func TestEveryValueThatIsLeftOutIsNamed(t *testing.T) {
	const (
		full     = "# OSU MPI Broadcast Latency Test v7.4\n# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n"
		document = `{"test_info": {"test": "Send_Latency_Test"}, "results": {"MsgSize": 2, "t_typical": 1.20, "t_stdev": -nan}}` + "\n"
	)
	keep(t, []promise{
		{name: "beside the headline", text: full + "4  1.19  -nan  inf  1000\n", want: "osu_bcast: latency 4=1.19", says: "latency_min, latency_max is not a number"},
		{name: "in JSON", text: document, want: "ib_send_lat: latency 2=1.2", says: "latency_stdev is not a number"},
		{name: "in a sentence", text: "time for 10 loops = nan seconds (5 processes, 1024 bytes)\n", says: "not a number"},
		{name: "at start-up", text: "# OSU MPI Init Test v7.4\nnprocs: 2, min: 9 ms, max: nan ms, avg: 9 ms\n", want: "osu_init ranks=2: time =9000", says: "time_max is not a number"},
		{name: "under a new heading", text: " Send Latency Test\n #bytes #iterations t_typical[usec] drops[pkts]\n 2  1000  1.20  3.00\n", want: "ib_send_lat: latency 2=1.2", says: `"drops" is not known`},
		{name: "a count is not nanoseconds", text: "N,test,t (us)\n1024,a,0.5\n2048,a,0.7\n4096,a,0.9\n8192,a,1.1\n", want: "a n=1024: t =0.5 | a n=2048: t =0.7 | a n=4096: t =0.9 | a n=8192: t =1.1", says: "head it size"},
		{name: "n/a in a cell", text: "test,size,t_us,bw (MB/s)\na,1,1.5,n/a\n", want: "a: t 1=1.5", says: `"n/a" under`},
		{name: "null in JSON", text: `[{"test": "a", "size": 1, "t_us": 1.5, "bw (MB/s)": null, "mode": null}]`, want: "a: t 1=1.5", says: `"null" under`},
		{name: "an empty row", text: "test,size,t_us\na,1,1.5\na,2,\n", want: "a: t 1=1.5", says: "without a measurement"},
		{name: "an arrow may be glued to its remark", text: osuLatency + "1  0.25 ★←here on\n", want: "osu_latency datatype=MPI_CHAR: latency 1=0.25"},
	})
}

func TestFabtestsYAML(t *testing.T) {
	const (
		row   = "- { xfer_size: 12000, iterations: 10, total: 240000, time: 0.000400, MB/sec: 600.000000, usec/xfer: 20.000000, Mxfers/sec: 0.050000 }\n"
		table = "fi_msg_pingpong provider=tcp: latency 12000=20"
		both  = "---\nfi_msg_pingpong -m -p tcp :\n" + row + "---\n./fi_msg_pingpong -m -p tcp n1 :\n" + row
	)
	entry := func(program, result, output string) string {
		return "- name:   " + program + " -p \"tcp\"\n  result: " + result + "\n  client_cmd: " + program + " -p \"tcp\" n1\n  client_stdout: |\n" + output
	}
	keep(t, []promise{
		{name: "both sides", text: both, want: table + " | " + table},
		{name: "cut short", text: both[:len(both)-9], want: table + " | fi_msg_pingpong unreadable", says: "cut short"},
		{name: "without its arguments", text: row, says: "--benchmark"},
		{name: "in bits", text: "--- # fi_msg_bw -m\n- { xfer_size: 64, iterations: 1, total: 64, time: 0.1, Gb/sec: 0.008000, usec/xfer: 64.000000 }\n", want: "fi_msg_bw: bandwidth 64=1"},
		{name: "an older report", text: "- name:   fi_msg_bw -p tcp\n  result: Pass\n  server_stdout: |\n" + fabtests, want: "fi_msg_bw provider=tcp: bandwidth 64=8"},
		{name: "the report of runfabtests.sh", text: entry("fi_rma_bw", "Notrun", "") + entry("fi_msg_bw", "Pass", fabtests) + entry("fi_rdm_pingpong", "Fail", ""),
			want: "fi_msg_bw provider=tcp: bandwidth 64=8 | fi_rdm_pingpong failed"},
	})
	if got := read(t, both).Tables; got[0].Launch == "" || got[0].Launch != got[1].Launch {
		t.Errorf("a server and its client are the launches %q and %q", got[0].Launch, got[1].Launch)
	}
	if got := read(t, strings.ReplaceAll(both, "tcp :", "tcp n1 :")).Tables; got[0].Launch == got[1].Launch {
		t.Error("two clients are one launch")
	}
}
