package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

func TestLearnSaysWhatItUsed(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", "name,mass,length\na,3000,1\nb,4000,2\nc,,3\nd,5000,1\ne,6000,2\n")
	f.contains(f.ok("learn a.csv --units 2 -o a.map"),
		"rows:       4\n", "columns:    2 (mass, length)\n", "left out as text: name", "1 row with a missing value, in column mass",
		"column mass holds over 99% of the variance", "--standardize", "units:      2\n", "edges:      1\n")
	if out := f.ok("learn a.csv --units 2 --standardize -o a.map"); strings.Contains(out, "variance") {
		t.Errorf("advice that was already taken:\n%s", out)
	}
	f.contains(f.ok("export a.map --format json"), `"scale":[1`)
}

func TestSameRowsGiveTheSameMap(t *testing.T) {
	f := withMap(t)
	f.stdin = f.read("cells.csv")
	lines := strings.SplitAfter(f.stdin, "\n")
	f.write("1.csv", strings.Join(lines[:51], ""))
	f.write("2.txt", strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace("Part two\n"+lines[0]+strings.Join(lines[51:], "")))
	for _, input := range []string{"-", "1.csv 2.txt", "cells.csv --columns x,y --workers 1", "cells.csv --separator , --header yes"} {
		if f.ok("learn " + input + " --units 8 -o again.map"); f.read("again.map") != f.read("cells.map") {
			t.Errorf("learn %s gives another map", input)
		}
	}
	if f.ok("learn - --seed 1 --units 8 -o again.map"); f.read("again.map") == f.read("cells.map") {
		t.Error("the seed changes nothing")
	}
}

func TestEffortAndScheduleReachTheFit(t *testing.T) {
	f := withMap(t)
	data, err := mapio.Open(t.Context(), nil, filepath.Join(f.dir, "cells.csv"))
	if err != nil {
		t.Fatal(err)
	}
	for flag, gas := range map[string]topomap.NeuralGas{
		"--effort 0.1":        {Units: 8, Effort: 0.1},
		"--schedule 4,0.25,3": {Units: 8, Schedule: []float64{4, 1, 0.25}},
	} {
		f.ok("learn cells.csv --units 8 -o other.map " + flag)
		var got topomap.Graph
		want, err := gas.Fit(t.Context(), data.X, nil)
		if err = cmp.Or(err, got.UnmarshalBinary([]byte(f.read("other.map")))); err != nil {
			t.Fatal(err)
		}
		if !mat.EqualApprox(got.Codebook().Units(), want.Units(), 1e-12) || f.read("other.map") == f.read("cells.map") {
			t.Errorf("%s does not give the library's units", flag)
		}
	}
	for _, bad := range []string{"--effort 0", "--effort NaN", "--schedule 5", "--schedule 5,0,30", "--schedule 5,0.1,2.5"} {
		if _, stderr, status := f.run("learn cells.csv -o other.map " + bad); status == 0 || !strings.Contains(stderr, strings.Fields(bad)[0]) {
			t.Errorf("%s gives status %d and %q", bad, status, stderr)
		}
	}
}

func TestInterruptLeavesTheEarlierMap(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	f := newFolder(t)
	const earlier = "\x89TOPOMAP\x02\x00\x00\x00 and so on"
	f.write("a.map", earlier)
	before := f.list()
	cmd := f.command("learn - --units 2 -o a.map")
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// This is more than a pipe holds, so the command is reading when it returns.
	if _, err := stdin.Write([]byte(strings.Repeat("1,2\n3,5\n", 50_000))); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); fmt.Sprint(err) != "signal: interrupt" || f.read("a.map") != earlier || f.list() != before {
		t.Errorf("the command gave %v and left %s", err, f.list())
	}
}

func TestDemo(t *testing.T) {
	f := newFolder(t)
	f.contains(f.ok("demo"), "units:      400\n", "components: 1\n", "topomap-demo.png")
	f.contains(f.read("topomap-demo.png")[:8], "PNG")
}

func TestAdviceNamesACodeForMissingValues(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", "x,y\n1,2\n4,-999\n2,3\n5,-999\n3,1\n1,4\n2,2\n")
	if out := f.ok("learn a.csv --units 2 -o a.map"); !strings.Contains(out, "column y, -999 repeats") || strings.Contains(out, "--standardize") {
		t.Error(out)
	}
	f.contains(f.ok("learn a.csv --units 2 -o a.map --missing=-999"), "rows:       5\n")
}

func TestAdviceSamplesNoRowTwice(t *testing.T) {
	for _, rows := range []int{50, 100, 101, 193} {
		sample := slices.Compact(slices.Sorted(slices.Values(sampleRows(rows, 100))))
		if len(sample) != min(rows, 100) || sample[0] < 0 || sample[len(sample)-1] >= rows {
			t.Errorf("of %d rows: %v", rows, sample)
		}
	}
}

func TestAdviceDoesNotSqueezeAScan(t *testing.T) {
	f := newFolder(t)
	f.write("road.obj", "v 0 1 0\nv 100 2 1\nv 200 1 1\nv 300 3 0\n")
	if out := f.ok("learn road.obj --units 2 -o a.map"); strings.Contains(out, "--standardize") {
		t.Error(out)
	}
}

func TestEveryCommandTakesAMesh(t *testing.T) {
	f := withMap(t)
	f.ok("export cells.map -o units.ply")
	f.contains(f.ok("learn units.ply --units 2 -o a.map"), "rows:       8\n", "3 (x, y, z)")
	if lines := f.ok("assign a.map units.ply"); strings.Count(lines, "\n") != 9 {
		t.Error(lines)
	}
	f.contains(f.ok("export a.map --data units.ply --format csv"), "median_z")
}
