package storage

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/bolt"
	"benchline/storage/internal/postgres"
)

// Item is one piece of a site's primary data. Exactly one of its pointers is set.
type Item struct {
	Run     *model.Run
	Finding *model.Finding
	Task    *Task
	Record  *Record
	// Module is a plugin module's SHA-256, in hex.
	Module *string
	// Bytes is a run's raw text, or a module's wasm.
	Bytes []byte
}

// Record is a value of any Records.
type Record struct {
	Kind, Key string
	Value     json.RawMessage
}

// Export visits all primary data as it was at one moment, but for transient
// records. Writes go on meanwhile, and visit may be as slow as it likes.
func (s *Store) Export(ctx context.Context, visit func(Item) error) error {
	return s.db.Export(ctx, func(stored backend.Item) (err error) {
		var item Item
		switch {
		case stored.Run != nil:
			if item.Run, err = stored.Run.Decode(); err == nil {
				item.Bytes, err = backend.Decompress(stored.Run.Raw, "the raw text of run "+item.Run.ID)
			}
		case stored.Finding != nil:
			item.Finding, err = stored.Finding.Decode()
		case stored.Task != nil:
			item.Task = new(taskOf(*stored.Task))
		case stored.Module != nil:
			item.Module = &stored.Module.SHA256
			item.Bytes, err = stored.Module.Decode()
		case strings.HasPrefix(stored.Record.Kind, transientPrefix):
			return nil
		default:
			item.Record = &Record{stored.Record.Kind, stored.Record.Key, stored.Record.Value}
		}
		if err != nil {
			return err
		}
		return visit(item)
	})
}

// Import makes a site out of what Export visited, in a place that holds none.
// If items ends in an error, or the process is killed, no server will open a part of it.
func Import(ctx context.Context, options Options, items iter.Seq2[Item, error]) error {
	restore, place := bolt.Restore, options.Dir
	if options.URL != "" {
		restore, place = postgres.Restore, options.URL
	}
	if place == "" {
		return errNowhere
	}
	return restore(ctx, place, func(loader *backend.Loader) error {
		for item, err := range items {
			if err == nil {
				err = load(ctx, loader, item)
			}
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func load(ctx context.Context, loader *backend.Loader, item Item) (err error) {
	var stored backend.Item
	switch {
	case item.Run != nil:
		_, row, err := newRow(item.Run, item.Bytes)
		if err != nil {
			return err
		}
		return loader.AddRun(ctx, row)
	case item.Finding != nil:
		stored.Finding, err = encodeFinding(item.Finding)
	case item.Task != nil:
		stored.Task = new(backend.Task)
		*stored.Task, err = newTask(*item.Task)
	case item.Module != nil:
		stored.Module = new(backend.Module)
		*stored.Module, err = backend.NewModule(*item.Module, item.Bytes)
	case item.Record != nil && json.Valid(item.Record.Value):
		stored.Record = new(backend.Record)
		*stored.Record, err = newRecord(item.Record.Kind, item.Record.Key, item.Record.Value)
	default:
		err = model.Errorf(model.ErrInvalid, "an item to import is empty, or is a record that is not JSON")
	}
	if err != nil {
		return err
	}
	return loader.Add(ctx, stored)
}
