package sandbox

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/cpu"
)

const (
	entryPrefix   = "benchline-compiled-"
	stagingPrefix = "benchline-compiling-"
	checksumFile  = "checksum"
	keptEntries   = 32
)

// entry is the folder of one module's machine code. It appears by a rename and
// never changes, so processes share a cache without locks. The runtime checks
// only a part of its files and would jump to a damaged offset, hence a checksum
// of our own. No failure here is an error: the module is compiled again.
type entry struct{ dir string }

func entryFor(config Config, wasm []byte) entry {
	if config.CacheDir == "" {
		return entry{}
	}
	key := sha256.New()
	key.Write(wasm)
	// Nodes with different processors may share a home folder.
	fmt.Fprint(key, runtimeVersion(), runtime.GOOS, runtime.GOARCH, cpu.X86, cpu.ARM64, config.Portable, os.Geteuid())
	return entry{filepath.Join(config.CacheDir, fmt.Sprintf("%s%x", entryPrefix, key.Sum(nil)[:16]))}
}

func runtimeVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == "github.com/tetratelabs/wazero" {
				return dependency.Version
			}
		}
	}
	return ""
}

// intact reports whether the entry may be used, and removes one that may not.
func (e entry) intact() bool {
	info, err := os.Lstat(e.dir)
	if err != nil {
		return false
	}
	want, _ := os.ReadFile(filepath.Join(e.dir, checksumFile))
	if got, err := checksum(e.dir); err != nil || got != string(want) || !private(info) {
		_ = os.RemoveAll(e.dir)
		return false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > time.Hour {
		_ = os.Chtimes(e.dir, now, now) // for prune
	}
	return true
}

// private reports whether only this user can have written a folder. What it holds will be run.
func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.IsDir() && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}

// stage makes a folder to compile into: in the cache, else among the
// temporary files. It returns "" if neither can be written.
func (e entry) stage() string {
	if cache := filepath.Dir(e.dir); e.dir != "" && os.MkdirAll(cache, 0o700) == nil {
		if dir, err := os.MkdirTemp(cache, stagingPrefix); err == nil {
			return dir
		}
	}
	dir, _ := os.MkdirTemp("", stagingPrefix)
	return dir
}

// publish makes a staged folder the entry, unless another process was first.
func (e entry) publish(staged string) {
	if e.dir == "" {
		return
	}
	sum, err := checksum(staged)
	if err == nil && os.WriteFile(filepath.Join(staged, checksumFile), []byte(sum), 0o600) == nil && os.Rename(staged, e.dir) == nil {
		prune(filepath.Dir(e.dir))
	}
}

func checksum(dir string) (string, error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || !file.Type().IsRegular() || name == checksumFile {
			return err
		}
		content, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(sum, io.MultiReader(strings.NewReader(name), content))
		return err
	})
	return fmt.Sprintf("%08x\n", sum.Sum32()), err
}

// prune removes the entries that were used longest ago, and what killed processes left.
func prune(cache string) {
	files, _ := os.ReadDir(cache)
	var entries []fs.FileInfo
	for _, file := range files {
		info, err := file.Info()
		switch {
		case err != nil:
		case strings.HasPrefix(file.Name(), entryPrefix):
			entries = append(entries, info)
		case strings.HasPrefix(file.Name(), stagingPrefix) && time.Since(info.ModTime()) > time.Hour:
			_ = os.RemoveAll(filepath.Join(cache, file.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range entries[min(len(entries), keptEntries):] {
		_ = os.RemoveAll(filepath.Join(cache, old.Name()))
	}
}
