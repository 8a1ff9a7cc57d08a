// Package storage keeps a site's runs, curves, findings, tasks and records, in
// a bbolt file or in PostgreSQL. Every write is durable when it returns, and
// every method is safe for concurrent use. docs/storage.md gives the formats.
package storage

import (
	"context"
	"sync"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/bolt"
	"benchline/storage/internal/postgres"
)

// Options says where a site is kept.
type Options struct {
	// Dir is the folder of the bbolt file.
	Dir string
	// URL is a PostgreSQL address, postgres://user@host/database. If it is set, Dir is not used.
	URL string
	// MustExist makes a place without a site an error, where Open would start a new one.
	MustExist bool
	// MainLine names the branches whose curves decide a series' direction, scale and headline.
	MainLine model.MainLine
}

// Store is an open site.
type Store struct {
	db       backend.Backend
	writer   *writer
	contexts *contextCache
	mainLine model.MainLine
	close    func() error
}

// Open opens a site, or starts one in an empty place. It refuses a damaged
// site, one of a newer format, and a folder that another process has open.
func Open(ctx context.Context, options Options) (*Store, error) {
	db, err := openBackend(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, writer: startWriter(db, commitDelay), contexts: newContextCache(db), mainLine: options.MainLine}
	s.close = sync.OnceValue(func() error {
		s.writer.stop()
		return db.Close()
	})
	return s, nil
}

func openBackend(ctx context.Context, options Options) (backend.Backend, error) {
	if options.URL != "" {
		return postgres.Open(ctx, options.URL, !options.MustExist)
	}
	if options.Dir == "" {
		return nil, errNowhere
	}
	return bolt.Open(ctx, options.Dir, !options.MustExist)
}

var errNowhere = model.Errorf(model.ErrInvalid, "no place for the data was given; name a folder with --data, or a PostgreSQL database with --db")

// Close finishes the writes under way and frees the site. It may be called again.
func (s *Store) Close() error { return s.close() }

// Ping reports whether the database can be reached.
func (s *Store) Ping(ctx context.Context) error { return s.db.Ping(ctx) }

// checkName refuses a name that the program chose, rather than a user, if it is no fit key.
func checkName(what, name string) error {
	if name == "" || !backend.IsText(name) || backend.Name(name) != name {
		return model.Errorf(model.ErrInvalid, "%.80q cannot be %s; use short UTF-8 text without NUL", name, what)
	}
	return nil
}

func checkKey(key string) error {
	if !backend.IsText(key) {
		return model.Errorf(model.ErrInvalid, "the name %.80q must be UTF-8 text without NUL", key)
	}
	return nil
}
