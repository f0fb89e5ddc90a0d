package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// binary is the built command, which every test runs.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "topomap-test-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "topomap.exe")
	out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput()
	if err == nil {
		m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
}

// A folder is where one test runs the command.
type folder struct {
	*testing.T
	dir   string
	stdin string
}

func newFolder(t *testing.T) *folder {
	t.Parallel()
	return &folder{T: t, dir: t.TempDir()}
}

// withMap returns a folder with cells.csv and its map of eight units, cells.map.
// The even rows lie near (0, 0), and the odd ones near (100, 100).
func withMap(t *testing.T) *folder {
	f := newFolder(t)
	random := rand.New(rand.NewPCG(1, 0))
	table := "kind,x,y\n"
	for row := range 200 {
		centre := float64(row % 2 * 100)
		table += fmt.Sprintf("k,%.3f,%.3f\n", centre+random.NormFloat64(), centre+random.NormFloat64())
	}
	f.write("cells.csv", table)
	f.ok("learn cells.csv --units 8 -o cells.map")
	return f
}

func (f *folder) write(name, content string) {
	f.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f *folder) read(name string) string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil {
		f.Fatal(err)
	}
	return string(content)
}

func (f *folder) list() string {
	entries, _ := os.ReadDir(f.dir)
	return fmt.Sprint(entries)
}

func (f *folder) command(line string) *exec.Cmd {
	cmd := exec.Command(binary, strings.Fields(line)...)
	cmd.Dir = f.dir
	return cmd
}

func (f *folder) run(line string) (stdout, stderr string, status int) {
	f.Helper()
	var out, messages bytes.Buffer
	cmd := f.command(line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(f.stdin), &out, &messages
	if err := cmd.Run(); cmd.ProcessState == nil {
		f.Fatal(err)
	}
	return out.String(), messages.String(), cmd.ProcessState.ExitCode()
}

// ok runs a command that must succeed without a message, and returns its output.
func (f *folder) ok(line string) string {
	f.Helper()
	stdout, stderr, status := f.run(line)
	if status != 0 || stderr != "" {
		f.Fatalf("topomap %s: status %d: %s", line, status, stderr)
	}
	return stdout
}

func (f *folder) contains(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.Errorf("no %q in:\n%.2000s", part, text)
		}
	}
}

