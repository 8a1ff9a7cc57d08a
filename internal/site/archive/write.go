package archive

import (
	"archive/tar"
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"

	"benchline/storage"
)

// Write streams a site as it was at one moment, while writes to it go on. After
// an error, what was written lacks its manifest, and no reader accepts it.
func Write(ctx context.Context, store *storage.Store, to io.Writer) error {
	buffer := bufio.NewWriterSize(to, 64<<10)
	zipped := gzip.NewWriter(buffer)
	w := &writer{tar: tar.NewWriter(zipped), digest: newDigest(), created: time.Now().UTC().Truncate(time.Second)}
	w.json(headerFile, header{formatName, formatVersion, w.created})
	if err := store.Export(ctx, w.item); err != nil {
		return err
	}
	if w.json(manifestFile, manifest{w.contents, w.digest.String()}); w.err != nil {
		return w.err
	}
	for _, finish := range []func() error{w.tar.Close, zipped.Close, buffer.Flush} {
		if err := finish(); err != nil {
			return err
		}
	}
	return nil
}

// writer does nothing after its first error.
type writer struct {
	tar      *tar.Writer
	digest   digest
	created  time.Time
	contents Contents
	err      error
}

func (w *writer) item(item storage.Item) error {
	// Users' text stays out of file names.
	numbered := func(dir string, count *int) string {
		*count++
		return fmt.Sprintf("%s%06d.json", dir, *count)
	}
	switch {
	case item.Run != nil:
		w.contents.Runs++
		w.json(runsDir+item.Run.ID+".json", item.Run)
		w.file(runsDir+item.Run.ID+".raw", item.Bytes)
	case item.Module != nil:
		w.contents.Modules++
		w.file(modulesDir+*item.Module+".wasm", item.Bytes)
	case item.Finding != nil:
		w.json(numbered(findingsDir, &w.contents.Findings), item.Finding)
	case item.Record != nil:
		w.json(numbered(recordsDir, &w.contents.Records), record(*item.Record))
	case item.Task != nil:
		t := item.Task
		w.json(numbered(tasksDir, &w.contents.Tasks), task{t.Queue, t.Key, t.Payload, t.Due, t.Attempts})
	}
	return w.err
}

func (w *writer) json(name string, value any) {
	text, err := json.Marshal(value)
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("writing %s: %w", name, err)
	}
	w.file(name, append(text, '\n'))
}

func (w *writer) file(name string, content []byte) {
	if w.err != nil {
		return
	}
	w.digest.add(name, content)
	w.err = w.tar.WriteHeader(&tar.Header{Name: root + name, Size: int64(len(content)), Mode: 0o600, ModTime: w.created})
	if w.err == nil {
		_, w.err = w.tar.Write(content)
	}
}
