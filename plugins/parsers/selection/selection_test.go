package selection

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func records(text string) []string {
	list := strings.Split(strings.TrimSpace(strings.ReplaceAll(Parser.Run(text), "\t", "|")), "\n")
	slices.Sort(list)
	return slices.DeleteFunc(list, func(record string) bool { return record == "" })
}

const (
	tagged    = "choice|protocol|intra-node tagged message by ucp_tag_send*"
	nothing   = "warning|0|no measurement: the text holds only a library's choices or configuration"
	uccPrefix = "[1719127273.561115] [n3:116663:0] ucc_coll_score_map.c:201  UCC  INFO  "
)

func TestEachFormatGivesItsRecords(t *testing.T) {
	for name, c := range map[string]struct {
		text  string
		count int
		want  []string
	}{
		"layout A": {sample(t, "layout-a.txt"), 18, []string{
			tagged + " from host memory|5742|-|rendezvous zero-copy read from remote|cma/memory|-",
			tagged + "(fast-completion) from host memory|8249|262143|multi-frag eager copy-in copy-out|sysv/memory|-",
			"choice|protocol|self tagged message by ucp_tag_send*(fast-completion) from host memory|262144|-|rendezvous copy from mapped remote memory|self/memory|-",
		}},
		"layout B with counts": {sample(t, "layout-b-used.txt"), 4, []string{tagged + "(fast-completion) from host memory|0|92|eager short|sysv/memory|used"}},
		"layout A with counts, and no locality": {
			"# | 0x5 ep_cfg[0] | tagged message by ucp_tag_send*() from host memory |\n# | 12  0 | eager short | sysv/memory |\n# | 0  1..inf | eager copy-in copy-out | sysv/memory |\n" +
				"#   tag_send: 0..<egr/short>..93..<rndv>..(inf)\n",
			3, []string{tagged + " from host memory|0|0|eager short|sysv/memory|used", nothing},
		},
		"older thresholds": {sample(t, "ucx_info-e.txt"), 10, []string{
			tagged + " from host memory|93|8255|eager copy-in copy-out||-", tagged + "(fast-completion) from host memory|262144|-|rendezvous||-", nothing,
		}},
		"UCC": {uccPrefix + "===== COLL_SCORE_MAP (team_id 1, size 4) =====\n" + uccPrefix + "Allreduce:\n" + uccPrefix + "\tHost: {0..4095}:TL_SHM:10 {4K..inf}:TL_UCP:10=ucc_tl_ucp_allreduce_sra_knomial_init\n", 3, []string{
			"choice|algorithm|allreduce in host memory|0|4095|TL_SHM||-", "choice|algorithm|allreduce in host memory|4096|-|TL_UCP ucc_tl_ucp_allreduce_sra_knomial_init||-",
		}},
		"NCCL": {strings.Repeat("n:1:1 [0] NCCL INFO AllReduce: 1024 Bytes -> Algo NVLS_TREE proto SIMPLE channel{Lo..Hi}={0..1}\n", 3) + "n:1:1 [0] NCCL INFO 8 Bytes -> Algo 1 proto 1 time 7.2\n", 3, []string{
			"choice|algorithm|allreduce|1024|1024|NVLSTree with Simple||-", "choice|algorithm||8|8|Ring with LL128||-",
		}},
		"the PML":     {"[vm:1] select: initializing pml component ucx\n[vm:1] select: component ucx selected\n[vm:1] select: component psm2 selected\n8 0.2\n", 1, []string{"choice|component||0|-|PML ucx||-"}},
		"ucx_info -c": {sample(t, "ucx_info-c-1.16.0.txt"), 534, []string{"setting|UCX_SYSV_FIFO_SIZE|256", "setting|UCX_LOG_FILE|", nothing}},
		"ompi_info": {"mca:btl:tcp:param:btl_tcp_if_include:value:\"a:b\"\nmca:btl:tcp:param:btl_tcp_if_include:level:1\nconfig:cli: '--with-ucx'\n" +
			`  MCA pml ucx: parameter "pml_ucx_priority" (current value: "51", data source: default, level: 3 user/all, type: int)` + "\n", 4,
			[]string{"setting|OMPI_MCA_btl_tcp_if_include|a:b", "setting|OMPI_MCA_pml_ucx_priority|51", "setting|openmpi.configure|'--with-ucx'"}},
		"a script's variables":  {"UCX_TLS=rc\nUCX_LOG_LEVEL=info\n", 0, nil},
		"beside unknown output": {"UCX_LOG_BUFFER=1K\nround 1 took 5 us\n", 1, []string{"setting|UCX_LOG_BUFFER|1K"}},
	} {
		got := records(c.text)
		if len(got) != c.count {
			t.Errorf("%s: %d records, want %d", name, len(got), c.count)
		}
		for _, want := range c.want {
			if !slices.Contains(got, want) {
				t.Errorf("%s lacks %s", name, want)
			}
		}
	}
}

func TestRanksMayInterleaveInAnyOrder(t *testing.T) {
	text := sample(t, "layout-a.txt")
	var ranks [2][]string
	for line := range strings.Lines(text) {
		if strings.Contains(line, "[vm:19394:") {
			ranks[0] = append(ranks[0], line)
		} else {
			ranks[1] = append(ranks[1], line)
		}
	}
	for seed := range uint64(20) {
		random, left := rand.New(rand.NewPCG(seed, 0)), ranks
		var mixed strings.Builder
		for len(left[0])+len(left[1]) > 0 {
			if rank := random.IntN(2); len(left[rank]) > 0 {
				mixed.WriteString(left[rank][0])
				left[rank] = left[rank][1:]
			}
		}
		if !slices.Equal(records(mixed.String()), records(text)) {
			t.Fatalf("seed %d changes the choices", seed)
		}
	}
}

func TestALogCutAnywhereGivesNoWrongChoice(t *testing.T) {
	text := sample(t, "layout-b-used.txt")
	whole := records(text)
	for end := range len(text) {
		for _, record := range records(text[:end]) {
			if !slices.Contains(whole, record) {
				t.Fatalf("cut at %d: %s", end, record)
			}
		}
	}
}
