//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := os.WriteFile(file, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(file, link); err != nil {
		t.Fatal(err)
	}
	if err := Check(link); err != nil {
		t.Fatal(err)
	}
	if err := Write(link, []byte("new")); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	if entries, _ := os.ReadDir(dir); string(content) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("the file holds %q with mode %v, and the folder %v", content, info.Mode(), entries)
	}
}

func TestRefusalsNameThePath(t *testing.T) {
	dir := t.TempDir()
	locked := filepath.Join(dir, "locked")
	if err := os.WriteFile(locked, nil, 0o400); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{dir: "not a regular file", locked: "read-only", filepath.Join(dir, "absent", "a"): "no such file"} {
		for _, err := range []error{Check(path), Write(path, nil)} {
			if err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
}

func TestDanglingLinksAndLongNames(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("n", 255)
	// The link's ".." is the parent of a/b, where it lies, not of the shortcut.
	must(t, os.MkdirAll(filepath.Join(dir, "a", "b"), 0o700))
	must(t, os.Symlink("a/b", filepath.Join(dir, "shortcut")))
	must(t, os.Symlink("../"+long, filepath.Join(dir, "a", "b", "link")))
	link := filepath.Join(dir, "shortcut", "link")
	for _, content := range []string{"first", "second"} {
		must(t, Check(link))
		must(t, Write(link, []byte(content)))
		got, _ := os.ReadFile(filepath.Join(dir, "a", long))
		if _, err := os.Readlink(link); err != nil || string(got) != content {
			t.Errorf("the target holds %q, and the link gives %v", got, err)
		}
	}
	if Check(filepath.Join(dir, long+"n")) == nil {
		t.Error("a name that is too long passes the check")
	}
}

func TestOtherUsersFiles(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as several users")
	}
	const ann, bob = 1001, 1002
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		user         int
		folder, mode os.FileMode
		group        int
		want         string // content, owner, group and mode
	}{
		{0, 0o777, 0o640, ann, "new 1001 1001 640"},
		{bob, 0o777, 0o644, ann, "old 1001 1001 644"},
		{bob, 0o777 | os.ModeSticky, 0o666, ann, "old 1001 1001 666"},
		{bob, 0o777, 0o660, 0, "new 1002 0 660"},
		{ann, 0o777, 0o664, bob, "new 1001 0 644"},
	} {
		must(t, os.Chmod(".", c.folder))
		must(t, errors.Join(os.WriteFile("f", []byte("old"), 0), os.Chown("f", ann, c.group), os.Chmod("f", c.mode)))
		must(t, syscall.Seteuid(c.user))
		checked, written := Check("f"), Write("f", []byte("new"))
		must(t, syscall.Seteuid(0))
		content, _ := os.ReadFile("f")
		info, _ := os.Stat("f")
		owner := info.Sys().(*syscall.Stat_t)
		got := fmt.Sprintf("%s %d %d %o", content, owner.Uid, owner.Gid, info.Mode().Perm())
		if refused := c.want[:3] == "old"; got != c.want || (checked != nil) != refused || (written != nil) != refused {
			t.Errorf("got %s (%v, %v), want %s", got, checked, written, c.want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
