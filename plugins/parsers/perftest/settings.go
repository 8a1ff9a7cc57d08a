package perftest

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// options are those that change what a test does. The banner wins where it prints one.
var options = []lines.Option{
	{Param: "events", Names: "-e --events", IsSwitch: true},
	{Param: "huge_pages", Names: "--use_hugepages", IsSwitch: true},
	{Param: "on_demand_paging", Names: "--odp", IsSwitch: true},
	{Param: "rate_limit", Names: "--rate_limit"},
}

// depths are options that only one end prints.
var depths = []lines.Option{{Param: "tx_depth", Names: "-t --tx-depth"}, {Param: "rx_depth", Names: "-r --rx-depth"}}

func commandOf(l *lines.Line) (lines.Command, bool) {
	c, ok := l.Command("ib_", "")
	return c.Unbundled("aFegzRbNCHUOZP"), ok && isProgram(c.Program)
}

// settingsOf sums up what the parser takes from a command, and what a server and its client must agree on.
func settingsOf(c lines.Command) string {
	return strings.Join([]string{
		c.Program, memoryOf(c), c.Option("-c", "--connection"), c.Option("-q", "--qp"), c.Switch("-b", "--bidirectional"), c.Switch("-C", "--report-cycles"),
	}, "/") + lines.SumUp(c, options)
}

var memories = []string{"cuda", "rocm", "neuron", "hl", "mlu", "musa", "opencl"}

func memoryOf(c lines.Command) string {
	for _, memory := range memories {
		if slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(strings.TrimLeft(arg, "-"), "use_"+memory) }) {
			return memory
		}
	}
	return ""
}

func countsCycles(c lines.Command) bool {
	return strings.HasSuffix(c.Program, "_lat") && c.Has("-C", "--report-cycles")
}

// settings are the labels of the banner's lines, each of which may hold two.
var settings = []string{
	"Dual-port", "Device", "Number of qps", "Connection type", "Using SRQ", "Post List", "Mtu", "Link type", "Max inline data",
	"TX depth", "RX depth", "CQ Moderation", "Outstand reads", "Lock-free", "Use ROCm memory", "Use CUDA memory", "Use MUSA memory",
}

func readSettings(l *lines.Line, t *table.Table) {
	switch {
	case l.Truncated:
		return
	case l.Has("Number of qp's running"):
		t.Param("qps", l.After("running"))
	case l.Has("Test with events"):
		t.Param("events", "on")
	}
	if !l.Has(":") {
		return
	}
	if strings.HasPrefix(l.Text, "Recv") {
		t.Param("receive_post_list", l.Value("Recv Post List"))
		return
	}
	for _, label := range settings {
		if _, rest, found := strings.Cut(l.Text, label); found {
			if rest, found = strings.CutPrefix(strings.TrimLeft(rest, " \t"), ":"); found {
				value := strings.TrimLeft(rest, " \t")
				if end := strings.IndexAny(value, " \t"); end >= 0 {
					value = value[:end]
				}
				set(t, lines.Slug(label), strings.TrimSuffix(value, "[B]"))
			}
		}
	}
}

// set records a setting. The device, link and MTU are facts of the machine: a
// change in them is what a comparison should show, and not hide in a new series.
func set(t *table.Table, name, value string) {
	switch name {
	case "number_of_qps":
		t.Param("qps", value)
	case "connection_type":
		t.Param("connection", value)
	case "post_list", "tx_depth", "rx_depth", "cq_moderation":
		t.Param(name, value)
	case "recv_post_list":
		t.Param("receive_post_list", value)
	case "outstand_reads":
		t.Param("outstanding_reads", value)
	case "test_with_events":
		t.Param("events", "on")
	case "dual_port", "using_srq", "lock_free":
		if value == "ON" {
			t.Param(strings.TrimPrefix(name, "using_"), "on")
		}
	case "max_inline_data":
		// Latency tests inline as much as the device allows, and bandwidth tests nothing.
		inlines := t.Benchmark == "ib_send_lat" || t.Benchmark == "ib_write_lat"
		if inlines == (value == "0") {
			t.Param("inline", value)
		}
		t.Info(name, value)
	case "device", "mtu", "link_type":
		t.Info(name, value)
	default:
		memory := strings.TrimSuffix(strings.TrimPrefix(name, "use_"), "_memory")
		if value == "ON" && slices.Contains(memories, memory) {
			t.Param("memory", memory)
		}
	}
}

// dropDefaults leaves unsaid the depths that perftest chooses by itself, so that a
// server's file, which lacks some, meets its client's. It caps them at the iterations.
func dropDefaults(t *table.Table, size, iterations float64) {
	const largestModerated = 8192
	number := func(key string) float64 {
		value, _ := sdk.Number(t.Value(key))
		return value
	}
	tx, rx, moderation := number("tx_depth"), number("rx_depth"), number("cq_moderation")
	usualTX := 1.0
	if strings.HasSuffix(t.Benchmark, "_bw") {
		usualTX = 128
	}
	if tx == usualTX || tx == iterations && tx < usualTX {
		t.DropParam("tx_depth")
	}
	if rx == 512 || rx == iterations || rx == iterations+1 || rx == 16000 {
		t.DropParam("rx_depth")
	}
	if moderation == 100 || moderation == iterations || moderation == tx || moderation == number("post_list") || moderation == 1 && size > largestModerated {
		t.DropParam("cq_moderation")
	}
	if t.Value("outstanding_reads") == "16" {
		t.DropParam("outstanding_reads")
	}
}

// dropDepths is dropDefaults for a table without rows, whose defaults are unknown.
// A failure's params may be incomplete, but must not hold one that its series lacks.
func dropDepths(t *table.Table) {
	for _, key := range []string{"tx_depth", "rx_depth", "cq_moderation", "outstanding_reads"} {
		t.DropParam(key)
	}
}
