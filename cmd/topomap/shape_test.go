package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func withRing(t *testing.T, rows int) *folder {
	f := newFolder(t)
	var table strings.Builder
	for row := range rows {
		y, x := math.Sincos(float64(row))
		fmt.Fprintf(&table, "%.6f,%.3f\n", x, 1000*y)
	}
	f.write("ring.csv", "x,y\n"+table.String())
	return f
}

func TestShapeAnswersInWords(t *testing.T) {
	f := withRing(t, 3000)
	f.contains(f.ok("shape ring.csv --units 30 --standardize -o bars.svg"),
		"1 component, 1 loop and 0 cavities, like a ring", "evidence:   conclusive", "bars.svg")
	f.contains(f.read("bars.svg"), "Betti numbers 1, 1, 0<", "Loops")
	f.contains(f.ok("shape ring.csv --units 3 --standardize"), "not conclusive", "use more units")
}

func TestShapeDoubtsFewRows(t *testing.T) {
	f := withRing(t, 100)
	f.contains(f.ok("shape ring.csv --units 20 --standardize"), "not conclusive; perhaps 1 component, 1 loop", "too few")
}

func TestShapeChecksItsFlagsFirst(t *testing.T) {
	f := newFolder(t)
	for line, want := range map[string]string{
		"shape absent.csv":                       "units",
		"shape absent.csv --units 1":             "at least 2",
		"shape absent.csv --units 9 -o bars.txt": ".png",
	} {
		if stdout, stderr, status := f.run(line); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %q", line, status, stderr)
		}
	}
}
