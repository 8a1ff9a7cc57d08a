package experiment

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"benchline/internal/cli/collector"
)

// Journal is a file with a line for each finished round.
// An experiment whose choices depend only on its launches resumes by starting again with it.
// A nil Journal remembers nothing.
type Journal struct {
	file *os.File
	// unread holds the earlier rounds that are still to be recalled, and end is where they start in the file.
	unread []byte
	end    int64
}

// entry is an arm's part in a round.
type entry struct {
	Arm, Label string
	Record     *collector.Run
}

// OpenJournal opens or makes a journal, and keeps other processes from it.
func OpenJournal(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if LockedByAnother(file) {
		return nil, errors.Join(fmt.Errorf("another benchline is using %s; wait for it to end", path), file.Close())
	}
	unread, err := io.ReadAll(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{file: file, unread: unread}, nil
}

// LockedByAnother tries to lock a file until it is closed. Some cluster file systems have no locks, and there it is false.
func LockedByAnother(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Rounds counts those still to be recalled.
func (j *Journal) Rounds() int {
	if j == nil {
		return 0
	}
	return bytes.Count(j.unread, []byte("\n"))
}

// Forget drops the rounds still to be recalled.
func (j *Journal) Forget() { j.unread = nil }

// Close ends the journal, and removes it unless there is something to resume.
func (j *Journal) Close(finished bool) error {
	if finished || j.end == 0 && j.Rounds() == 0 {
		return errors.Join(os.Remove(j.file.Name()), j.file.Close())
	}
	return j.file.Close()
}

// recall returns the next earlier round if it had the same arms. If not, or if its line was cut short, the rest is of no use.
func (j *Journal) recall(round []entry) (earlier []entry) {
	if j == nil {
		return nil
	}
	line, rest, whole := bytes.Cut(j.unread, []byte("\n"))
	if !whole || json.Unmarshal(line, &earlier) != nil || !slices.EqualFunc(earlier, round, func(a, b entry) bool { return a.Arm == b.Arm }) {
		j.Forget()
		return nil
	}
	j.unread, j.end = rest, j.end+int64(len(line))+1
	return earlier
}

func (j *Journal) record(round []entry) error {
	if j == nil {
		return nil
	}
	line, err := json.Marshal(round)
	if err != nil {
		return err
	}
	written, err := j.file.WriteAt(append(line, '\n'), j.end)
	j.end += int64(written)
	if err = errors.Join(err, j.file.Truncate(j.end), j.file.Sync()); err != nil {
		return fmt.Errorf("keep the launches for resuming: %w", err)
	}
	return nil
}
