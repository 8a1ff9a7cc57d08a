package main

import "testing"

func TestATableIsTheSameHoweverItIsSaved(t *testing.T) {
	var promises []promise
	for name, text := range map[string]string{
		"plain":          "size,latency_us\n8,1.5\n1024,1234.25\n",
		"semicolons":     "sep=;\nSize;Latency (µs)\n8;1,5\n1.024;1.234,25\n",
		"tabs and title": "Nightly, March\n\nBytes\tLatency [us]\t\n8\t1.5\t\n1,024\t1,234.25\t\nTotal\t1235.75\t\n",
		"quoted":         "\"size\",\"note\",\"latency in us\"\n\"8\",\"a, \"\"b\"\"\nc\",\"1,5\"\n\"1 024\",,\"1234,25\"\n",
		"units row":      "size,latency\nKiB,ms\n0.0078125,0.0015\n1,1.23425\n",
		"units in cells": "size,latency\n8 B,1500 ns\n1K,1.23425 ms\n",
		"Markdown":       "| size | **latency (us)** |\n|---:|---:|\n| 8 | 1.5 |\n| 1024 | 1234.25 |\n",
		"long":           "size,metric,value,unit\n8,latency,1.5,us\n1024,latency,1234.25,usec\n",
		"pandas":         ",size,latency_us\n0,8.0,1.5\n1,1024.0,1234.25\n",
		"full width":     "size,latency（us）\n８,１.５\n1024,1234.25\n",
		"JSON":           "// nightly\n[{\"size\": 8, \"latency_us\": \"1.5\"},\n {\"latency_us\": 1.23425e3, \"size\": 1024},]\n",
		"JSON columns":   `{"size": [8, 1024], "latency (\u00b5s)": [1.5, 1234.25]}`,
		"JSON of parse":  `{"tables":[{"params":{},"metrics":[{"name":"latency","unit":"us","better":"lower","points":[{"size":8,"value":1.5},{"size":1024,"value":1234.25}]}]}]}`,
	} {
		promises = append(promises, promise{name: name, text: text, hints: []string{"benchmark=halo"}, want: "halo: latency 8=1.5 1024=1234.25"})
	}
	keep(t, promises)
}

func TestUnitsOfAHeaderAreConverted(t *testing.T) {
	for header, want := range map[string]string{
		"bw_MBps": "bw 8=2", "bw (MiB/s)": "bw 8=2.097152", "bw Gb/s": "bw 8=250", "bw_Gbps": "bw 8=250", "bw [GB/sec]": "bw 8=2000",
		"bw_MB_s": "bw 8=2", "bw_gib_per_s": "bw 8=2147.484", "time_s": "time 8=2000000", "avg-lat-ns": "avg_lat 8=0.002",
		"msg_rate (Mpps)": "msg_rate 8=2000000", "MB/s": "bandwidth 8=2", "speed (TFLOPS)": "speed 8=2000", "steps (cells/s)": "steps 8=2",
	} {
		if got := outline(read(t, "test,size,"+header+"\nhalo,8,2\n")); got != "halo: "+want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
}

func TestGeneral(t *testing.T) {
	keep(t, []promise{
		{name: "a repeated size is another launch, and a gap keeps its place", text: "test,size,time_us\na,1,NaN\na,2,2.5\na,1,3.5\na,2,4.5\n", want: "a: time 2=2.5 | a: time 1=3.5 2=4.5"},
		{name: "a first row without a value is no header", text: "test,size,metric,value,unit\na,4K,latency,NaN,ms\na,8K,latency,2.5,ms\n", want: "a: latency 8192=2500"},
		{name: "other columns are params", text: "test,np,algorithm,time_us\na,4,ring,1.5\na,4,tree,2.5\n", want: "a algorithm=ring ranks=4: time =1.5 | a algorithm=tree ranks=4: time =2.5"},
		{name: "no unit is no guess", text: "size,latency\n8,1.5\n", says: "no unit"},
		{name: "nor are bits or bytes", text: "size,bw_mbps\n8,1.5\n", says: "no unit"},
		{name: "nor in words", text: "size,bandwidth_mb_s\n8,1.5\n", says: "no unit"},
		{name: "nor is a separator in doubt", text: "size;time_us\n8;1.234\n16;2\n", says: "thousands"},
		{name: "a bad cell costs only itself", text: "test,size,time_us\na,1,#DIV/0!\na,2,2.5\n", want: "a: time 2=2.5", says: "#DIV/0!"},
		{name: "an unquoted decimal comma is refused", text: "test,size,time_us\na,1,1.5\na,2,2,5\n", want: "a: time 1=1.5", says: "4 cells"},
		{name: "a row cut short is dropped", text: "test,size,time_us\na,1,1.50\na,2,2.25\na,4,3.1", want: "a: time 1=1.5 2=2.25 | a unreadable", says: "cut short"},
		{name: "several versions cannot be one run's", text: "test,ucx,time_us\na,1.15,1.5\na,1.16,2.5\n", want: "a ucx=1.15: time =1.5 | a ucx=1.16: time =2.5", says: "a file for each version"},
		{name: "a table needs a name", text: "size,time_us\n8,1.5\n", want: "unnamed: time 8=1.5", says: "--benchmark"},
		{name: "JSON cut short", text: `[{"size": 8, "time_us": 1.5}, {"size": 16, "time_us": 2`, says: "stops in the middle"},
		{name: "a report is no measurement", text: "benchmark,unit,verdict,size,base,head,change_pct\na,us,pass,8,1.5,1.5,0\n", says: "report"},
		{name: "nor in Markdown", text: "| size | base (us) | head (us) | change |\n|---|---|---|---|\n| 8 B | 1.5 | 3 | +100% |\n", says: "report"},
		{name: "nor in JSON", text: `{"verdict":"pass","unit":"us","points":[{"size":8,"base":1.5,"head":1.5}]}`, says: "report"},
		{name: "other tables are none of ours", text: "name,age\nAda,36\n"},
	})
	if got := read(t, "test,ucx_version,time_us\na,1.16.0,1.5\n"); got.Stack["ucx"] != "1.16.0" || outline(got) != "a: time =1.5" {
		t.Errorf("one version gives the stack %v and %s", got.Stack, outline(got))
	}
}
