package explain

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/experiment"
	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/internal/tuning"
	"benchline/internal/words"
)

// setupOf gathers what the bug templates of UCX and Open MPI ask for, on the machine that launches.
func setupOf(ctx context.Context, baseCommand, headCommand *collector.Benchmark, base, head tuning.Side) (facts []model.SetupFact) {
	add := func(name, text string) {
		if text = strings.TrimSpace(text); text != "" {
			facts = append(facts, model.SetupFact{Name: name, Text: text})
		}
	}
	both := func(name string, of func(*collector.Benchmark, tuning.Side) string) {
		if was, is := of(baseCommand, base), of(headCommand, head); was == is {
			add(name, is)
		} else {
			add(name+", base", was)
			add(name+", head", is)
		}
	}
	both("Command", func(b *collector.Benchmark, _ tuning.Side) string { return b.Metadata.Info["command"] })
	both("Versions", func(b *collector.Benchmark, _ tuning.Side) string { return words.Stack(b.Metadata.Stack) })
	both("Variables and MCA parameters", func(_ *collector.Benchmark, s tuning.Side) string {
		var all []string
		for _, name := range slices.Sorted(maps.Keys(s.Stated)) {
			if !tuning.IsOption(name) {
				all = append(all, launch.Quote([]string{name + "=" + s.Stated[name]}))
			}
		}
		return strings.Join(all, " ")
	})
	both("UCX library", func(b *collector.Benchmark, _ tuning.Side) string {
		return words.Join(", revision ", b.Metadata.Info["ucx_library"], b.Metadata.Info["ucx_revision"])
	})
	both("UCX configured with", func(_ *collector.Benchmark, s tuning.Side) string { return s.Effective["ucx.configure"] })
	both("Open MPI installed as", func(b *collector.Benchmark, _ tuning.Side) string {
		if b.Metadata.Stack["openmpi"] == "" {
			return ""
		}
		return valueAfter(b.Ask(ctx, "ompi_info"), "Package:")
	})
	both("Open MPI configured with", func(_ *collector.Benchmark, s tuning.Side) string { return s.Effective["openmpi.configure"] })
	add("Operating system", words.Join(", ", strings.Trim(valueAfter(fileText("/etc/os-release"), "PRETTY_NAME="), `"`), headCommand.Ask(ctx, "uname", "-srvm")))
	add("Processor", strings.TrimLeft(valueAfter(fileText("/proc/cpuinfo"), "model name"), ": "))
	add("Load average", strings.Join(strings.SplitN(fileText("/proc/loadavg")+"   ", " ", 4)[:3], " "))
	add("Hosts", headCommand.Metadata.Info["hosts"])
	add("Network", headCommand.Metadata.Info["transport"])
	add("GPUs and their driver", headCommand.Ask(ctx, "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"))
	add("Kernel modules for GPUDirect", loadedModules("nv_peer_mem", "nvidia_peermem", "gdrdrv"))
	add("RDMA driver", cmp.Or(headCommand.Ask(ctx, "ofed_info", "-s"), headCommand.Ask(ctx, "rpm", "-q", "libibverbs"), headCommand.Ask(ctx, "dpkg-query", "-W", "libibverbs1")))
	add("ibstat", headCommand.Ask(ctx, "ibstat"))
	if headCommand.Metadata.Stack["ucx"] != "" {
		add("ucx_info -d, for the transports that head allows", devices(ctx, headCommand, head))
	}
	return facts
}

// devices asks for one transport at a time, as ucx_info opens each whatever UCX_TLS says.
func devices(ctx context.Context, b *collector.Benchmark, side tuning.Side) string {
	var text strings.Builder
	for _, transport := range side.Transports() {
		// It would listen on every interface.
		if transport == "tcp" && side.Stated["UCX_NET_DEVICES"] != "" {
			continue
		}
		said, _, _ := strings.Cut(b.Ask(ctx, "ucx_info", "-d", "-t", transport), "# Connection manager")
		if strings.Contains(said, "Transport: "+transport) {
			text.WriteString(said)
		}
	}
	return text.String()
}

func loadedModules(names ...string) string {
	loaded := fileText("/proc/modules")
	return strings.Join(filter(names, func(name string) bool { return valueAfter(loaded, name+" ") != "" }), ", ")
}

func fileText(path string) string {
	text, _ := os.ReadFile(path) // Not every system has it.
	return string(text)
}

func valueAfter(text, start string) string {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), start); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// otherDifferences names what the commands differ in that is no setting, such as their arguments.
func otherDifferences(c *model.Comparison, base, head *collector.Benchmark) (keys []string) {
	if base.Program() != head.Program() {
		keys = append(keys, "the program")
	}
	was, is := base.Stated(), head.Stated()
	for _, s := range c.Series {
		for _, d := range s.Differences {
			if name, isLabel := strings.CutPrefix(d.Key, "label."); isLabel && was[name]+is[name]+was["--"+name]+is["--"+name] == "" && !slices.Contains(keys, name) {
				keys = append(keys, name)
			}
		}
	}
	return keys
}

func sameVersions(base, head *experiment.Arm) bool {
	return maps.Equal(base.Metadata().Stack, head.Metadata().Stack)
}
