package osu

import (
	"cmp"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// settingsOf sums up what describe takes from a command.
func settingsOf(c lines.Command) string {
	return strings.Join(append(buffersOf(c), windowOf(c), c.Option("-D", "--ddt"), c.Switch("-l", "--in-place")), "/")
}

// windowOf is "" for the default.
func windowOf(c lines.Command) string {
	if window := c.Option("-W", "--window-size"); lines.IsWhole(window) && window != "64" {
		return window
	}
	return ""
}

// buffersOf returns the letters that place the two buffers. Options may stand on either side of them.
func buffersOf(c lines.Command) (letters []string) {
	for _, arg := range c.Args {
		if arg = strings.Trim(arg, `"';`); slices.Contains([]string{"H", "D", "M", "MD", "MH"}, arg) {
			letters = append(letters, arg)
		}
	}
	return letters
}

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
	t.Infer("window_size", windowOf(launch.command))
	p.describeMemory(t)
	if isCollective(t.Benchmark) {
		t.Infer("in_place", launch.command.Switch("-l", "--in-place"))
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
	if letters := buffersOf(launch.command); len(sides) != 2 && len(letters) == 2 {
		sides = []string{launch.memoryOf(letters[0]), launch.memoryOf(letters[1])}
	}
	switch {
	case len(sides) == 2:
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
