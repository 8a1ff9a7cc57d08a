package osu

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// options are those that change what a test does, and that it does not print.
var options = []lines.Option{
	{Param: "window_size", Names: "-W --window-size", Default: "64"},
	{Param: "buffers", Names: "-b --buffer-num", Default: "single"},
}

var collectiveOptions = []lines.Option{
	{Param: "in_place", Names: "-l --in-place", IsSwitch: true},
	{Param: "root", Names: "-k --root-rank", Default: "fixed:0"},
	{Param: "neighborhood", Names: "-N --nbr"},
	{Param: "test_calls", Names: "-t --num_test_calls --num-test-calls"},
	{Param: "compute_target", Names: "-r --cuda-target", Default: "cpu"},
}

func commandOf(l *lines.Line) (lines.Command, bool) {
	c, ok := l.Command("osu_", "")
	return c, ok && isProgram(c.Program)
}

// settingsOf sums up what describe takes from a command.
func settingsOf(c lines.Command) string {
	return strings.Join(append(buffersOf(c), c.Option("-D", "--ddt"), c.Option("-d", "--accelerator")), "/") +
		lines.SumUp(c, options) + lines.SumUp(c, collectiveOptions)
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
	launch, traits := p.launch, p.traitsOf(t.Benchmark)
	t.Infer("datatype", launch.unprintedDatatype(traits))
	if launch.validation > 0 {
		t.Param("validation", "on")
	}
	if launch.derived {
		t.Infer("derived_datatype", cmp.Or(launch.command.Option("-D", "--ddt"), "yes"))
	}
	t.InferOptions(launch.command, options)
	p.describeMemory(t)
	if traits.collective {
		t.InferOptions(launch.command, collectiveOptions)
		if len(t.Hosts) > 0 {
			t.Infer("ranks", strconv.Itoa(len(t.Hosts)))
		}
		t.NeedRanks()
	}
}

// describeMemory says where the buffers were. A CUDA title alone does not: a
// point-to-point test may keep either of its two in host memory.
func (p *parser) describeMemory(t *table.Table) {
	launch := p.launch
	if accelerator := launch.command.Option("-d", "--accelerator"); launch.accelerator == "" && accelerator != "" || accelerator == "managed" {
		launch.accelerator = acceleratorOf(accelerator)
	}
	if launch.accelerator == "" && launch.buffers != "" {
		launch.accelerator = "device"
	}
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
		if t.Rows() > 0 && !t.Knows("memory") {
			p.report.WarnOnce(t.Line, "the text does not state where the buffers were, so runs with them on either side would share a series; add --param memory="+
				launch.accelerator+" (or "+launch.accelerator+",host)")
		}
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
