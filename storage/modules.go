package storage

import (
	"context"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// PutModule keeps a plugin's wasm for good, under its SHA-256 in hex.
func (s *Store) PutModule(ctx context.Context, sha256 string, wasm []byte) error {
	module, err := backend.NewModule(sha256, wasm)
	if err != nil {
		return err
	}
	return s.db.PutModule(ctx, module)
}

// Module returns the wasm that PutModule was given.
func (s *Store) Module(ctx context.Context, sha256 string) ([]byte, error) {
	if backend.IsText(sha256) {
		compressed, err := s.db.Module(ctx, sha256)
		if err != nil {
			return nil, err
		}
		if compressed != nil {
			return backend.Module{SHA256: sha256, Wasm: compressed}.Decode()
		}
	}
	return nil, model.Errorf(model.ErrNotFound, "there is no plugin module %.80q; `benchline plugin list` shows those that are stored", sha256)
}
