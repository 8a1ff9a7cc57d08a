package main

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// networkFileSystems names them by the magic numbers of statfs.
var networkFileSystems = map[uint32]string{
	unix.NFS_SUPER_MAGIC: "NFS", unix.CIFS_SUPER_MAGIC: "SMB", unix.SMB2_SUPER_MAGIC: "SMB", unix.CEPH_SUPER_MAGIC: "CephFS",
	unix.AFS_SUPER_MAGIC: "AFS", unix.AFS_FS_MAGIC: "AFS",
	0x0BD00BD0: "Lustre", 0x47504653: "GPFS", 0x19830326: "BeeGFS", 0xAAD7AAEA: "PanFS", 0x18031977: "WekaFS",
}

// networkFileSystem names the one that a folder is on, or will be once it is made. It is empty for any other.
func networkFileSystem(folder string) string { return networkFileSystemBy(unix.Statfs, folder) }

func networkFileSystemBy(statfs func(string, *unix.Statfs_t) error, folder string) string {
	var info unix.Statfs_t
	for errors.Is(statfs(folder, &info), fs.ErrNotExist) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	return networkFileSystems[uint32(info.Type)]
}
