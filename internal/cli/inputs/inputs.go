// Package inputs turns what a user names on the command line (files, folders,
// spools, standard input or a manifest) into a list of raw outputs.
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
	"path/filepath"
	"slices"
	"strings"

	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

// largestFile bounds memory. A server has its own, lower limit.
const largestFile = 1 << 30

// File is one raw output.
type File struct {
	// Name is the path as the user would write it, or "-".
	Name string
	// Stated comes from the file's spool or manifest.
	Stated model.Metadata
	// Spooled is true if the file has its metadata beside it.
	Spooled bool

	stdin io.Reader
}

// Bytes reads the file, and unpacks it if it is gzipped. A pipe can be read only once.
func (f File) Bytes() ([]byte, error) {
	source := f.stdin
	if source == nil {
		file, err := os.Open(f.Name)
		if err != nil {
			return nil, explain(f.Name, err)
		}
		defer file.Close()
		source = file
	}
	buffered := bufio.NewReader(source)
	source = buffered
	var err error
	if magic, _ := buffered.Peek(3); bytes.Equal(magic, []byte{0x1f, 0x8b, 8}) {
		source, err = gzip.NewReader(buffered)
	}
	var raw []byte
	if err == nil {
		raw, err = io.ReadAll(io.LimitReader(source, largestFile+1))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader):
		return nil, model.Errorf(model.ErrInvalid, "%s: the gzip data is cut short or damaged; copy the file again", f.Name)
	case err != nil:
		return nil, explain(f.Name, err)
	case len(raw) > largestFile:
		return nil, model.Errorf(model.ErrTooLarge, "%s is larger than 1 GiB; split it between launches", f.Name)
	}
	return raw, nil
}

// Collect lists the files that paths name, each once, in order. Folders are
// searched to any depth, without what is plainly not benchmark output.
func Collect(paths []string, stdin io.Reader) ([]File, error) {
	files, _, err := Scan(paths, stdin)
	return files, err
}

// Scan is Collect, and also names the visible files that it left out.
func Scan(paths []string, stdin io.Reader) (files []File, skipped []string, err error) {
	s := scanner{seen: map[string]bool{}}
	for _, path := range paths {
		switch {
		case path == "-" && stdin == nil:
			return nil, nil, model.Errorf(model.ErrInvalid, "standard input cannot be read here; name a file")
		case path == "-":
			if s.isNew(path) {
				s.files = append(s.files, File{Name: path, stdin: stdin})
			}
		case strings.HasSuffix(path, spool.Suffix) && len(paths) > 1:
			// A shell pattern over a spool names these too.
		default:
			if err := s.addNamed(path); err != nil {
				return nil, nil, err
			}
		}
	}
	if len(s.files) == 0 {
		return nil, nil, model.Errorf(model.ErrInvalid, "no file of benchmark output is named; give files, folders, or - for standard input")
	}
	return s.files, s.skipped, nil
}

type scanner struct {
	files   []File
	skipped []string
	// met counts files, those seen before included.
	met  int
	seen map[string]bool
}

// isNew keeps a link such as "latest" from counting a launch twice, or looping.
func (s *scanner) isNew(path string) bool {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	known := s.seen[path]
	s.seen[path] = true
	return !known
}

func (s *scanner) addNamed(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return explain(path, err)
	}
	if !info.IsDir() {
		return s.addFile(path)
	}
	if !s.isNew(path) {
		return nil
	}
	met, skipped := s.met, len(s.skipped)
	if err := s.addFolder(path); err != nil || s.met > met {
		return err
	}
	if strays := s.skipped[skipped:]; len(strays) > 0 {
		return model.Errorf(model.ErrInvalid, "the folder %s holds no benchmark output, only files such as %s; name a file itself to have it read", path, filepath.Base(strays[0]))
	}
	return model.Errorf(model.ErrInvalid, "the folder %s is empty; check that the benchmark ran, and wrote its output there", path)
}

func (s *scanner) addFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return explain(dir, err)
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if name[0] == '.' || name == "__MACOSX" || strings.HasSuffix(name, spool.Suffix) {
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			err = explain(path, err)
		case info.IsDir() && s.isNew(path):
			err = s.addFolder(path)
		case info.IsDir():
			s.met++
		case !info.Mode().IsRegular() || isStray(name):
			s.skipped = append(s.skipped, path)
		case isPackedTwin(path):
		default:
			err = s.addFile(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) addFile(path string) error {
	if s.met++; !s.isNew(path) {
		return nil
	}
	stated, spooled, err := spool.Metadata(path)
	s.files = append(s.files, File{Name: path, Stated: stated, Spooled: spooled})
	return err
}

// isPackedTwin keeps what gzip --keep leaves from counting a launch twice.
func isPackedTwin(path string) bool {
	original, packed := strings.CutSuffix(path, ".gz")
	if info, err := os.Stat(original); !packed || err != nil || !info.Mode().IsRegular() {
		return false
	}
	plain, plainErr := File{Name: original}.Bytes()
	unpacked, err := File{Name: path}.Bytes()
	return plainErr == nil && err == nil && bytes.Equal(plain, unpacked)
}

var (
	strayNames = []string{"readme", "license", "makefile", "notes", "manifest", "index", "thumbs", "desktop"}
	strayTypes = []string{
		".md", ".rst", ".html", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".gif", ".xlsx", ".ods", ".docx", ".ipynb",
		".sh", ".sbatch", ".slurm", ".pbs", ".py", ".c", ".yaml", ".yml", ".toml", ".wasm", ".bak", ".orig", ".swp",
	}
)

// isStray goes by name alone. To skip whatever no parser knows would also hide
// the output of a launch that went wrong.
func isStray(name string) bool {
	name = strings.ToLower(name)
	extension := filepath.Ext(name)
	return slices.Contains(strayNames, strings.TrimSuffix(name, extension)) || slices.Contains(strayTypes, extension) ||
		strings.HasSuffix(name, "~") || strings.HasSuffix(name, ":zone.identifier")
}

func explain(path string, err error) error {
	switch {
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
