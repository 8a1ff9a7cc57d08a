package analysis

import (
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
)

// pickSubjects finds, among the operations that each side printed choices for, the one that a series measures.
func pickSubjects(series *model.Series, base, head map[string][]model.LibraryChoice) (was, is string, ok bool) {
	isUsed := func(c model.LibraryChoice) bool { return c.Used }
	w := workloadOf(series)
	best := func(own, other map[string][]model.LibraryChoice) (pick string, most int) {
		for _, subject := range slices.Sorted(maps.Keys(own)) {
			fit := w.fit(own[subject][0].Kind, subject)
			// Older nccl-tests do not print their collective, but a program of theirs calls only one.
			if len(own) == 1 && series.Benchmark == "nccl_perf" && series.Params["collective"] == "" && own[subject][0].Kind == "algorithm" {
				fit = plausible
			}
			if fit > 0 && (slices.ContainsFunc(own[subject], isUsed) || slices.ContainsFunc(other[subject], isUsed)) {
				fit += counted
			}
			if fit > most {
				pick, most = subject, fit
			}
		}
		return pick, most
	}
	was, baseFit := best(base, head)
	is, headFit := best(head, base)
	if baseFit == 0 || headFit == 0 {
		return "", "", false
	}
	// A side that lacks the right table has no stand-in for it, but the peer may have moved to another node.
	return was, is, was == is || was == "" || is == "" || withoutLocality(was) == withoutLocality(is)
}

// What speaks for a subject. A count of messages outweighs the guess at flags, but not the place:
// every MPI job sends a few messages to itself and to its neighbours as it starts.
const (
	plausible  = 1
	rightFlags = 2
	counted    = 4
	sameNode   = 8
	otherNode  = 16
)

func withoutLocality(subject string) string {
	return strings.TrimPrefix(strings.TrimPrefix(subject, "intra-node "), "inter-node ")
}

// workload is what a benchmark asks of the libraries, as far as its name and params tell.
type workload struct {
	// words are those of its name and params, in lower case.
	words []string
	// operation starts the title of UCX's table, and flags follow the function in it.
	operation, flags string
	// memory is the kind of the sender's, such as cuda, or empty for the host's.
	memory string
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
}

func workloadOf(series *model.Series) workload {
	w := workload{words: wordsOf(series.Benchmark + " " + series.Params["test"] + " " + series.Params["collective"]), operation: "tagged message"}
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(w.words, word) })
	}
	streams := has("bw", "bibw", "mbw", "uniband", "biband")
	switch {
	case has("put"):
		w.operation = "remote memory write"
	case has("get"):
		w.operation = "remote memory read"
	case has("acc", "fop", "cas", "atomics", "add", "fadd", "swap", "cswap", "accumulate"):
		w.operation = "atomic"
	case has("am"):
		w.operation = "active message"
	case has("stream") && has("ucx"):
		w.operation = "stream message"
	case has("sync") && has("ucx"):
		w.operation = "synchronous tagged message"
	case !streams && !has("ucx", "ucc", "pingping", "exchange"):
		// Open MPI's blocking send asks for it, and MPI_Isend does not.
		w.flags = "fast-completion"
	}
	if streams && has("ucx") {
		w.flags = "multi"
	}
	sender, _, _ := strings.Cut(series.Params["memory"], ",")
	if sender != "host" {
		w.memory = strings.Join(wordsOf(sender), "")
	}
	return w
}

// fit scores a subject for the workload. Zero rules it out.
func (w workload) fit(kind, subject string) int {
	locality, title, _ := strings.Cut(subject, " ")
	place, isUCX := map[string]int{"self": 0, "intra-node": sameNode, "inter-node": otherNode}[locality]
	switch {
	case subject == "":
		return plausible
	case strings.HasSuffix(subject, " memory") && strings.Contains(subject, " host memory") == (w.memory != ""):
		return 0
	case kind != "protocol" || !isUCX:
		// UCC has a map for each kind of device memory.
		if !w.names(locality) {
			return 0
		} else if w.memory != "" && strings.HasSuffix(subject, w.memory+" memory") {
			return plausible + rightFlags
		}
		return plausible + 1
	case !strings.HasPrefix(title, w.operation):
		return 0
	}
	_, flags, _ := strings.Cut(title, "(")
	if flags, _, _ = strings.Cut(flags, ")"); flags == w.flags {
		return plausible + rightFlags + place
	} else if flags == "" {
		return plausible + 1 + place
	}
	return plausible + place
}

// names reports whether the benchmark is of an operation. "allreduce" is in all_reduce and iallreduce, and "reduce" in neither.
func (w workload) names(operation string) bool {
	operation = strings.Join(wordsOf(operation), "")
	name := strings.NewReplacer("all reduce", "allreduce", "all gather", "allgather", "reduce scatter", "reducescatter", "broadcast", "bcast").Replace(strings.Join(w.words, " "))
	operation = strings.Replace(operation, "broadcast", "bcast", 1)
	return slices.ContainsFunc(strings.Fields(name), func(word string) bool { return word == operation || word == "i"+operation })
}

// sizesAreMessages is false where a library counts sizes otherwise than the benchmark:
// for a gather or a scatter, one gives a rank's part and the other the whole.
func sizesAreMessages(series *model.Series, kind, subject string) bool {
	switch kind {
	case "protocol":
		return series.Axis == nil
	case "algorithm":
		name := strings.Join(workloadOf(series).words, "") + subject
		return series.Axis == nil && !strings.Contains(name, "gather") && !strings.Contains(name, "scatter") && !strings.Contains(name, "alltoall")
	}
	return true
}
