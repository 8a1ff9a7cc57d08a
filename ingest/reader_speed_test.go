package ingest

import (
	"bytes"
	"testing"

	"benchline/ingest/internal/clean"
	"benchline/internal/model"
)

func BenchmarkReadSmallOSU(b *testing.B) {
	reader, raw := builtinReader(b), sample(b, "osu_latency-mpich-4.3.2.txt")
	b.ReportAllocs()
	for b.Loop() {
		if run, err := reader.Read(b.Context(), raw, model.Metadata{}); err != nil || run.Status != model.Complete {
			b.Fatal(run, err)
		}
	}
}

// BenchmarkReadLargeLog reads 8 MiB of several tools' tables and chatter, so that most parsers run over all of it.
func BenchmarkReadLargeLog(b *testing.B) {
	var launches []byte
	for _, name := range []string{"osu_latency-ucx-proto-info.txt", "osu_latency-tag-output-ompi-4.1.6.txt", "IMB-MPI1-PingPong.txt", "ucx_perftest-1.16.0-tag_lat.txt"} {
		launches = append(launches, sample(b, name)...)
	}
	reader, raw := builtinReader(b), bytes.Repeat(launches, 8<<20/len(launches))
	b.Run("clean", func(b *testing.B) {
		b.SetBytes(int64(len(raw)))
		for b.Loop() {
			clean.Clean(raw)
		}
	})
	b.Run("all", func(b *testing.B) {
		b.SetBytes(int64(len(raw)))
		for b.Loop() {
			if run, err := reader.Read(b.Context(), raw, model.Metadata{}); err != nil || run.Status != model.Complete {
				b.Fatal(err)
			}
		}
	})
}
