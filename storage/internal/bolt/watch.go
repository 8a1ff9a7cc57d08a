package bolt

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"benchline/internal/model"
)

// watch notices a file that is deleted, replaced or cut while it is open, as by
// a purge of scratch space or a copy onto it. bbolt would go on acknowledging
// writes that no later start could see.
type watch struct {
	path   string
	opened fs.FileInfo
	// size is the largest that the file has been seen to be.
	size atomic.Int64
	// cut is final: a fault inside bbolt leaves its locks held, so it cannot be called again.
	cut atomic.Bool
}

func newWatch(path string) (*watch, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	opened, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	w := &watch{path: path, opened: opened}
	w.size.Store(opened.Size())
	return w, nil
}

func (w *watch) check() error {
	seen := w.size.Load()
	now, err := os.Stat(w.path)
	switch {
	case w.cut.Load():
	case errors.Is(err, fs.ErrNotExist), err == nil && !os.SameFile(now, w.opened):
		return model.Errorf(model.ErrDamaged, "%s was deleted or replaced while the server was running, so nothing more can be stored; "+
			"before you stop the server, which still holds all the data, save it with `benchline backup`, then restore that", w.path)
	case err != nil:
		return err
	case now.Size() < seen:
		w.cut.Store(true)
	default:
		w.size.CompareAndSwap(seen, now.Size())
	}
	return w.errIfCut()
}

func (w *watch) errIfCut() error {
	if !w.cut.Load() {
		return nil
	}
	return model.Errorf(model.ErrDamaged, "%s was cut short or overwritten while the server was running; stop the server and run `benchline verify`, which says what to do", w.path)
}
