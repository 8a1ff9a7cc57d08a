package archive

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"benchline/internal/model"
)

const draftPrefix = ".benchline-draft-"

// newDraft makes the hidden file that will become path. It is locked while it is open,
// which tells the next backup that it is not one that a killed backup left.
func newDraft(ctx context.Context, path string) (*os.File, error) {
	removeAbandoned(ctx, path)
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix+"*")
	if err == nil {
		_ = tryLock(draft) // where there are no locks, nothing is removed either
	}
	return draft, err
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func removeAbandoned(ctx context.Context, path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasPrefix(entry.Name(), draftPrefix) && !isOldDraft(ctx, entry, path) {
			continue
		}
		// NFS locks only a file that is open for writing.
		if draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), entry.Name()), os.O_RDWR, 0); err == nil {
			if tryLock(draft) == nil {
				_ = os.Remove(draft.Name())
			}
			draft.Close()
		}
	}
}

// isOldDraft knows the drafts of releases that named them after their backup, as ".NAME.123", and took no lock.
// One that is cut short, and has not been written to for a day, is abandoned.
func isOldDraft(ctx context.Context, entry fs.DirEntry, path string) bool {
	match := oldDraft.FindStringSubmatch(entry.Name())
	if match == nil || match[1] != filepath.Base(path) && !datedBackup.MatchString(match[1]) {
		return false
	}
	info, err := entry.Info()
	if err != nil || time.Since(info.ModTime()) < 24*time.Hour {
		return false
	}
	draft, err := os.Open(filepath.Join(filepath.Dir(path), entry.Name()))
	if err != nil {
		return false
	}
	defer draft.Close()
	// A whole archive of that name may be a copy that someone keeps.
	_, err = Verify(ctx, draft)
	return info.Size() == 0 || errors.Is(err, model.ErrDamaged)
}

var (
	oldDraft    = regexp.MustCompile(`^\.(.+)\.\d{5,10}$`)
	datedBackup = regexp.MustCompile(`^benchline-\d{8}T\d{6}Z` + regexp.QuoteMeta(Extension) + `$`)
)
