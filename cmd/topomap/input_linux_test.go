package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestInputChangedWhileMapped holds the command at its second file, standard
// input, and meanwhile writes over its first.
func TestInputChangedWhileMapped(t *testing.T) {
	f := newFolder(t)
	header := fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (400000, 2)}")
	array := header + strings.Repeat("abcdefgh", 400_000)
	for _, command := range []string{"learn -o a.map", "learn -o a.map --standardize", "shape"} {
		for _, changed := range []string{header, array[:len(array)/2], strings.ToUpper(array)} {
			f.write("a.npy", array)
			_ = os.Chtimes(filepath.Join(f.dir, "a.npy"), time.Time{}, time.Unix(1e9, 0))
			cmd := f.command(command + " a.npy - --units 2")
			var out strings.Builder
			cmd.Stdout, cmd.Stderr = &out, &out
			stdin, _ := cmd.StdinPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			_, _ = stdin.Write([]byte(strings.Repeat("1,2\n3,5\n", 20_000))) // more than a pipe holds
			f.write("a.npy", changed)
			_ = stdin.Close()
			_ = cmd.Wait()
			if cmd.ProcessState.ExitCode() != 1 || out.String() != "topomap: a.npy: the file was changed while it was in use\n" || f.list() != "[- a.npy]" {
				t.Errorf("%s: %v, leaving %s: %.300s", command, cmd.ProcessState, f.list(), &out)
			}
		}
	}
}

func TestRowsBeyondMemoryAreOneLine(t *testing.T) {
	f := newFolder(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(strings.Repeat("1,2,4\n", 1_000_000)))
	_ = w.Close()
	f.write("a.gz", strings.Repeat(packed.String(), 100))
	cmd := exec.Command("sh", "-c", `ulimit -d 400000; exec "$0" learn a.gz --units 2 -o a.map`, binary)
	cmd.Dir = f.dir
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !bytes.Contains(out, []byte("a.gz: the rows do not fit")) || bytes.Count(out, []byte("\n")) != 1 {
		t.Errorf("%v: %.300s", cmd.ProcessState, out)
	}
}
