package analysis

import (
	"fmt"
	"strings"
	"testing"

	"benchline/internal/model"
)

func TestABandIsExplainedByTheTableThatItsMessagesUsed(t *testing.T) {
	const plain, fast = "intra-node tagged message by ucp_tag_send* from host memory", "intra-node tagged message by ucp_tag_send*(fast-completion) from host memory"
	table := func(kind, subject, below string, threshold model.Size, above, via string) []model.LibraryChoice {
		return []model.LibraryChoice{
			{Kind: kind, Subject: subject, To: threshold - 1, Value: below, Via: via},
			{Kind: kind, Subject: subject, From: threshold, To: model.NoSize, Value: above, Via: via},
		}
	}
	ucx := func(subject string, threshold model.Size) []model.LibraryChoice {
		return table("protocol", subject, "eager", threshold, "rendezvous read", "sysv/memory")
	}
	used := ucx(plain, 512)
	used[0].Used = true
	join := func(tables ...[]model.LibraryChoice) (all []model.LibraryChoice) {
		for _, table := range tables {
			all = append(all, table...)
		}
		return all
	}
	self := strings.Replace(fast, "intra-node", "self", 1)
	before := join(ucx(self, 8192), ucx(plain, 8192), ucx(fast, 8192))
	after := join(ucx(self, 128), ucx(plain, 512), ucx(fast, 256))
	for name, c := range map[string]struct {
		benchmark  string
		base, head []model.LibraryChoice
		want       string
	}{
		"blocking sends":            {"osu_latency", before, after, "256-1024 eager>rendezvous read"},
		"a window of sends":         {"osu_bw", before, after, "512-1024 eager>rendezvous read"},
		"counted messages":          {"osu_latency", before, join(used, ucx(fast, 256)), "512-1024 eager>rendezvous read"},
		"outside the band":          {"osu_latency", before, ucx(fast, 2048), ""},
		"another operation":         {"osu_put_latency", before, after, ""},
		"one side is silent":        {"osu_latency", nil, after, ""},
		"no like table":             {"osu_latency", ucx(self, 8192), after, ""},
		"ranks disagree":            {"osu_latency", before, join(ucx(fast, 256), ucx(fast, 1024)), "1024-1024 eager>rendezvous read"},
		"older thresholds":          {"osu_latency", table("protocol", fast, "eager", 512, "rendezvous", ""), after, "256-256 eager>rendezvous read"},
		"another transport":         {"osu_latency", before, table("protocol", fast, "eager", 8192, "rendezvous", "tcp/lo"), "128-1024 eager over sysv>eager over tcp"},
		"the right collective":      {"osu_iallreduce", table("algorithm", "allreduce", "A", 256, "B", ""), table("algorithm", "allreduce", "A", 512, "B", ""), "256-256 B>A"},
		"a collective's namesake":   {"osu_allreduce", table("algorithm", "reduce", "A", 256, "B", ""), table("algorithm", "reduce", "A", 512, "B", ""), ""},
		"an unnamed collective":     {"nccl_perf", table("algorithm", "allreduce", "A", 256, "B", ""), table("algorithm", "allreduce", "A", 512, "B", ""), "256-256 B>A"},
		"an unnamed gather":         {"nccl_perf", table("algorithm", "allgather", "A", 256, "B", ""), table("algorithm", "allgather", "A", 512, "B", ""), ""},
		"sizes counted differently": {"osu_allgather", table("algorithm", "allgather", "A", 256, "B", ""), table("algorithm", "allgather", "A", 512, "B", ""), ""},
	} {
		launch := func(choices []model.LibraryChoice) []model.Curve {
			return []model.Curve{{Origin: model.Origin{Context: &model.Context{Internals: &model.Internals{Choices: choices}}}, Sizes: []model.Size{64, 128, 256, 512, 1024, 2048}}}
		}
		var got []string
		for _, e := range explained(&model.Series{Benchmark: c.benchmark}, []model.Band{{From: 128, To: 1024}}, launch(c.base), launch(c.head))[0].Explanations {
			got = append(got, fmt.Sprintf("%s-%s %s>%s", e.From.Number(), e.To.Number(), e.Base, e.Head))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestUCCsMapIsThatOfTheBenchmarksMemory(t *testing.T) {
	maps := map[string][]model.LibraryChoice{}
	for _, memory := range []string{"host", "cuda", "cudamanaged", "rocm"} {
		maps["allreduce in "+memory+" memory"] = []model.LibraryChoice{{Kind: "algorithm"}}
	}
	for memory, want := range map[string]string{"": "host", "cuda": "cuda", "cuda-managed": "cudamanaged", "rocm": "rocm"} {
		series := &model.Series{Benchmark: "osu_allreduce", Params: map[string]string{"memory": memory}}
		if _, got, _ := pickSubjects(series, maps, maps); got != "allreduce in "+want+" memory" {
			t.Errorf("%q: %s", memory, got)
		}
	}
}
