// Package measured holds 960 real launches of osu_latency, osu_bw and
// osu_allreduce (OSU 7.4) across versions of UCX and Open MPI, and under a few
// changed settings: two ranks over shared memory on a virtual machine with 2
// AMD EPYC cores, in shuffled rounds, with few iterations.
package measured

import (
	"archive/tar"
	"bytes"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"benchline/internal/model"
)

// System is the name under which the launches are uploaded.
const System = "vm"

// packed holds each launch's output, and an index.tsv that describes them.
//
//go:embed runs.tar.zst
var packed []byte

// Diagnosis is the report of benchline explain on a C ping-pong between UCX 1.15.0 and 1.16.0,
// on the same machine. Only its paths were edited.
//
//go:embed diagnosis.md
var Diagnosis string

// Upload is what a collector would send for one run.
type Upload struct {
	Raw    []byte
	Stated model.Metadata
}

// Uploads returns the launches, in the order in which they ran. A changed setting is a label.
func Uploads() ([]Upload, error) {
	files, err := unpack(packed)
	if err != nil {
		return nil, fmt.Errorf("unpack the measured runs: %w", err)
	}
	index := csv.NewReader(bytes.NewReader(files["index.tsv"]))
	index.Comma = '\t'
	rows, err := index.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("read the index of the measured runs: %w", err)
	}
	var uploads []Upload
	for _, row := range rows[1:] {
		file, openMPI, ucx, setting, started := row[0], row[3], row[4], row[5], row[7]
		stated := model.Metadata{System: System, Stack: map[string]string{"openmpi": openMPI, "ucx": ucx}}
		if stated.Time, err = time.Parse(time.RFC3339, started); err != nil {
			return nil, fmt.Errorf("read the index of the measured runs: %w", err)
		}
		if row[2] == "osu_allreduce" {
			stated.Params = map[string]string{"ranks": "2"}
		}
		if name, value, changed := strings.Cut(setting, "="); changed {
			stated.Labels = map[string]string{name: value}
		}
		uploads = append(uploads, Upload{files[file], stated})
	}
	return uploads, nil
}

func unpack(archive []byte) (map[string][]byte, error) {
	decoder, err := zstd.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	files := map[string][]byte{}
	for entries := tar.NewReader(decoder); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if files[header.Name], err = io.ReadAll(entries); err != nil {
			return nil, err
		}
	}
}
