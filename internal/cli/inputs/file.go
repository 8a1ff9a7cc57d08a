package inputs

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"benchline/internal/model"
	"benchline/internal/unpack"
)

const (
	// largestFile bounds memory. A server has its own, lower limit.
	largestFile = 1 << 30
	// largestUncounted is how much gzipped text is kept before its length is known.
	largestUncounted = 32 << 20
)

// File is one raw output.
type File struct {
	// Name is the path as the user would write it, or "-". An archive counts as a folder in it.
	Name string
	// Stated comes from the file's spool, manifest, job script and templates.
	Stated model.Metadata
	// Spooled is true if the file has its metadata beside it.
	Spooled bool

	// open is nil for a whole file on disk.
	open func() (io.ReadCloser, error)
	// isPipe is set for what can be read only once.
	isPipe   bool
	size     int64
	modified time.Time
	// paths holds what a path template may match, the likeliest first.
	paths []string
	// errorStream is the job's standard error, where that is a file of its own.
	errorStream *File
}

// IsOnDisk reports whether Name is a file of its own, and not part of an archive or of another file.
func (f File) IsOnDisk() bool { return f.open == nil }

// Bytes reads the file, and unpacks it if it is gzipped. A pipe can be read only once.
func (f File) Bytes() ([]byte, error) {
	raw, err := f.read()
	if err != nil || f.errorStream == nil {
		return raw, err
	}
	more, err := f.errorStream.read()
	if err != nil {
		return nil, err
	}
	if raw = model.ToUTF8(raw); len(raw) > 0 && raw[len(raw)-1] != '\n' {
		raw = append(raw, '\n')
	}
	return append(raw, model.ToUTF8(more)...), nil
}

func (f File) read() ([]byte, error) {
	size := f.size
	if f.IsOnDisk() {
		if info, err := os.Stat(f.Name); err == nil {
			size, f.isPipe = info.Size(), !info.Mode().IsRegular()
		}
	}
	if size > largestFile {
		return nil, f.tooLarge()
	}
	most := max(size, largestUncounted)
	if f.isPipe {
		most = largestFile
	}
	raw, total, err := f.readUpTo(size, most)
	if err == nil && total > most && total <= largestFile {
		raw, total, err = f.readUpTo(total, largestFile)
	}
	switch {
	case err != nil:
		return nil, explain(f.Name, err)
	case total > largestFile:
		return nil, f.tooLarge()
	}
	return raw, nil
}

// readUpTo keeps the first bytes and only counts the rest, so that what unpacks past the limit costs no memory.
func (f File) readUpTo(expected, most int64) (raw []byte, total int64, err error) {
	source, err := f.stream()
	if err != nil {
		return nil, 0, err
	}
	defer source.Close()
	text, err := gunzipped(source)
	if err != nil {
		return nil, 0, err
	}
	kept := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	if total, err = kept.ReadFrom(io.LimitReader(text, most)); err != nil {
		return nil, 0, err
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(text, largestFile+1-total))
	return kept.Bytes(), total + rest, err
}

func (f File) stream() (io.ReadCloser, error) {
	if f.IsOnDisk() {
		return os.Open(f.Name)
	}
	return f.open()
}

func (f File) tooLarge() error {
	return model.Errorf(model.ErrTooLarge, "%s is larger than 1 GiB; move it away, or split it between launches", f.Name)
}

// holding returns the file with the given content in the place of its own.
func (f File) holding(raw []byte) File {
	f.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(raw)), nil }
	f.size, f.isPipe, f.errorStream = int64(len(raw)), false, nil
	return f
}

// isBlank reads only a file that is small enough to hold nothing.
func (f File) isBlank() bool {
	if f.isPipe || f.size > 128 {
		return false
	}
	raw, err := f.Bytes()
	return err == nil && len(bytes.TrimSpace(model.ToUTF8(raw))) == 0
}

func gunzipped(source io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(source)
	if magic, _ := buffered.Peek(3); !bytes.Equal(magic, []byte{0x1f, 0x8b, 8}) {
		return buffered, nil
	}
	unpacked, err := gzip.NewReader(buffered)
	return bufio.NewReader(unpacked), err
}

func explain(path string, err error) error {
	switch {
	case unpack.IsDamage(err):
		return model.Errorf(model.ErrInvalid, "%s: the packed data is cut short or damaged; copy the file again", path)
	case errors.Is(err, fs.ErrNotExist):
		return model.Errorf(model.ErrNotFound, "%s: no such file or folder; check the path", path)
	case errors.Is(err, fs.ErrPermission):
		return model.Errorf(model.ErrInvalid, "%s: permission denied; make it readable, or leave it out", path)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
