package main

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFolderThatIsStillToBeMadeIsOnItsParentsFileSystem(t *testing.T) {
	mounts := func(path string, info *unix.Statfs_t) error {
		switch path {
		case ".":
			info.Type = unix.NFS_SUPER_MAGIC
		case "/scratch":
			info.Type = 0x0BD00BD0
		case "/":
			info.Type = unix.EXT4_SUPER_MAGIC
		default:
			return unix.ENOENT
		}
		return nil
	}
	for folder, want := range map[string]string{"benchline-data": "NFS", "/scratch/me/data": "Lustre", "/var/lib/benchline": ""} {
		if got := networkFileSystemBy(mounts, folder); got != want {
			t.Errorf("%s is on %q, want %q", folder, got, want)
		}
	}
}
