package inputs

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"benchline/internal/cli/spool"
	"benchline/internal/model"
	"benchline/internal/unpack"
)

// The limits of one command's archives together.
const (
	mostUnpackedBytes = 4 << 30
	mostMembers       = 500_000
	deepestArchive    = 3
)

var (
	errUnpacksTooFar  = model.Errorf(model.ErrTooLarge, "the limit for archives is 4 GiB unpacked, in %d files; unpack it, and name the folder", mostMembers)
	errNestsTooDeeply = model.Errorf(model.ErrTooLarge, "the limit is %d archives, one inside another; unpack it", deepestArchive)
)

// isArchive also knows one by its content, since a download often loses its name. A workbook is a zip file too.
func (f File) isArchive() bool {
	if _, named := unpack.Stem(f.Name); named || f.isPipe || isStray(path.Base(f.Name)) {
		return named && !f.isPipe
	}
	source, err := f.stream()
	if err != nil {
		return false
	}
	defer source.Close()
	text, err := gunzipped(source)
	if err != nil {
		return false
	}
	start, _ := text.Peek(512)
	return model.IsArchive(start)
}

// addArchive adds an archive's members in the order of a folder's files.
func (s *scanner) addArchive(archive File, depth int) error {
	members, err := s.unpack(archive)
	switch {
	case depth > deepestArchive:
		return fmt.Errorf("%s: %w", archive.Name, errNestsTooDeeply)
	case err != nil:
		return explain(archive.Name, err)
	}
	names := slices.SortedFunc(maps.Keys(members), unpack.ComparePaths)
	for _, name := range names {
		file := members[name]
		file.Name = archive.Name + "/" + name
		for _, folder := range archive.paths {
			file.paths = append(file.paths, path.Join(folder, name))
			// Most archives wrap their content in a folder, which a template need not name.
			if _, rest, ok := strings.Cut(name, "/"); ok {
				file.paths = append(file.paths, path.Join(folder, rest))
			}
		}
		s.packed[file.Name] = file
		switch _, isArchive := unpack.Stem(name); {
		case strings.HasSuffix(name, spool.Suffix):
		case isStray(path.Base(name)):
			s.strays = append(s.strays, file.Name)
		case isArchive:
			if err := s.addArchive(file, depth+1); err != nil {
				return err
			}
		default:
			s.met++
			s.files = append(s.files, file)
		}
	}
	return nil
}

// unpacker copies members into one temporary file that has no name.
// So a member's path never reaches the disk, and memory does not grow with the archive.
type unpacker struct {
	store          *os.File
	stored         int64
	bytes, members int64
}

// unpack returns the regular files by their paths. Of two with one path the later counts, as with tar.
func (u *unpacker) unpack(archive File) (map[string]File, error) {
	source, err := archive.stream()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	stream, err := gunzipped(source)
	if err != nil {
		return nil, err
	}
	members := map[string]File{}
	add := func(name string, info fs.FileInfo, content io.Reader) error {
		return u.add(members, name, info, content)
	}
	if start, _ := stream.Peek(4); !unpack.IsZip(start) {
		return members, unpack.Tar(stream, add)
	}
	if seekable, ok := source.(io.ReaderAt); ok && !archive.isPipe {
		return members, unpack.Zip(seekable, archive.size, mostUnpackedBytes, errUnpacksTooFar, add)
	}
	// A zip archive is read from its end, which a pipe does not allow.
	from := u.stored
	if err := u.copy(io.LimitReader(stream, mostUnpackedBytes+1)); err != nil || u.stored-from > mostUnpackedBytes {
		return nil, cmp.Or(err, errUnpacksTooFar)
	}
	return members, unpack.Zip(io.NewSectionReader(u.store, from, u.stored-from), u.stored-from, mostUnpackedBytes, errUnpacksTooFar, add)
}

func (u *unpacker) add(members map[string]File, name string, info fs.FileInfo, content io.Reader) error {
	u.members++
	if u.bytes += min(info.Size(), mostUnpackedBytes+1); u.bytes > mostUnpackedBytes || u.members > mostMembers {
		return errUnpacksTooFar
	}
	if name == "" {
		return nil
	}
	// What is not copied is listed all the same, to be skipped by its name or refused by its size.
	start, base := u.stored, path.Base(name)
	if info.Size() <= largestFile && (!isStray(base) || isReFrameScript(base) || strings.HasSuffix(base, spool.Suffix)) {
		if err := u.copy(content); err != nil {
			return err
		}
	}
	length := u.stored - start
	members[name] = File{size: info.Size(), modified: info.ModTime(), open: func() (io.ReadCloser, error) {
		return section{io.NewSectionReader(u.store, start, length)}, nil
	}}
	return nil
}

func (u *unpacker) copy(content io.Reader) (err error) {
	if u.store == nil {
		if u.store, err = os.CreateTemp("", "benchline-"); err == nil {
			err = os.Remove(u.store.Name())
		}
		if err != nil {
			return model.Errorf(model.ErrInvalid, "there is nowhere to unpack it (%v); set TMPDIR to a folder with room", err)
		}
	}
	copied, err := io.Copy(u.store, content)
	u.stored += copied
	return err
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }
