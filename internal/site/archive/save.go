package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"benchline/internal/model"
)

// Copy passes on the archive that write produces, and verifies it on the way.
func Copy(ctx context.Context, to io.Writer, write func(io.Writer) error) (Contents, error) {
	from, pipe := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(io.MultiWriter(to, pipe))
		written <- err
		pipe.CloseWithError(err)
	}()
	contents, err := Verify(ctx, from)
	// The closed pipe stops a writer that is still going, with an error that says nothing new.
	from.Close()
	if cause := <-written; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return Contents{}, cause
	}
	return contents, err
}

// Save puts the archive that write produces in a file that only its owner can
// read, and returns the file's path. The file appears, or replaces an earlier
// backup, only once it is verified and on disk. A folder gets a file named by the time.
func Save(ctx context.Context, path string, write func(io.Writer) error) (string, Contents, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "benchline-"+time.Now().UTC().Format("20060102T150405Z")+Extension)
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !startsAsArchive(path)) {
		return "", Contents{}, model.Errorf(model.ErrConflict, `%s exists and is not a Benchline backup; choose another name, or "-" for standard output`, path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := newDraft(ctx, path)
	if err != nil {
		return "", Contents{}, fmt.Errorf("cannot write %s (%w); choose a folder that exists and that you may write to", path, errors.Unwrap(err))
	}
	defer draft.Close()
	defer os.Remove(draft.Name())
	contents, err := Copy(ctx, draft, write)
	if err == nil {
		err = draft.Sync()
	}
	if err != nil {
		return "", Contents{}, err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return "", Contents{}, err
	}
	// Some file systems cannot sync a folder, and need not.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return path, contents, nil
}

func startsAsArchive(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = newReader(file)
	return err == nil
}
