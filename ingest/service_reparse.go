package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	reparseQueue = "reparse"
	// reparseBatch bounds the work that is done again after an interruption.
	reparseBatch = 50
	reparseLease = 5 * time.Minute
	reparsePoll  = 2 * time.Second
)

// Reparsed says what parsing one run again did, or would do.
type Reparsed struct {
	Run string `json:"run"`
	// Change is empty where the results are the same.
	Change string `json:"change,omitempty"`
	// Error says why the run was left as it is.
	Error string `json:"error,omitempty"`
}

// ReparseRequest picks one page of runs to parse again.
type ReparseRequest struct {
	Filter storage.RunFilter
	Page   storage.Page
	DryRun bool
}

// Reparse parses one run again from its raw bytes.
func (s *Service) Reparse(ctx context.Context, id string) (*model.Run, error) {
	run, _, err := s.reparse(ctx, id, false)
	return run, err
}

// ReparsePage parses a page of runs again, and returns the next page's cursor.
// Each run is replaced whole or not at all, so a page can safely be repeated.
func (s *Service) ReparsePage(ctx context.Context, request ReparseRequest) ([]Reparsed, string, error) {
	runs, next, err := s.store.Runs(ctx, request.Filter, request.Page)
	if err != nil {
		return nil, "", err
	}
	results := make([]Reparsed, 0, len(runs))
	for _, run := range runs {
		_, change, err := s.reparse(ctx, run.ID, request.DryRun)
		switch {
		case err == nil:
			results = append(results, Reparsed{Run: run.ID, Change: change})
		case errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrTooLarge) || errors.Is(err, model.ErrDamaged):
			results = append(results, Reparsed{Run: run.ID, Error: err.Error()})
		case !errors.Is(err, model.ErrNotFound):
			return nil, "", err
		}
	}
	return results, next, nil
}

func (s *Service) reparse(ctx context.Context, id string, dryRun bool) (run *model.Run, change string, err error) {
	run, err = s.edit(ctx, id, func(old *model.Run) (*model.Run, error) {
		run, err := s.readAgain(ctx, old, old.Stated)
		if err != nil {
			return nil, err
		}
		if change = describeChange(old, run); dryRun || change == "" && sameJSON(old.Parsers, run.Parsers) {
			return nil, errUnchanged
		}
		return run, nil
	})
	return run, change, err
}

func describeChange(old, run *model.Run) string {
	var changes []string
	if old.Status != run.Status {
		changes = append(changes, fmt.Sprintf("%s becomes %s", old.Status, run.Status))
	}
	switch {
	case len(old.Tables) != len(run.Tables):
		changes = append(changes, fmt.Sprintf("tables go from %d to %d", len(old.Tables), len(run.Tables)))
	case !sameJSON(old.Tables, run.Tables):
		changes = append(changes, "tables differ")
	}
	if !sameJSON(old.Labels, run.Labels) || !sameJSON(old.Params, run.Params) {
		changes = append(changes, "labels differ")
	}
	if old.Launch != run.Launch {
		changes = append(changes, "launches differ")
	}
	if !sameJSON(old.Stack, run.Stack) {
		changes = append(changes, "versions differ")
	}
	if len(changes) == 0 && !sameJSON(old.Info, run.Info) {
		changes = append(changes, "info differs")
	}
	if len(changes) == 0 && (!sameJSON(old.Warnings, run.Warnings) || !sameJSON(old.Failures, run.Failures)) {
		changes = append(changes, "warnings differ")
	}
	return strings.Join(changes, ", ")
}

// sameJSON compares values as clients see them, where absent and empty are alike.
func sameJSON(a, b any) bool {
	left, _ := json.Marshal(a)
	right, _ := json.Marshal(b)
	empty := func(text []byte) bool { return len(text) <= len("[]") || string(text) == "null" }
	return bytes.Equal(left, right) || empty(left) && empty(right)
}

// parseWaiting parses unparsed runs from the cursor on, until they or the time
// run out. It queues the rest, and returns how many it could read.
func (s *Service) parseWaiting(ctx context.Context, cursor string, until time.Time) (read int, err error) {
	for {
		request := ReparseRequest{Filter: storage.RunFilter{Status: model.Unparsed}, Page: storage.Page{Limit: reparseBatch, Cursor: cursor}}
		results, next, err := s.ReparsePage(ctx, request)
		for _, result := range results {
			if strings.HasPrefix(result.Change, string(model.Unparsed)) {
				read++
			}
		}
		if cursor = next; err != nil || cursor == "" {
			return read, err
		}
		if time.Now().After(until) {
			return read, s.store.Enqueue(ctx, waitingTask(cursor, time.Now()))
		}
	}
}

func waitingTask(cursor string, due time.Time) storage.Task {
	return storage.Task{Queue: reparseQueue, Key: "unparsed/" + cursor, Payload: []byte(cursor), Due: due}
}

// Run finishes, in the background, the parsing that installing a plugin left over. It returns when ctx ends.
func (s *Service) Run(ctx context.Context) error {
	ticker := time.NewTicker(reparsePoll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		tasks, err := s.store.Claim(ctx, reparseQueue, 1, reparseLease)
		if err == nil && len(tasks) == 1 {
			if _, err = s.parseWaiting(ctx, string(tasks[0].Payload), time.Now().Add(reparseLease/5)); err == nil {
				err = s.store.Finish(ctx, tasks...)
			}
		}
		if err != nil && ctx.Err() == nil {
			s.logger.Warn("parsing the waiting runs", "error", err)
		}
	}
}
