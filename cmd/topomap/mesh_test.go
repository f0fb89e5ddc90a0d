package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topomap/topomap/manifold"
)

// sphereText returns a line for each of 3,000 points on a sphere, which ends in
// one text above the equator and another below.
func sphereText(before, above, below string) string {
	var text strings.Builder
	x := manifold.Sphere(3000, 1)
	for r := range 3000 {
		after := above
		if x.At(r, 2) < 0 {
			after = below
		}
		fmt.Fprintf(&text, "%s%.5f %.5f %.5f%s\n", before, x.At(r, 0), x.At(r, 1), x.At(r, 2), after)
	}
	return text.String()
}

func TestMesh(t *testing.T) {
	f := newFolder(t)
	f.write("ball.xyz", sphereText("", "", ""))
	f.contains(f.ok("mesh ball.xyz -o ball.obj --picture ball.png --view 10,10"),
		"vertices:   1000\n", "faces:      1996\n", "parts:      1\n", "rims:       0\n", "handles:    0\n")
	if n := strings.Count(f.read("ball.obj"), "\nf "); n != 1996 || !strings.HasPrefix(f.read("ball.png"), "\x89PNG") {
		t.Errorf("%d faces, or no picture", n)
	}
	for range 2 { // It replaces its own files.
		f.ok("mesh ball.xyz --units 100 -o ball.STL")
		f.ok("mesh ball.xyz --units 100 -o ball.ply")
	}
	if f.contains(f.read("ball.ply"), "element face 196\n"); len(f.read("ball.STL")) != 84+50*196 {
		t.Error("the STL has the wrong size")
	}
}

func TestMeshRefusals(t *testing.T) {
	f := newFolder(t)
	const scan = "ply\nformat ascii 1.0\nelement vertex 0\nend_header\n"
	f.write("scan.ply", scan)
	f.write("ball.xyz", sphereText("", "", ""))
	f.write("wide.txt", sphereText("", " 1 2", " 3 4"))
	before := f.list()
	for line, want := range map[string]string{
		"mesh ball.xyz -o scan.ply":                          "not a mesh from this command",
		"mesh ball.xyz -o a.off":                             ".obj, .ply or .stl",
		"mesh ball.xyz -o a.obj --units 2":                   "at least 3",
		"mesh ball.xyz -o a.obj --view 1,2":                  "--picture",
		"mesh ball.xyz -o a.obj --picture a.png --view 0,99": "--view",
		"mesh wide.txt -o a.obj":                             "they have 5; choose them with --columns",
	} {
		if _, message, status := f.run(line); status == 0 || !strings.Contains(message, want) {
			t.Errorf("%s: status %d: %s", line, status, message)
		}
	}
	if f.list() != before || f.read("scan.ply") != scan {
		t.Error("a file has changed")
	}
}
