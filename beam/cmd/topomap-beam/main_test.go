package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/memfs"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapio"
)

func TestMain(m *testing.M) {
	beam.RegisterRunner("fails_last", func(ctx context.Context, p *beam.Pipeline) (beam.PipelineResult, error) {
		_, err := prism.Execute(ctx, p)
		return nil, errors.Join(err, errors.New("failed after the map was written"))
	})
	beam.RegisterRunner("cancelled", func(context.Context, *beam.Pipeline) (beam.PipelineResult, error) { return nil, nil })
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
	write("map", nil)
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
		{"--input *.csv --columns 2,3 --skip_missing --beam_strict", 0, "", 2001},
		{"--input *.npy", 1, "no file matches *.npy", 2001},
		{"--input *.csv --output ./0.csv", 1, "is not a map", 2001},
		{"--input *.csv --output link/0.csv", 1, "is not a map", 2001},
		{"--input link/*.csv --output 0.csv", 1, "is not a map", 2001},
		{"--input 0.csv --output odd.txt", 1, "odd.txt is not a map", 2001},
		{"--input 0.csv --exclude id --runner fails_last", 1, "failed after", 2001},
		{"--input 0.csv --exclude id --runner cancelled", 1, "was cancelled", 2001},
		{"--input 0.csv --exclude id --async", 1, "--async is not supported", 2001},
		{"--input *.csv --output .", 1, "--output", 2001},
		{"--input 0.csv --sample_rows 1", 1, "--sample_rows is 1", 2001},
		{"--input odd.txt --columns a,b", 1, "name it with --missing", 2001},
		{"--input *.csv --output none/map", 1, "--output", 2001},
		{"--input *.csv --output unknown://map", 1, "not registered", 2001},
		{"--input 0.csv --exclude id --asinh -5", 1, "Space.Asinh[0] is -5", 2001},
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
		if left, _ := filepath.Glob(filepath.Join(dir, ".*")); len(left) > 0 {
			t.Errorf("%s: %q are left", test.args, left)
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

func TestOutputInAnotherFileSystem(t *testing.T) {
	g, err := topomap.Learn(t.Context(), manifold.Sphere(50, 1), nil, topomap.NeuralGas{Units: 4})
	if err != nil {
		t.Fatal(err)
	}
	saved, _ := g.MarshalBinary()
	codebook, _ := g.Codebook().MarshalBinary()
	for name, test := range map[string]struct {
		meanwhile []byte // what appears at the output while the job runs
		replaced  bool
	}{"nothing": {nil, true}, "empty": {[]byte{}, true}, "map": {saved, true}, "table": {[]byte("1"), false}, "codebook": {codebook, false}} {
		path := "memfs://" + name + "/out"
		out, err := openOutput(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		memfs.Write(out.temporary, saved)
		if test.meanwhile != nil {
			memfs.Write(path, test.meanwhile)
		}
		err = out.commit(t.Context())
		out.close(t.Context())
		got, _ := filesystem.Read(t.Context(), out.fs, path)
		files, _ := out.fs.List(t.Context(), "memfs://"+name+"/*")
		if test.replaced && (err != nil || !slices.Equal(got, saved) || len(files) != 1) ||
			!test.replaced && (err == nil || !slices.Equal(got, test.meanwhile) || len(files) != 2) {
			t.Errorf("%s: the output has %d bytes, among %q (%v)", name, len(got), files, err)
		}
	}
}
