package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"

	"benchline/internal/model"
	"benchline/storage"
)

// largestFile is far above the largest run that the default limits allow.
const largestFile = 2 << 30

type reader struct {
	source   *source
	stream   io.Reader
	tar      *tar.Reader
	digest   digest
	contents Contents
}

// source tells a failure to read from damage to what was read.
type source struct {
	io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && err != io.EOF {
		s.err = err
	}
	return n, err
}

// newReader reads the header. It takes a plain tar too, as a browser may have unzipped the download.
func newReader(from io.Reader) (*reader, error) {
	r := &reader{source: &source{Reader: from}, digest: newDigest()}
	buffer := bufio.NewReaderSize(r.source, 64<<10)
	start, _ := buffer.Peek(len(root))
	switch r.stream = buffer; {
	case r.source.err != nil:
		return nil, r.damaged(nil)
	case len(start) == 0:
		return nil, model.Errorf(model.ErrDamaged, "the archive is empty; take the backup again, or use an earlier one")
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		var err error
		if r.stream, err = gzip.NewReader(buffer); err != nil {
			return nil, r.damaged(err)
		}
	case string(start) != root:
		return nil, errNotArchive
	}
	r.tar = tar.NewReader(r.stream)
	name, content, err := r.next()
	if err != nil {
		return nil, r.damaged(err)
	}
	var h header
	if name != headerFile || json.Unmarshal(content, &h) != nil || h.Format != formatName {
		return nil, errNotArchive
	}
	if h.Version > formatVersion {
		return nil, model.Errorf(model.ErrInvalid, "the archive has format %d, and this benchline reads formats up to %d; install a newer release", h.Version, formatVersion)
	}
	return r, nil
}

var errNotArchive = model.Errorf(model.ErrInvalid, "this is not a Benchline backup; give the file that `benchline backup` or GET /api/v1/backup wrote, and if it is a short text, read it: the download failed")

func (r *reader) damaged(cause error) error {
	const cure = "take or copy the backup again, or use an earlier one"
	switch {
	case r.source.err != nil:
		return fmt.Errorf("reading the archive: %w", r.source.err)
	case errors.Is(cause, io.EOF), errors.Is(cause, io.ErrUnexpectedEOF):
		return model.Errorf(model.ErrDamaged, "the archive is cut short, after %d runs; %s", r.contents.Runs, cure)
	}
	return model.Errorf(model.ErrDamaged, "the archive is damaged (%v); %s", cause, cure)
}

func (r *reader) next() (name string, content []byte, err error) {
	entry, err := r.tar.Next()
	if err != nil {
		return "", nil, err
	}
	if entry.Size > largestFile {
		return "", nil, fmt.Errorf("%.100q claims %d bytes", entry.Name, entry.Size)
	}
	// The buffer grows with what is really there, whatever size is claimed.
	buffer := bytes.NewBuffer(make([]byte, 0, min(entry.Size, 1<<20)+bytes.MinRead))
	if _, err := buffer.ReadFrom(r.tar); err != nil {
		return "", nil, err
	}
	if name = strings.TrimPrefix(entry.Name, root); name != manifestFile {
		r.digest.add(name, buffer.Bytes())
	}
	return name, buffer.Bytes(), nil
}

// items yields the archive's items, and last an error if it is not whole.
func (r *reader) items(yield func(storage.Item, error) bool) {
	for {
		name, content, err := r.next()
		var item storage.Item
		switch {
		case err != nil:
		case name == manifestFile:
			if err = r.finish(content); err == nil {
				return
			}
		default:
			item, err = r.item(name, content)
		}
		if err != nil {
			yield(item, r.damaged(err))
			return
		}
		if !yield(item, nil) {
			return
		}
	}
}

func (r *reader) item(name string, content []byte) (item storage.Item, err error) {
	decode := func(into any, count *int) {
		if *count++; json.Unmarshal(content, into) != nil {
			err = fmt.Errorf("%.100q is malformed", name)
		}
	}
	switch dir, file := path.Split(name); dir {
	case runsDir:
		item.Run = new(model.Run)
		if decode(item.Run, new(int)); err != nil {
			return item, err
		}
		if name, item.Bytes, err = r.next(); err != nil {
			return item, err
		}
		if file != item.Run.ID+".json" || name != runsDir+item.Run.ID+".raw" || len(item.Bytes) != item.Run.Bytes {
			return item, fmt.Errorf("%.100q is not followed by its raw text", file)
		}
		r.contents.Runs++
	case modulesDir:
		r.contents.Modules++
		item.Module, item.Bytes = new(strings.TrimSuffix(file, ".wasm")), content
	case findingsDir:
		item.Finding = new(model.Finding)
		decode(item.Finding, &r.contents.Findings)
	case recordsDir:
		var stored record
		decode(&stored, &r.contents.Records)
		item.Record = new(storage.Record(stored))
	case tasksDir:
		var t task
		decode(&t, &r.contents.Tasks)
		item.Task = &storage.Task{Queue: t.Queue, Key: t.Key, Payload: t.Payload, Due: t.Due, Attempts: t.Attempts}
	default:
		err = fmt.Errorf("%.100q does not belong in it", name)
	}
	return item, err
}

func (r *reader) finish(content []byte) error {
	var m manifest
	if json.Unmarshal(content, &m) != nil || m != (manifest{r.contents, r.digest.String()}) {
		return errors.New("its files do not match its manifest")
	}
	if _, err := r.tar.Next(); err == nil {
		return errors.New("files follow its manifest")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	// gzip checks its own sum only at the very end.
	rest, err := io.ReadAll(io.LimitReader(r.stream, 1<<20))
	if err == nil && len(bytes.Trim(rest, "\x00")) > 0 {
		return errors.New("other data follows its end")
	}
	return err
}
