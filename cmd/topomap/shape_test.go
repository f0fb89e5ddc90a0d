package main

import (
	"encoding/json"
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
		"1 component, 1 loop and 0 cavities, like a ring", "evidence:   conclusive", "may count as closed", "bars.svg")
	f.contains(f.read("bars.svg"), "Betti numbers 1, 1, 0<", "Loops")
	f.contains(f.ok("shape ring.csv --units 3 --standardize"), "like a ring", "at a resolution of 0.0", "loop 1:     radius 1.4, at (")
	f.ok("shape ring.csv --standardize --loops -o loops.svg")
	f.contains(f.read("loops.svg"), "1 component, 1 loop and 0 cavities<", "stroke:#D55E00")
}

func TestShapeAnswersInJSON(t *testing.T) {
	var got struct {
		Betti      [3]int
		Conclusive bool
		Resolution float64
		Features   []struct {
			Dim    int
			Centre []float64
			Radius float64
		}
	}
	if err := json.Unmarshal([]byte(withRing(t, 3000).ok("shape ring.csv --standardize --format json")), &got); err != nil {
		t.Fatal(err)
	}
	if got.Betti != [3]int{1, 1, 0} || !got.Conclusive || got.Resolution <= 0 || len(got.Features) != 2 {
		t.Fatalf("got %+v", got)
	}
	if loop := got.Features[1]; loop.Dim != 1 || len(loop.Centre) != 2 || math.Abs(loop.Radius-math.Sqrt2) > 0.05 {
		t.Errorf("the loop is %+v", loop)
	}
}

func TestShapeDoubtsFewRows(t *testing.T) {
	f := withRing(t, 100)
	f.contains(f.ok("shape ring.csv --units 20 --standardize"), "not conclusive; perhaps 1 component, 1 loop", "too few")
	f.contains(f.ok("shape ring.csv --format json"), `"conclusive":false,"reason":"the distinct rows (100)`, `"resolution":null,"features":[]}`)
}

func TestShapeChecksItsFlagsFirst(t *testing.T) {
	f := newFolder(t)
	for line, want := range map[string]string{
		"shape absent.csv --loops":               "needs -o",
		"shape absent.csv --units 1":             "at least 2",
		"shape absent.csv --units 9 -o bars.txt": ".png",
	} {
		if stdout, stderr, status := f.run(line); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %q", line, status, stderr)
		}
	}
}
