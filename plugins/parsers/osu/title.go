package osu

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
)

// title is what a line such as "OSU MPI-CUDA Allreduce Latency Test v7.4" says.
type title struct {
	benchmark   string
	version     string
	accelerator string
	// loose is set if the line is not quite as OSU prints it, and may be someone's heading.
	loose bool
}

// names maps a title's telling words to the executable, where they differ.
var names = [][2]string{
	{"bandwidth", "bw"}, {"bi_directional_bandwidth", "bibw"}, {"bidirectional_bandwidth", "bibw"},
	{"multiple_bandwidth_message_rate", "mbw_mr"}, {"multi_bw_message_rate", "mbw_mr"},
	{"multi_latency", "multi_lat"}, {"multi_threaded_latency", "latency_mt"}, {"multi_process_latency", "latency_mp"},
	{"put_bandwidth", "put_bw"}, {"get_bandwidth", "get_bw"}, {"put_bi_directional_bandwidth", "put_bibw"},
	{"accumulate_latency", "acc_latency"}, {"get_accumulate_latency", "get_acc_latency"},
	{"fetch_and_op_latency", "fop_latency"}, {"compare_and_swap_latency", "cas_latency"},
	{"hello_world", "hello"}, {"atomic_operation_rate", "atomics"},
	{"put_message_rate", "put_mr"}, {"get_message_rate", "get_mr"},
	{"put_nb_message_rate", "put_mr_nb"}, {"get_nb_message_rate", "get_mr_nb"},
	{"latency", "latency"}, {"put_latency", "put_latency"}, {"get_latency", "get_latency"},
	{"partitioned_latency", "partitioned_latency"},
}

func readTitle(fields []string) (t title, ok bool) {
	test := slices.Index(fields, "Test")
	if test < 2 || fields[0] != "OSU" {
		return t, false
	}
	switch rest := fields[test+1:]; {
	case len(rest) > 0 && rest[0][0] == 'v' && !strings.Contains(rest[0], "#"):
		t.version, t.loose = rest[0][1:], len(rest) > 1
	case len(rest) == 2 && rest[0] == "(Version":
		t.version = strings.TrimSuffix(rest[1], ")")
	case len(rest) > 0:
		return t, false
	default:
		t.loose = true
	}
	var family, nonBlocking, persistent string
	var words []string
	for word := range strings.SplitSeq(lines.Slug(strings.ReplaceAll(strings.Join(fields[1:test], " "), "++", "xx")), "_") {
		switch word {
		case "mpi", "mpi2", "one", "sided", "personalized", "exchange", "non", "s":
		case "cuda", "rocm", "openacc", "sycl", "managed":
			t.accelerator = word
		case "nccl", "rccl", "xccl":
			family = "xccl_"
		case "openshmem":
			family = "oshm_"
		case "upc", "upcxx":
			family = word + "_"
		case "blocking", "nonblocking":
			nonBlocking = "i"
		case "persistent":
			persistent = "_persistent"
		case "neighborhood":
			words = append(words, "neighbor")
		default:
			words = append(words, word)
		}
	}
	t.benchmark = "osu_" + family + nonBlocking + executable(family, strings.Join(words, "_")) + persistent
	return t, len(words) > 0 && (!t.loose || isProgram(t.benchmark))
}

func executable(family, words string) string {
	for _, name := range names {
		if name[0] == words {
			return name[1]
		}
	}
	words = strings.Replace(strings.TrimSuffix(words, "_latency"), "all_to_all", "alltoall", 1)
	switch {
	case family == "upc_" && isCollective(words):
		return "all_" + strings.NewReplacer("gatherall", "gather_all", "alltoall", "exchange").Replace(words)
	case words == "broadcast" && family != "oshm_":
		return "bcast"
	}
	return words
}

// sharesTitle reports whether a program prints the title of another benchmark.
func sharesTitle(program, benchmark string) bool {
	switch benchmark {
	case "osu_bw":
		return strings.HasPrefix(program, "osu_bw_")
	case "osu_latency", "osu_bibw":
		return program == benchmark+"_persistent"
	case "osu_alltoallw", "osu_ialltoallv", "osu_ialltoallw":
		return strings.HasPrefix(program, "osu_") && strings.HasSuffix(program, "alltoallw")
	}
	return strings.HasPrefix(benchmark, "osu_oshm_") && strings.HasPrefix(program, benchmark) ||
		strings.HasPrefix(benchmark, "osu_upc") && strings.HasPrefix(program, "osu_upc")
}

// isProgram tells OSU's executables from folders and files such as osu_results.
func isProgram(name string) bool {
	return isCollective(name) || holdsAny(name, "latency", "_bw", "_bibw", "_mbw_mr", "_oshm_", "_upc", "_init", "_hello")
}

func isCollective(benchmark string) bool {
	return holdsAny(benchmark, "reduce", "gather", "scatter", "alltoall", "bcast", "broadcast", "barrier", "collect", "exchange", "multi_lat")
}

// unprintedDatatype is the type that releases before 7.1 used without saying,
// so that their tables meet those of later releases that did the same work.
func (t title) unprintedDatatype() string {
	switch {
	case holdsAny(t.benchmark, "barrier", "init", "oshm", "upc", "xccl", "fop", "cas"):
		return ""
	case !strings.Contains(t.benchmark, "reduce"):
		return "MPI_CHAR"
	case len(t.version) > 1 && t.version[1] == '.' && t.version < "7.1":
		return "MPI_FLOAT"
	}
	return ""
}

func holdsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
