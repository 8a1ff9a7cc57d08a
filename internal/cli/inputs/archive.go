package inputs

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"errors"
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

// archiveStem cuts an archive's extension off its name.
func archiveStem(name string) (stem string, isArchive bool) {
	for _, extension := range []string{".tar", ".tar.gz", ".tgz", ".zip"} {
		if at := len(name) - len(extension); at > 0 && strings.EqualFold(name[at:], extension) {
			return name[:at], true
		}
	}
	return name, false
}

// isArchive also knows one by its content, since a download often loses its name. A workbook is a zip file too.
func (f File) isArchive() bool {
	if _, named := archiveStem(f.Name); named || f.isPipe || isStray(path.Base(f.Name)) {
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
	names := slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
	})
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
		switch _, isArchive := archiveStem(name); {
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
	start, _ := stream.Peek(4)
	if bytes.Equal(start, []byte("PK\x03\x04")) || bytes.Equal(start, []byte("PK\x05\x06")) {
		if seekable, ok := source.(io.ReaderAt); ok && !archive.isPipe {
			return members, u.unzip(seekable, archive.size, members)
		}
		// A zip archive is read from its end, which a pipe does not allow.
		from := u.stored
		if err := u.copy(io.LimitReader(stream, mostUnpackedBytes+1)); err != nil || u.stored-from > mostUnpackedBytes {
			return nil, cmp.Or(err, errUnpacksTooFar)
		}
		return members, u.unzip(io.NewSectionReader(u.store, from, u.stored-from), u.stored-from, members)
	}
	for reader := tar.NewReader(stream); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// Gzip checks its sum at the very end.
			_, err = io.Copy(io.Discard, io.LimitReader(stream, 1<<20))
			return members, err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, err
		}
		// A link is another name for a launch that counts already.
		isFile := header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse
		if err := u.add(members, header.Name, header.FileInfo(), isFile, reader); err != nil {
			return nil, err
		}
	}
}

func (u *unpacker) unzip(source io.ReaderAt, size int64, members map[string]File) error {
	reader, err := zip.NewReader(source, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	var total uint64
	for _, member := range reader.File {
		if total += min(member.UncompressedSize64, mostUnpackedBytes+1); total > mostUnpackedBytes {
			return errUnpacksTooFar
		}
	}
	for _, member := range reader.File {
		const encrypted = 1
		if member.Flags&encrypted != 0 {
			return model.Errorf(model.ErrInvalid, "the archive needs a password; unpack it, and name the folder")
		}
		content, err := member.Open()
		if err != nil {
			return err
		}
		err = u.add(members, strings.ReplaceAll(member.Name, `\`, "/"), member.FileInfo(), member.Mode().IsRegular(), content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) add(members map[string]File, name string, info fs.FileInfo, isFile bool, content io.Reader) error {
	u.members++
	if u.bytes += min(info.Size(), mostUnpackedBytes+1); u.bytes > mostUnpackedBytes || u.members > mostMembers {
		return errUnpacksTooFar
	}
	if !isFile || strings.HasSuffix(name, "/") {
		return nil
	}
	if name = path.Clean("/" + name)[1:]; slices.ContainsFunc(strings.Split(name, "/"), isHidden) {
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

func isDamage(err error) bool {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	kinds := []error{io.ErrUnexpectedEOF, gzip.ErrChecksum, gzip.ErrHeader, tar.ErrHeader, zip.ErrFormat, zip.ErrChecksum}
	return corrupt || slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
