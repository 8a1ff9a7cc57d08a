// Package archive writes and reads backups: a gzipped tar of plain files that
// either store restores, and that tar and jq can read. docs/storage.md gives the layout.
package archive

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"benchline/storage"
)

// ContentType and Extension are an archive's as a download.
const (
	ContentType = "application/gzip"
	Extension   = ".tar.gz"
)

const (
	formatName    = "benchline-backup"
	formatVersion = 1

	root         = "benchline-backup/"
	headerFile   = "backup.json"
	manifestFile = "manifest.json"
	runsDir      = "runs/"
	modulesDir   = "modules/"
	findingsDir  = "findings/"
	recordsDir   = "records/"
	tasksDir     = "tasks/"
)

// header is the first file.
type header struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Created time.Time `json:"created"`
}

// Contents counts what an archive holds.
type Contents struct {
	Runs     int `json:"runs"`
	Findings int `json:"findings"`
	Records  int `json:"records"`
	Tasks    int `json:"tasks"`
	Modules  int `json:"modules"`
}

// manifest is the last file: an archive without it is cut short.
type manifest struct {
	Contents
	// SHA256 is the hash of what sha256sum prints for all the files before, in order.
	SHA256 string `json:"sha256"`
}

type record struct {
	Kind  string          `json:"kind"`
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

type task struct {
	Queue    string    `json:"queue"`
	Key      string    `json:"key"`
	Payload  []byte    `json:"payload,omitempty"`
	Due      time.Time `json:"due"`
	Attempts int       `json:"attempts"`
}

// Restore makes a site out of an archive, in a place that holds none. It
// refuses a cut or damaged archive, and then leaves no site behind.
func Restore(ctx context.Context, from io.Reader, to storage.Options) (Contents, error) {
	r, err := newReader(from)
	if err != nil {
		return Contents{}, err
	}
	err = storage.Import(ctx, to, r.items)
	return r.contents, err
}

// Verify reads a whole archive, and checks it against its manifest.
func Verify(ctx context.Context, from io.Reader) (Contents, error) {
	r, err := newReader(from)
	if err != nil {
		return Contents{}, err
	}
	for _, err := range r.items {
		if err != nil {
			return Contents{}, err
		}
		if ctx.Err() != nil {
			return Contents{}, ctx.Err()
		}
	}
	return r.contents, nil
}

func (c Contents) String() string {
	return fmt.Sprintf("runs %d, findings %d, records %d, plugin modules %d", c.Runs, c.Findings, c.Records, c.Modules)
}