func TestFailuresAreOneLineAndHarmNothing(t *testing.T) {
	f := withMap(t)
	f.write("typo.csv", "x,y\n1,2\n\n3,4o\n")
	f.write("huge.csv", "# note\nx,y\n1,2\n,3\n4,1e200\n5,6\n")
	f.write("zero.csv", "x,y\n1,2\nNA,1\n0,0\n3,1\n")
	f.write("other.csv", "x,z\n1,2\n")
	f.write("marks.csv", "x,y\n1,2\n3,?\n")
	f.write("cut.map", f.read("cells.map")[:100])
	outputs := []string{"out.map", "out.json", "out.npy", "out.png", "cells.csv", "cells.tab", "scan.ply", "rows.npy"}
	f.write("out.png", "earlier")
	f.write("cells.tab", "1\t2\n")
	f.write("scan.ply", "ply\nformat ascii 1.0\nelement vertex 0\nend_header\n")
	f.write("out.map", f.read("cells.map"))
	f.ok("export cells.map -o out.json")
	f.ok("export cells.map -o out.npy")
	f.write("rows.npy", strings.Replace(f.read("out.npy"), "(8, 2)", "(4, 4)", 1))
	earlier := map[string]string{}
	for _, name := range outputs {
		earlier[name] = f.read(name)
	}
	before := f.list()
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"lern", 2, `unknown command "lern" for "topomap" Did you mean this? learn`},
		{"learn --units 2 -o out.map", 2, "FILE is missing (see topomap learn --help)"},
		{"learn cells.csv --units 1 -o out.map", 2, "--units is 1, but must be at least 2"},
		{"learn cells.csv --units 2 -o out.map --nope", 2, "unknown flag: --nope"},
		{"learn cells.csv --units 2 -o out.map --header maybe", 2, "use one of no, yes"},
		{"learn cells.csv --units 2 -o out.map --skip -1", 2, "--skip is -1"},
		{"learn cells.csv --units 2 -o ./cells.csv", 2, "would overwrite the input"},
		{"learn --units 2 -o other.csv cells.csv", 2, "would overwrite a file that is not a map"},
		{"learn --units 2 -o cells.tab cells.csv", 2, "would overwrite a file that is not a map"},
		{"export cells.map -o cells.csv", 2, "not an earlier export"},
		{"export cells.map -o scan.ply", 2, "not an earlier export"},
		{"export cells.map -o rows.npy", 2, "not an earlier export"},
		{"assign - -", 2, "only once"},
		{"assign cells.map cells.csv --clusters 0", 2, "--clusters is 0"},
		{"export cells.map", 2, "give -o"},
		{"export cells.map more -o out.json", 2, `unexpected argument "more"`},
		{"export cells.map -o out.txt", 2, "does not end in one of the formats"},
		{"export cells.map -o out.json --columns x", 2, "need --data"},
		{"export cells.map --data cells.csv -o cells.csv", 2, "would overwrite the input"},
		{"plot cells.map -o out.json", 2, "does not end in .png, .svg or .pdf"},
		{"plot cells.map -o out.png --size rows", 2, "needs --data"},
		{"plot cells.map -o out.png --view 1", 2, "two angles"},
		{"plot cells.map -o out.png --dpi -5", 2, "--dpi is -5"},
		{"learn absent.csv --units 2 -o out.map", 1, "absent.csv: "},
		{"learn cells.csv --units 2 -o absent/out.map", 1, "cannot write absent/out.map: "},
		{"learn typo.csv --units 2 -o out.map", 1, `typo.csv, line 4, column y: "4o" is not a number`},
		{"learn marks.csv --units 2 -o out.map", 1, "name it with --missing"},
		{"learn huge.csv --units 2 -o out.map", 1, "huge.csv, line 5, column y: 1e+200 is too large"},
		{"learn huge.csv --units 2 --standardize -o out.map", 1, "huge.csv, line 5, column y: "},
		{"learn zero.csv --units 2 --cosine -o out.map", 1, "zero.csv, line 4: a row of zeros"},
		{"learn zero.csv --units 4 -o out.map", 1, "after leaving out 1 with a missing value"},
		{"learn - --units 2 -o out.map", 1, "standard input: no data rows"},
		{"assign cells.map other.csv", 1, `other.csv: no column "y"`},
		{"assign cells.map huge.csv", 1, "huge.csv, line 5, column y: "},
		{"assign cells.csv cells.map", 1, "cells.csv: "},
		{"assign cells.map cells.csv --clusters 9", 1, "only 8 units"},
		{"export cut.map -o out.json", 1, "cut.map: "},
		{"export cells.map --clusters 2 -o out.npy", 2, "no place for the values"},
		{"learn cells.csv --units 2 -o out.map --columns=", 2, "--columns is empty"},
		{"plot cells.map -o out.png --color z", 1, `no column "z"; its columns are x, y`},
	} {
		stdout, stderr, status := f.run(c.line)
		if status != c.status || stdout != "" || !strings.Contains(stderr, c.want) ||
			strings.Count(stderr, "\n") != 1 || strings.Count(stderr, "topomap: ") != 1 {
			t.Errorf("topomap %s: status %d, output %q, message %q; want %d and %q", c.line, status, stdout, stderr, c.status, c.want)
		}
	}
	for _, name := range outputs {
		if f.read(name) != earlier[name] {
			t.Errorf("%s was harmed", name)
		}
	}
	if f.list() != before {
		t.Errorf("the folder now holds %s", f.list())
	}
}

func TestHelpAndCompletion(t *testing.T) {
	f := newFolder(t)
	for _, cmd := range newRoot().Commands() {
		f.contains(f.ok(cmd.Name()+" --help"), "Examples:\n  topomap "+cmd.Name())
	}
	f.contains(f.ok("completion bash"), "__start_topomap")
	stdout, _, _ := f.run("__complete learn --separator s")
	f.contains(stdout, "semicolon\n")
}
