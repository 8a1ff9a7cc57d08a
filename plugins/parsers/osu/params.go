package osu

import (
	"cmp"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// describe adds the params that no single line states.
func (p *parser) describe(t *table.Table) {
	launch := p.launch
	t.Infer("datatype", launch.unprintedDatatype())
	if launch.validation > 0 {
		t.Param("validation", "on")
	}
	if launch.derived {
		t.Infer("derived_datatype", cmp.Or(launch.command.Option("-D", "--ddt"), "yes"))
	}
	if window := launch.command.Option("-W", "--window-size"); lines.IsWhole(window) && window != "64" {
		t.Infer("window_size", window)
	}
	p.describeMemory(t)
	if isCollective(t.Benchmark) {
		t.Infer("ranks", launch.command.Ranks())
		t.NeedRanks()
	}
}

// describeMemory says where the buffers were. A CUDA title alone does not: a
// point-to-point test may keep either of its two in host memory.
func (p *parser) describeMemory(t *table.Table) {
	launch := p.launch
	if launch.accelerator == "" {
		return
	}
	var sides []string
	for _, field := range strings.Fields(launch.buffers) {
		if side := launch.memoryOf(strings.Trim(field, "()")); side != "" && field[0] == '(' {
			sides = append(sides, side)
		}
	}
	if args := launch.command.Args; len(sides) != 2 && len(args) >= 2 {
		sides = []string{launch.memoryOf(args[len(args)-2]), launch.memoryOf(args[len(args)-1])}
	}
	switch {
	case len(sides) == 2 && !slices.Contains(sides, ""):
		if memory := strings.Join(slices.Compact(sides), ","); memory != "host" {
			t.Param("memory", memory)
		}
	case isCollective(t.Benchmark) && !strings.Contains(t.Benchmark, "multi_lat") || strings.Contains(t.Benchmark, "xccl"):
		t.Param("memory", launch.accelerator)
	default:
		t.Need("memory", "runs with buffers on either side", launch.accelerator+" (or "+launch.accelerator+",host)")
		t.Infer("memory", launch.accelerator+"-unstated")
	}
}

func (l *launch) memoryOf(letters string) string {
	switch letters {
	case "H":
		return "host"
	case "D":
		return l.accelerator
	case "M":
		return "managed"
	case "MD":
		return "managed-device"
	case "MH":
		return "managed-host"
	}
	return ""
}
