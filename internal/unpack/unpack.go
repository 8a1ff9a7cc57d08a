// Package unpack reads tar and zip archives as folders, for the command line and the pages.
// Its callers set the limits.
package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"benchline/internal/model"
)

// Visit is called for every entry, so that all count towards a limit.
// The name is a clean path, or empty for what is hidden or no regular file.
type Visit func(name string, info fs.FileInfo, content io.Reader) error

// Stem cuts an archive's extension off its name.
func Stem(name string) (stem string, isArchive bool) {
	for _, extension := range []string{".tar", ".tar.gz", ".tgz", ".zip"} {
		if at := len(name) - len(extension); at > 0 && strings.EqualFold(name[at:], extension) {
			return name[:at], true
		}
	}
	return name, false
}

// IsHidden reports whether a file or a folder is passed over without a word.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || name == "__MACOSX" }

// IsZip tells a zip archive, even an empty one, by its first four bytes.
func IsZip(start []byte) bool {
	return bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06"))
}

// ComparePaths orders members as a walk of their folders would.
func ComparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

// Tar visits a tar archive's entries.
func Tar(stream io.Reader, visit Visit) error {
	for reader := tar.NewReader(stream); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// Gzip checks its sum at the very end.
			_, err = io.Copy(io.Discard, io.LimitReader(stream, 1<<20))
			return err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		// A link is another name for a launch that counts already.
		isFile := header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse
		if err := visit(memberName(header.Name, isFile), header.FileInfo(), reader); err != nil {
			return err
		}
	}
}

// Zip visits a zip archive's entries. If they would unpack to more than mostBytes, it gives tooLarge at once.
func Zip(source io.ReaderAt, size int64, mostBytes uint64, tooLarge error, visit Visit) error {
	reader, err := zip.NewReader(source, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	var total uint64
	for _, member := range reader.File {
		if total += min(member.UncompressedSize64, mostBytes+1); total > mostBytes {
			return tooLarge
		}
	}
	for _, member := range reader.File {
		const encrypted = 1
		if member.Flags&encrypted != 0 {
			return model.Errorf(model.ErrInvalid, "the archive needs a password; unpack it, and give the folder")
		}
		content, err := member.Open()
		if err != nil {
			return err
		}
		err = visit(memberName(strings.ReplaceAll(member.Name, `\`, "/"), member.Mode().IsRegular()), member.FileInfo(), content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func memberName(name string, isFile bool) string {
	clean := path.Clean("/" + name)[1:]
	if !isFile || strings.HasSuffix(name, "/") || slices.ContainsFunc(strings.Split(clean, "/"), IsHidden) {
		return ""
	}
	return clean
}

// IsDamage reports whether an error means that packed data is cut short or corrupt.
func IsDamage(err error) bool {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	kinds := []error{io.ErrUnexpectedEOF, gzip.ErrChecksum, gzip.ErrHeader, tar.ErrHeader, zip.ErrFormat, zip.ErrChecksum}
	return corrupt || slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
