package imb

import (
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// options are those of the calling sequence that change what every benchmark does.
var options = []lines.Option{
	{Param: "off_cache", Names: "-off_cache"},
	{Param: "map", Names: "-map"},
	{Param: "layout", Names: "-contig_type", Default: "base"},
	{Param: "thread_level", Names: "-thread_level", Default: "single"},
	{Param: "stride", Names: "-stride", Default: "0"},
	{Param: "pause", Names: "-pause"},
}

// switchOf reads an option that takes on, off or one of their like, and is "" for its default.
func switchOf(calling lines.Command, name, usual string) string {
	value := calling.Option(name)
	switch value {
	case "1", "enable", "yes":
		value = "on"
	case "0", "disable", "no":
		value = "off"
	}
	if value == usual {
		return ""
	}
	return value
}

func (p *parser) describeCalling(t *table.Table) {
	calling := p.launch.calling
	if len(calling.Args) == 0 {
		calling = p.launched
	}
	t.InferOptions(calling, options)
	name := strings.TrimPrefix(t.Benchmark, "imb_")
	switch {
	case strings.Contains(name, "band"):
		t.Infer("window_size", calling.Option("-window_size"))
	case strings.Contains(name, "ping") || name == "sendrecv" || name == "exchange":
	default:
		t.Infer("root_shift", switchOf(calling, "-root_shift", "off"))
		t.Infer("sync", switchOf(calling, "-sync", "on"))
		t.Infer("imb_barrier", switchOf(calling, "-imb_barrier", "off"))
	}
}

// describeHosts gives a table the hosts of the ranks that took part, which are the first unless -map reorders them.
func (p *parser) describeHosts(t *table.Table) {
	ranks, _ := strconv.Atoi(t.Value("ranks"))
	if ranks > 0 && ranks <= len(p.launch.hosts) && t.Value("map") == "" && t.Value("groups") == "" {
		t.Hosts = p.launch.hosts[:ranks]
	} else if ranks == len(p.launch.hosts) || t.Value("groups") != "" {
		t.Hosts = p.launch.hosts
	}
}

// describe adds the launch's params. Defaults are left unsaid, so that a table
// pasted without its banner stays in its series.
func (p *parser) describe(t *table.Table) {
	t.Version = p.launch.version
	t.Param("suite", p.launch.suite)
	if table.Index(t.Columns, "latency") >= 0 && table.Index(t.Columns, "message_rate") >= 0 && !strings.HasSuffix(t.Benchmark, "mt") {
		t.Param("suite", "p2p")
	}
	p.describeCalling(t)
	p.describeHosts(t)
	// The GPU build's "host" is pinned by the driver, and its "cpu" is what other builds use.
	if p.launch.memory != "cpu" {
		t.Infer("memory", p.launch.memory)
	}
	if strings.Contains(t.Benchmark, "reduce") || strings.Contains(t.Benchmark, "accumulate") {
		if p.launch.reductionType != "MPI_FLOAT" {
			t.Param("datatype", p.launch.reductionType)
		}
	} else if p.launch.datatype != "MPI_BYTE" && !strings.HasSuffix(t.Benchmark, "barrier") {
		t.Param("datatype", p.launch.datatype)
	}
	t.NeedRanks()
}
