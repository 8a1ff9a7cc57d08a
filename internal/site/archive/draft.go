package archive

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const draftPrefix = ".benchline-draft-"

// newDraft makes the hidden file that will become path. It is locked while it is open,
// which tells the next backup that it is not one that a killed backup left.
func newDraft(path string) (*os.File, error) {
	removeAbandoned(path)
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix+"*")
	if err == nil {
		_ = tryLock(draft) // where there are no locks, nothing is removed either
	}
	return draft, err
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func removeAbandoned(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasPrefix(entry.Name(), draftPrefix) {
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
