//go:build unix

package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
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
