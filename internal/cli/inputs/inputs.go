// Package inputs turns what a user names on the command line (files, folders,
// archives, spools, standard input or a manifest) into a list of raw outputs.
package inputs

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"benchline/internal/cli/spool"
	"benchline/internal/model"
	"benchline/internal/unpack"
)

// Options says how to list files, and where to find their metadata.
type Options struct {
	// Stdin is what "-" names.
	Stdin io.Reader
	// FromPath and FromText are templates. A file that none of FromPath matches is left out.
	FromPath, FromText []string
	// Zone is that of captured times that state none. The default is UTC.
	Zone *time.Location
	// ModTimes gives a file that has no other time that of its last change.
	ModTimes bool
	// KeepEmpty lists empty files too, for launches that are known to have failed.
	KeepEmpty bool
	// DryRun makes it no error that FromPath matches no file.
	DryRun bool
}

// Listing is what was found, and what was left out.
type Listing struct {
	Files []File
	// Strays are plainly not benchmark output, and Unmatched are missed by every path template.
	Strays, Empty, Unmatched []string
	// Matches holds, by a file's name, what each text template found in it.
	Matches map[string][]Match
}

// List finds the files that paths name, each once, in order. Folders and archives
// are searched to any depth, without what is plainly not benchmark output.
func (o Options) List(paths []string) (*Listing, error) {
	templates, err := o.compile()
	if err != nil {
		return nil, err
	}
	s := scanner{seen: map[string]bool{}, packed: map[string]File{}}
	for _, path := range paths {
		switch {
		case path == "-" && o.Stdin == nil:
			err = model.Errorf(model.ErrInvalid, "standard input cannot be read here; name a file")
		case path == "-":
			if s.isNew(path) {
				err = s.addStdin(o.Stdin)
			}
		case strings.HasSuffix(path, spool.Suffix) && len(paths) > 1:
			// A shell pattern over a spool names these too.
		default:
			err = s.addNamed(path)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(s.files) == 0 {
		return nil, model.Errorf(model.ErrInvalid, "no file of benchmark output is named; give files, folders, or - for standard input")
	}
	files, err := s.runs()
	if err != nil {
		return nil, err
	}
	listing := &Listing{Files: files, Strays: s.strays}
	if !o.KeepEmpty {
		listing.dropEmpty()
	}
	if err := templates.apply(listing); err != nil {
		return nil, err
	}
	return listing, nil
}

// dropEmpty keeps the files if all are empty, so that the reader of each says so.
func (l *Listing) dropEmpty() {
	var kept []File
	var empty []string
	for _, file := range l.Files {
		if file.Stated.ExitCode == 0 && file.isBlank() {
			empty = append(empty, file.Name)
		} else {
			kept = append(kept, file)
		}
	}
	if len(kept) > 0 {
		l.Files, l.Empty = kept, empty
	}
}

type scanner struct {
	files  []File
	strays []string
	// met counts files, those seen before included.
	met  int
	seen map[string]bool
	// packed holds the members of archives by name, sidecars included.
	packed map[string]File
	unpacker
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

// addStdin adds one text, or the files of an archive.
func (s *scanner) addStdin(stdin io.Reader) error {
	text, err := gunzipped(stdin)
	if err != nil {
		return explain("-", err)
	}
	file := File{Name: "-", isPipe: true, open: func() (io.ReadCloser, error) { return io.NopCloser(text), nil }}
	start, err := text.Peek(512)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return explain("-", err)
	// A workbook is a zip file too, and the reader says what to do with it.
	case model.IsArchive(start) && !bytes.Contains(start, []byte("[Content_Types].xml")):
		file.paths = []string{""}
		return s.addArchive(file, 1)
	}
	s.files = append(s.files, file)
	return nil
}

func (s *scanner) addNamed(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return explain(name, err)
	}
	met, strays := s.met, len(s.strays)
	switch file := fileOf(name, info); {
	case !info.IsDir() && !file.isArchive():
		file.paths = []string{filepath.ToSlash(filepath.Clean(name)), filepath.Base(name)}
		s.addFile(file)
		return nil
	case !s.isNew(name):
		return nil
	case info.IsDir():
		err = s.addFolder(name, "")
	default:
		file.paths = []string{""}
		err = s.addArchive(file, 1)
	}
	if err != nil || s.met > met {
		return err
	}
	if strays := s.strays[strays:]; len(strays) > 0 {
		return model.Errorf(model.ErrInvalid, "the folder %s holds no benchmark output, only files such as %s; name a file itself to have it read", name, filepath.Base(strays[0]))
	}
	return model.Errorf(model.ErrInvalid, "the folder %s is empty; check that the benchmark ran, and wrote its output there", name)
}

func fileOf(name string, info os.FileInfo) File {
	return File{Name: name, size: info.Size(), modified: info.ModTime(), isPipe: !info.Mode().IsRegular()}
}

// addFolder adds a folder, whose path from the one that the user named is below.
func (s *scanner) addFolder(dir, below string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return explain(dir, err)
	}
	for _, entry := range entries {
		name, full := entry.Name(), filepath.Join(dir, entry.Name())
		if unpack.IsHidden(name) || strings.HasSuffix(name, spool.Suffix) {
			continue
		}
		info, err := os.Stat(full)
		if err != nil {
			return explain(full, err)
		}
		file := fileOf(full, info)
		file.paths = []string{path.Join(below, name)}
		switch stem, isArchive := unpack.Stem(full); {
		case info.IsDir() && s.isNew(full):
			err = s.addFolder(full, file.paths[0])
		case info.IsDir():
			s.met++
		// An archive that was unpacked beside itself would count each launch twice.
		case file.isPipe || isStray(name) || isArchive && isFolder(stem):
			s.strays = append(s.strays, full)
		case !isArchive:
			s.addFile(file)
		case s.isNew(full):
			err = s.addArchive(file, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) addFile(file File) {
	if s.met++; s.isNew(file.Name) {
		s.files = append(s.files, file)
	}
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func isStray(name string) bool {
	return model.IsStrayFile(name) || isReFrameBuild(strings.ToLower(name))
}
