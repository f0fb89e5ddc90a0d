package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapio"
)

func TestMain(m *testing.M) {
	if os.Getenv("TOPOMAP_BEAM_MAIN") != "" {
		main()
	} else {
		m.Run()
	}
}

func TestCommand(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, text []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for seed := range uint64(2) {
		text, x := []byte("id;a;b;label\n"), manifold.TwoRegions(1000, seed)
		for row := range 1000 {
			text = fmt.Appendf(text, "%d;%v;%v;cell\n", row, x.At(row, 0), x.At(row, 1))
		}
		write(fmt.Sprint(seed, ".csv"), text)
	}
	write("gap.csv", []byte("id;a;b;label\n0;0.1;0.5;cell\n1;;0.5;cell\n"))
	write("odd.txt", []byte("id;a;b\n0;0.1;0.5\n1;0.2;0.4\n2;-999;0.5\n3;0.3;oops\n"))
	if err := os.Symlink(".", filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}

	for _, test := range []struct {
		args   string
		status int
		says   string
		rows   float64 // in the map afterwards
	}{
		{"--input [01].csv --exclude id", 0, "", 2000},
		{"--input *.csv --exclude id", 1, "gap.csv: topomap: bad value: row 1 has a missing value", 2000},
		{"--input *.csv --columns 2,3 --skip_missing", 0, "", 2001},
		{"--input *.npy", 1, "no file matches *.npy", 2001},
		{"--input *.csv --output ./0.csv", 1, "could replace the data", 2001},
		{"--input *.csv --output link/0.csv", 1, "could replace the data", 2001},
		{"--input link/*.csv --output 0.csv", 1, "could replace the data", 2001},
		{"--input *.csv --output .", 1, "--output", 2001},
		{"--input 0.csv --sample_rows 1", 1, "--sample_rows is 1", 2001},
		{"--input odd.txt --columns a,b", 1, "name it with --missing", 2001},
		{"--input *.csv --output none/map", 1, "--output", 2001},
		{"--input *.csv --output unknown://map", 1, "not registered", 2001},
		{"--input 0.csv 1.csv", 2, "usage", 2001},
		{"--input odd.txt --units 2 --exclude id --missing oops,-999 --skip_missing --header yes --separator semicolon --decimal point", 0, "", 2},
	} {
		command := exec.Command(os.Args[0], strings.Fields("--units 20 --output map "+test.args)...)
		command.Dir, command.Env = dir, append(os.Environ(), "TOPOMAP_BEAM_MAIN=1", "TMPDIR="+t.TempDir())
		said, _ := command.CombinedOutput()
		if status := command.ProcessState.ExitCode(); status != test.status || !strings.Contains(string(said), test.says) ||
			strings.Count(string(said), "\n") > 2*status {
			t.Errorf("%s: status %d, and it said: %s", test.args, status, said)
		}
		g, err := mapio.Load(filepath.Join(dir, "map"))
		if err != nil {
			t.Fatal(err)
		}
		rows := 0.0
		for _, l := range g.Links() {
			rows += l.Count
		}
		if columns := g.Codebook().Columns(); rows != test.rows || !slices.Equal(columns, []string{"a", "b"}) {
			t.Errorf("%s: the map has %v rows in the columns %q", test.args, rows, columns)
		}
	}
}
