package pages

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"

	"benchline/internal/model"
	"benchline/internal/unpack"
)

// unpackArchives puts the members of each chosen archive in its place, as a folder's files.
// Together they have the limits of a form's files.
func (v *visit) unpackArchives() error {
	room := unpackingRoom{bytes: v.Site.Limits.UploadBytes, entries: maxUnpacked}
	var files []file
	for _, f := range v.files {
		if _, isArchive := unpack.Stem(f.name); !isArchive || isStray(f) {
			files = append(files, f)
			continue
		}
		members, err := v.membersOf(f, &room)
		switch {
		case errors.Is(err, model.ErrBusy):
			return err
		case errors.Is(err, model.ErrInvalid) || errors.Is(err, model.ErrTooLarge):
			f.refusal = v.explain(err)
		case err != nil:
			f.refusal = "the archive is cut short or damaged; copy it again"
		case len(members) == 0:
			f.refusal = "the archive holds no files"
		}
		if f.refusal != "" {
			members = []file{f}
		}
		files = append(files, members...)
	}
	v.files = files
	return nil
}

const maxUnpacked = 2000

type unpackingRoom struct{ bytes, entries int64 }

// membersOf takes an archive that reading the form has freed of any gzip.
func (v *visit) membersOf(archive file, room *unpackingRoom) (files []file, err error) {
	tooLarge := model.Errorf(model.ErrTooLarge, "the limit for archives is %s unpacked, in %d files; unpack it and drop the folder, or use benchline upload",
		model.Size(v.Site.Limits.UploadBytes), maxUnpacked)
	members := map[string][]byte{}
	add := func(name string, info fs.FileInfo, source io.Reader) error {
		if room.entries--; room.entries < 0 || info.Size() > room.bytes {
			return tooLarge
		}
		if name == "" {
			room.bytes -= info.Size()
			return nil
		}
		content, release, err := v.Site.Bodies.Read(v.ctx, source, info.Size())
		if err != nil {
			return err
		}
		v.releases, members[name] = append(v.releases, release), content
		if room.bytes -= max(info.Size(), int64(len(content))); room.bytes < 0 {
			return tooLarge
		}
		return nil
	}
	if source := bytes.NewReader(archive.content); unpack.IsZip(archive.content) {
		err = unpack.Zip(source, source.Size(), uint64(max(room.bytes, 0)), tooLarge, add)
	} else {
		err = unpack.Tar(source, add)
	}
	for _, name := range slices.SortedFunc(maps.Keys(members), unpack.ComparePaths) {
		files = append(files, file{field: archive.field, name: archive.name + "/" + name, content: members[name]})
	}
	return files, err
}
