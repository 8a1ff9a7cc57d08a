package collector

import (
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
)

// name is the program's, or that of the module that Python runs.
func (c *invocation) name() string {
	if len(c.args) > 1 && c.args[0] == "-m" && strings.HasPrefix(filepath.Base(c.program), "python") {
		return c.args[1]
	}
	if c.program == "" {
		return filepath.Base(c.launcher)
	}
	return filepath.Base(c.program)
}

// verbsTransport is rc for ibv_rc_pingpong, whose output does not say.
func (c *invocation) verbsTransport() string {
	if words := strings.Split(c.name(), "_"); len(words) == 3 && words[0] == "ibv" && words[2] == "pingpong" {
		return words[1]
	}
	return ""
}

func (c *invocation) isPerftest() bool {
	name := c.name()
	return strings.HasPrefix(name, "ib_") && (strings.HasSuffix(name, "_bw") || strings.HasSuffix(name, "_lat"))
}

// benchmark is the name that a parser would give the program's tables, if it is certain.
func (c *invocation) benchmark() string {
	switch name := c.name(); {
	case name == "mpi4py.bench" && len(c.args) > 2:
		return "mpi4py_" + c.args[2]
	case strings.Contains(name, "."):
	case strings.HasPrefix(name, "osu_"), c.isPerftest(), name == "ucx_perftest", name == "ucc_perftest", name == "fi_pingpong":
		return name
	case c.verbsTransport() != "":
		return "ibv_pingpong"
	case strings.HasSuffix(name, "_perf"):
		return "nccl_perf"
	case strings.HasPrefix(name, "IMB-") && len(c.args) > 0 && c.args[0] != "" && !strings.HasPrefix(c.args[0], "-") && (len(c.args) == 1 || strings.HasPrefix(c.args[1], "-")):
		return "imb_" + strings.ToLower(c.args[0])
	}
	return ""
}

// twoSided describes the options of a tool that is run as a server and a client.
type twoSided struct {
	// addressing options take a value that varies by job, and named ones a value that is a word.
	addressing, named []string
}

func (c *invocation) twoSided() (twoSided, bool) {
	ports := []string{"-p", "--port"}
	switch {
	case c.verbsTransport() != "":
		return twoSided{ports, []string{"-d", "--ib-dev"}}, true
	case c.isPerftest():
		return twoSided{
			append(ports, "--source_ip", "--out_json_file"),
			[]string{"-d", "--ib-dev", "-c", "--connection", "-A", "--atomic_type", "--output", "--rate_units", "--rate_limit_type"},
		}, true
	case c.name() == "ucx_perftest":
		return twoSided{ports, []string{"-t", "-d", "-x", "-D", "-m", "-b", "-M", "-A", "-E"}}, true
	case c.name() == "fi_pingpong":
		return twoSided{[]string{"-B", "-P", "-s"}, []string{"-p", "-e", "-d", "-f", "-m", "-S"}}, true
	}
	return twoSided{}, false
}

// tuning returns the arguments that shape the measurement. Peers, ports and
// folders differ from job to job, and would start a new series each time.
func (c *invocation) tuning() (args, peers []string) {
	tool, paired := c.twoSided()
	rest := c.args
	if c.name() != filepath.Base(c.program) && len(rest) > 1 {
		rest = rest[2:]
	}
	for i := 0; i < len(rest); i++ {
		word, previous := rest[i], ""
		if i > 0 {
			previous = rest[i-1]
		}
		name, _, joined := strings.Cut(word, "=")
		_, err := netip.ParseAddr(word)
		isValue := slices.Contains(tool.named, previous) || strings.HasPrefix(previous, "-") && strings.IndexAny(word, "0123456789") == 0
		switch {
		case slices.Contains(tool.addressing, name):
			if !joined {
				i++
			}
		case len(word) > 2 && slices.Contains(tool.addressing, word[:2]):
		case err == nil, paired && !isValue && !strings.HasPrefix(word, "-"):
			peers = append(peers, word)
		default:
			args = append(args, withoutFolder(word))
		}
	}
	return args, peers
}

// withoutFolder shortens a path, or the path in name=path, to its last element.
func withoutFolder(word string) string {
	name, value := "", word
	if i := strings.IndexByte(word, '='); i >= 0 {
		name, value = word[:i+1], word[i+1:]
	}
	if filepath.IsAbs(value) || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") {
		return name + filepath.Base(value)
	}
	return word
}
