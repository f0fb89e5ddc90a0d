package main

import (
	"slices"
	"testing"

	"github.com/topomap/topomap/mapio"
)

func TestExportFollowsTheExtension(t *testing.T) {
	f := withMap(t)
	f.stdin = f.read("cells.map")
	for format, start := range map[mapio.Format]string{
		"json": `{"directed"`, "dot": "graph topomap", "graphml": "<?xml", "ply": "ply\n", "npy": "\x93NUMPY",
		"csv": "unit,x,y\n", "edges.csv": "source,target",
	} {
		name := "out." + string(format)
		f.ok("export cells.map -o " + name)
		f.ok("export cells.map -o " + name) // it replaces its own files
		if file := f.read(name); file[:len(start)] != start || file != f.ok("export - --format "+string(format)) {
			t.Errorf("%s starts with %.20q, or differs from standard output", name, file)
		}
	}
}

func TestExportAddsGroupsCountsAndMedians(t *testing.T) {
	f := withMap(t)
	header, units := f.parse(f.ok("export cells.map --clusters 2 --data cells.csv --format csv"))
	if header != "unit,x,y,group,rows,median_x,median_y" || len(units) != 8 {
		t.Fatalf("%d lines under %s", len(units), header)
	}
	_, cells := f.parse(f.read("cells.csv"))
	_, labels := f.parse(f.ok("assign cells.map cells.csv --clusters 2"))
	for _, unit := range units {
		var ys []float64
		group := -1.0
		for row, label := range labels {
			if label[1] == unit[0] {
				ys, group = append(ys, cells[row][2]), label[3]
			}
		}
		slices.Sort(ys)
		n := len(ys)
		if d := unit[6] - (ys[(n-1)/2]+ys[n/2])/2; unit[3] != group || int(unit[4]) != n || d*d > 1e-24 {
			t.Errorf("got %v for group %v and the values %v", unit, group, ys)
		}
	}
}

func TestPlot(t *testing.T) {
	f := withMap(t)
	f.ok("plot cells.map -o a.PNG --dpi 50 --width 4 --height 3 --data cells.csv --clusters 2")
	f.contains(f.read("a.PNG")[:24], "PNG", "\x00\x00\x00\xc8\x00\x00\x00\x96") // 200 × 150
	f.ok("plot cells.map -o a.pdf --axes y")
	f.contains(f.read("a.pdf")[:8], "%PDF")
	f.ok("plot cells.map -o a.svg --title <Day&1> --color X --size rows --data cells.csv")
	f.contains(f.read("a.svg"), "&lt;Day&amp;1&gt;")
}
