package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// The files of a data folder.
const (
	databaseFile = "benchline.db"
	// markerFile outlives a deleted database, so that its loss is not taken for a new site.
	markerFile = "benchline.format"
	lockFile   = "benchline.lock"
	// draftFile is a database being made. It gets its real name only when whole.
	draftFile = "benchline.db.draft"
	// restoringFile keeps a server from starting a new site where a restore was killed.
	restoringFile = "benchline.restoring"
)

// folder is a data folder that this process has to itself.
type folder struct {
	path string
	lock *os.File
}

func (f *folder) file(name string) string { return filepath.Join(f.path, name) }

func (f *folder) has(name string) bool {
	_, err := os.Lstat(f.file(name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (f *folder) hasSite() bool { return f.has(databaseFile) || f.has(markerFile) }

// lockFolder takes the folder, which must hold a site unless create is set.
func lockFolder(path string, create bool) (*folder, error) {
	f := &folder{path: path}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, model.Errorf(model.ErrInvalid, "%s is a file; give --data the folder that holds, or is to hold, %s", path, databaseFile)
	}
	if !create && !f.hasSite() {
		return nil, model.Errorf(model.ErrNotFound, "%s holds no Benchline data; give --data the folder that the server uses", path)
	}
	marker, _ := os.ReadFile(f.file(markerFile))
	if format, _ := strconv.ParseInt(strings.TrimSpace(string(marker)), 10, 64); format > backend.Format {
		return nil, backend.Newer(path, format)
	}
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		f.lock, err = os.OpenFile(f.file(lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, f.explain(fmt.Errorf("the data folder must be one that this user can write to: %w", err))
	}
	f.handOver(lockFile)
	if err := syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, f.inUse()
		}
		return nil, fmt.Errorf("%s cannot be locked (%w); keep the data on a local disk, or use PostgreSQL with --db", path, err)
	}
	return f, nil
}

func (f *folder) inUse() error {
	return model.Errorf(model.ErrBusy, "%s is in use by another benchline process; stop that one first, or give --data another folder (servers can share a site only through --db)", f.path)
}

func (f *folder) unlock() {
	// A child process that is being started still shares the descriptor, so closing is not enough.
	_ = syscall.Flock(int(f.lock.Fd()), syscall.LOCK_UN)
	f.lock.Close()
}

// mark records that the folder holds a site.
func (f *folder) mark() error {
	if f.has(markerFile) {
		return nil
	}
	defer f.handOver(markerFile)
	return errors.Join(os.WriteFile(f.file(markerFile), fmt.Appendln(nil, backend.Format), 0o600), syncPath(f.file(markerFile)), syncPath(f.path))
}

// handOver gives a file to the folder's owner, so that a restore or a compaction
// under sudo does not lock the server's own user out.
func (f *folder) handOver(name string) {
	if info, err := os.Stat(f.path); err == nil && os.Geteuid() == 0 {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			_ = os.Lchown(f.file(name), int(owner.Uid), int(owner.Gid)) // Some file systems have no owners.
		}
	}
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
