package selection

import (
	"strconv"
	"strings"

	"benchline/plugins/sdk"
)

// uccScores reads the score map: "Allreduce:", then "Host: {0..4095}:TL_UCP:10 {4K..inf}:TL_UCP:10".
func (r *reader) uccScores(line string) bool {
	_, message, ok := strings.Cut(line, " INFO ")
	fields := strings.Fields(message)
	if !ok || !strings.Contains(line, " UCC ") || len(fields) == 0 {
		return false
	}
	name, isHeading := strings.CutSuffix(strings.ToLower(fields[0]), ":")
	switch {
	case !isHeading:
		return strings.HasPrefix(name, "=====")
	case len(fields) == 1:
		r.ucc = name
		return true
	}
	for _, field := range fields[1:] {
		sizes, rest, _ := strings.Cut(strings.TrimPrefix(field, "{"), "}:")
		from, to, ok := sizeRange(sizes)
		if !ok || r.ucc == "" {
			return false
		}
		// The score only ranks the candidates. At the debug level, the algorithm's function follows it.
		component, score, _ := strings.Cut(rest, ":")
		_, function, _ := strings.Cut(score, "=")
		r.report(sdk.Choice{Kind: "algorithm", Subject: r.ucc + " in " + name + " memory", From: from, To: to, Value: strings.TrimSpace(component + " " + function)})
	}
	return true
}

// In the order of NCCL's numbers, which it printed before 2.24.
var (
	ncclAlgorithms = []string{"Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT"}
	ncclProtocols  = []string{"LL", "LL128", "Simple"}
)

// ncclAlgorithm reads "[AllReduce: ]1024 Bytes -> Algo RING proto LL".
func (r *reader) ncclAlgorithm(line string) bool {
	before, after, ok := strings.Cut(line, " Bytes -> Algo ")
	if !ok {
		return false
	}
	lead, chosen := strings.Fields(before), strings.Fields(after)
	if len(lead) == 0 || len(chosen) < 3 || chosen[1] != "proto" {
		return true
	}
	bytes, ok := size(lead[len(lead)-1])
	subject := ""
	if len(lead) > 1 && strings.HasSuffix(lead[len(lead)-2], ":") {
		subject = strings.ToLower(strings.TrimSuffix(lead[len(lead)-2], ":"))
	}
	if ok {
		r.report(sdk.Choice{Kind: "algorithm", Subject: subject, From: bytes, To: bytes, Value: ncclName(ncclAlgorithms, chosen[0]) + " with " + ncclName(ncclProtocols, chosen[2])})
	}
	return true
}

// ncclName gives 1 and RING one spelling.
func ncclName(names []string, text string) string {
	for number, name := range names {
		if text == strconv.Itoa(number) || strings.EqualFold(strings.ReplaceAll(text, "_", ""), name) {
			return name
		}
	}
	return text
}
