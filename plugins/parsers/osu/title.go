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
	name := strings.Join(fields[1:test], " ")
	if i := slices.IndexFunc(fields[1:test], hasAccelerator); i >= 0 {
		_, accelerator, _ := strings.Cut(fields[1+i], "-")
		t.accelerator, name = acceleratorOf(accelerator), strings.Replace(name, "-"+accelerator, "", 1)
	}
	for word := range strings.SplitSeq(lines.Slug(strings.ReplaceAll(name, "++", "xx")), "_") {
		switch word {
		case "mpi", "mpi2", "one", "sided", "personalized", "exchange", "non", "s":
		case "cuda", "rocm", "openacc", "sycl", "ze", "managed":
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

// hasAccelerator reports whether a word of a title is like MPI-CUDA or MPI_Put-ZE. Vendors' builds add their own.
func hasAccelerator(word string) bool {
	library, accelerator, _ := strings.Cut(word, "-")
	return (strings.HasPrefix(library, "MPI") || strings.HasSuffix(library, "CCL")) && len(accelerator) > 1 && accelerator == strings.ToUpper(accelerator)
}

func acceleratorOf(word string) string {
	accelerator := lines.Slug(word)
	if accelerator == "level_zero" || accelerator == "levelzero" || accelerator == "l0" {
		return "ze"
	}
	return accelerator
}

// neighborOf names the neighbourhood collective that prints a plain one's title.
func neighborOf(benchmark string) string {
	if strings.Contains(benchmark, "neighbor") {
		return benchmark
	}
	return strings.Replace(benchmark, "all", "neighbor_all", 1)
}

// overlapOf names the OpenSHMEM overlap test that prints a plain one's title.
func overlapOf(benchmark string) string {
	if strings.Contains(benchmark, "_get") {
		return "osu_oshm_get_overlap"
	}
	return "osu_oshm_put_overlap"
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
	return strings.HasPrefix(benchmark, "osu_oshm_") && (strings.HasPrefix(program, benchmark) || program == overlapOf(benchmark)) ||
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
func (t title) unprintedDatatype(traits *traits) string {
	switch {
	case traits.typeless:
		return ""
	case !traits.reduction:
		return "MPI_CHAR"
	case len(t.version) > 1 && t.version[1] == '.' && t.version < "7.1":
		return "MPI_FLOAT"
	}
	return ""
}

func holdsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
