//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// inherit gives temp the owner, group and permissions of old. Only root may give
// a file away, and only a member may give it to a group.
func inherit(temp *os.File, old fs.FileInfo) error {
	owner, mode := old.Sys().(*syscall.Stat_t), old.Mode().Perm()
	if temp.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		if int(owner.Uid) != os.Geteuid() && protectsOwners(temp) {
			return errors.New("its folder lets only the file's owner replace it")
		}
		if temp.Chown(-1, int(owner.Gid)) != nil {
			mode &= 0o707 | mode<<3 // the new group gets no more than everyone had
		}
	}
	if now, err := temp.Stat(); err != nil || now.Mode().Perm() == mode {
		return err // some file systems have one mode for all files, and refuse Chmod
	}
	return temp.Chmod(mode)
}

// protectsOwners reports whether the file is in another user's sticky folder, such as /tmp.
func protectsOwners(file *os.File) bool {
	name, _ := filepath.Split(file.Name())
	dir, err := os.Stat(name + ".")
	return err == nil && dir.Mode()&fs.ModeSticky != 0 && int(dir.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()
}
