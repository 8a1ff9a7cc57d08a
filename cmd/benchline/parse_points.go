package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"benchline/internal/model"
	"benchline/internal/site/points"
)

// parsedRuns keeps runs in a file with no name until the last has shown which columns the table needs.
type parsedRuns struct{ file *os.File }

func newParsedRuns() (*parsedRuns, error) {
	file, err := os.CreateTemp("", "benchline-parse-")
	if err != nil {
		return nil, err
	}
	return &parsedRuns{file}, os.Remove(file.Name())
}

// add names a run after its file, as it has no id.
func (p *parsedRuns) add(name string, run *model.Run) error {
	named := *run
	named.ID = name
	return json.NewEncoder(p.file).Encode(&named)
}

func (p *parsedRuns) all(yield func(*model.Run, error) bool) {
	_, err := p.file.Seek(0, io.SeekStart)
	for decoder := json.NewDecoder(p.file); err == nil; {
		var run model.Run
		if err = decoder.Decode(&run); err == nil && !yield(&run, nil) {
			return
		}
	}
	if !errors.Is(err, io.EOF) {
		yield(nil, err)
	}
}

func (p *parsedRuns) write(out io.Writer, format points.Format) error {
	return points.Write(out, p.all, points.Request{Format: format})
}
