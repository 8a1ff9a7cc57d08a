// Package spool keeps runs in a folder until they can be uploaded: each is a
// file of raw output, with its metadata in a small JSON file beside it.
package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"benchline/internal/model"
)

// Suffix turns the name of a file of raw output into that of its metadata.
const Suffix = model.SpoolSuffix

const format = 1

type sidecar struct {
	Format   int               `json:"format"`
	Metadata map[string]string `json:"metadata"`
}

// Prepare makes the folder and proves that it can be written, so that no launch is wasted.
func Prepare(dir string) error {
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(dir, ".probe-*"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write to the spool: %w; name another folder with --spool", err)
	}
	return nil
}

// Write stores a run and returns the path of its raw output. Names come from
// the run's time and id, so many jobs may share a folder without a lock.
func Write(dir string, raw []byte, stated model.Metadata) (string, error) {
	text, err := json.MarshalIndent(sidecar{format, stated.Flat()}, "", "  ")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, stated.Time.UTC().Format("20060102T150405.000Z")+"-"+model.RunID(raw, stated)[:12]+".txt")
	// The metadata goes first: a reader never meets output without it.
	if err = writeWhole(path+Suffix, append(text, '\n')); err == nil {
		err = writeWhole(path, raw)
	}
	if err != nil {
		return "", fmt.Errorf("write to the spool: %w", err)
	}
	return path, nil
}

// writeWhole works under a hidden name, which readers skip, until the file is complete.
func writeWhole(path string, content []byte) error {
	hidden := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".part")
	file, err := os.Create(hidden)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(hidden, path)
	}
	if err != nil {
		_ = os.Remove(hidden)
	}
	return err
}

// Sidecar names the metadata of a file of raw output, which may have been gzipped since.
func Sidecar(path string) string { return strings.TrimSuffix(path, ".gz") + Suffix }

// Decode reads the text of the sidecar with the given name.
func Decode(name string, text []byte) (stated model.Metadata, err error) {
	var entry sidecar
	if err := json.Unmarshal([]byte(model.DecodeText(text)), &entry); err != nil {
		return stated, model.Errorf(model.ErrInvalid, "%s: the metadata is damaged (%v); copy the file again, or remove it and state the metadata with flags", name, err)
	}
	if entry.Format != format {
		return stated, model.Errorf(model.ErrInvalid, "%s: its format is %d and this benchline reads %d; use the benchline that wrote it, or a newer one", name, entry.Format, format)
	}
	values := url.Values{}
	for key, value := range entry.Metadata {
		values.Set(key, value)
	}
	if stated, err = model.ParseMetadata(values); err != nil {
		return stated, fmt.Errorf("%s: %w", name, err)
	}
	return stated, nil
}

// Remove deletes a run from its spool.
func Remove(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.Remove(Sidecar(path))
}
