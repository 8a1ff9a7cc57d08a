package backend

import (
	"context"

	"benchline/internal/model"
)

// Loader fills a database that nobody else is using, in large batches.
type Loader struct {
	db    Backend
	runs  []*Change
	ids   map[RunID]bool
	size  int
	tasks []Task
}

// The bounds of one transaction of a load or a rebuild.
const (
	LoadRuns  = 10_000
	LoadBytes = 16 << 20
)

// Load lets fill write to an empty database.
func Load(ctx context.Context, db Backend, fill func(*Loader) error) error {
	l := &Loader{db: db, ids: map[RunID]bool{}}
	if err := fill(l); err != nil {
		return err
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	return db.Enqueue(ctx, l.tasks)
}

func errTwice(what string, name any) error {
	return model.Errorf(model.ErrDamaged, "%s %.80s occurs twice", what, name)
}

// AddRun adds a run, without queuing its analysis.
func (l *Loader) AddRun(ctx context.Context, row *Row) error {
	if l.ids[row.ID] {
		return errTwice("run", row.ID)
	}
	l.runs, l.size, l.ids[row.ID] = append(l.runs, &Change{Action: Import, Row: row}), l.size+row.Size, true
	if len(l.runs) < LoadRuns && l.size < LoadBytes {
		return nil
	}
	return l.flush(ctx)
}

func (l *Loader) flush(ctx context.Context) error {
	if len(l.runs) == 0 {
		return nil
	}
	if err := l.db.Apply(ctx, l.runs); err != nil {
		return err
	}
	for _, change := range l.runs {
		if !change.Applied {
			return errTwice("run", change.ID)
		}
	}
	l.runs, l.size = nil, 0
	clear(l.ids)
	return nil
}

// Add adds an item other than a run.
func (l *Loader) Add(ctx context.Context, item Item) error {
	switch {
	case item.Finding != nil:
		item.Finding.Revision = 1
		saved, err := l.db.SaveFinding(ctx, item.Finding, nil)
		if err == nil && !saved {
			return errTwice("finding", item.Finding.ID)
		}
		return err
	case item.Record != nil:
		return l.db.PutRecord(ctx, *item.Record)
	case item.Module != nil:
		return l.db.PutModule(ctx, *item.Module)
	}
	l.tasks = append(l.tasks, *item.Task)
	return nil
}
