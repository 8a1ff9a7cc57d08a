package ingest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"benchline/ingest/internal/clean"
	"benchline/internal/model"
)

func TestSkimmingChangesNoResult(t *testing.T) {
	fast, slow := builtinReader(t), builtinReader(t)
	for i, ranked := range slow.parsers {
		parser := *ranked.Parser
		parser.Cues, slow.parsers[i].Parser = nil, &parser
	}
	chatter := []string{"  CC       sys/libucs_la-sys.lo\n", "make[2]: Entering directory '/build/src'\n", "[ 42%] Building C object src/core.c.o\n", "-- Looking for sys/mman.h\n", "+ cd build\n", "\n"}
	far := []string{
		"+ mpirun -np 2 osu_bw -W 8\n", "+ mpirun -np 2 osu_bw -W 16\n", "$ mpirun -np 4 osu_allreduce -l\n", "+ ib_write_bw -q 4 n2\n", "+ ibv_rc_pingpong -e\n", "+ ucx_perftest -t tag_bw n2\n",
		"+ fi_pingpong -p tcp\n", "Client:\n", "+ all_reduce_perf -R 1\n", "+ ucc_perftest -c bcast -T\n", "+ python -m mpi4py.bench pingpong -p\n", "+ mpirun IMB-MPI1 PingPong\n",
		"[0] MPI startup(): 0  4711  n1  {0}\n", "initializing CUDA\n", "8    0.25\n",
	}
	random, skimmed := rand.New(rand.NewPCG(5, 0)), 0
	paths, _ := filepath.Glob(filepath.Join(samples, "*", "*"))
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.SplitAfter(string(raw), "\n")
		for range 6 {
			lines = slices.Insert(lines, 0, far[random.IntN(len(far))])
		}
		for range 4 {
			var noise strings.Builder
			for range leadLines + 10 {
				noise.WriteString(chatter[random.IntN(len(chatter))])
			}
			lines = slices.Insert(lines, random.IntN(min(len(lines), 14)), noise.String())
		}
		text := []byte(strings.Join(lines, ""))
		got, gotErr := fast.Read(t.Context(), text, model.Metadata{})
		want, wantErr := slow.Read(t.Context(), text, model.Metadata{})
		if gotErr != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives\n%v, %v\nand not\n%v, %v", path, got, gotErr, want, wantErr)
		}
		d := newDraft(text, clean.Clean(text), model.Metadata{})
		if slices.ContainsFunc(fast.parsers, func(p rankedParser) bool { return len(d.skim(&p)) < len(d.text.Bytes) }) {
			skimmed++
		}
	}
	if skimmed < len(paths)/3 {
		t.Errorf("only %d of %d texts were skimmed", skimmed, len(paths))
	}
}
