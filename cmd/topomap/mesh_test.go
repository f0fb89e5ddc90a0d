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
	f.write("wide.txt", sphereText("", " 1 2", " 3 4"))
	f.contains(f.ok("mesh wide.txt --columns 1,2,3 --units 50 -o ball.obj"), "faces:      96\n")
	for range 2 { // It replaces its own files.
		f.ok("mesh ball.xyz --units 100 -o ball.STL")
		f.ok("mesh ball.xyz --units 100 -o ball.ply")
	}
	if f.contains(f.read("ball.ply"), "element face 196\n"); len(f.read("ball.STL")) != 84+50*196 {
		t.Error("the STL has the wrong size")
	}
}

func TestMeshTakesColours(t *testing.T) {
	f := newFolder(t)
	for name, scan := range map[string]string{
		"a.ply": "ply\nformat ascii 1.0\nelement vertex 3000\nproperty float x\nproperty float y\nproperty float z\n" +
			"property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n" + sphereText("", " 255 51 0", " 0 0 102"),
		"a.obj": sphereText("v ", " 1 0.2 0", " 0 0 0.4"),
		"a.txt": "X Y Z R G B\n" + sphereText("", " 65535 13107 0", " 0 0 26214"),
		"a.pcd": "VERSION 0.7\nFIELDS x y z rgba\nSIZE 4 4 4 4\nTYPE F F F U\nCOUNT 1 1 1 1\nWIDTH 3000\nHEIGHT 1\nPOINTS 3000\nDATA ascii\n" +
			sphereText("", fmt.Sprint(" ", uint32(0xFFFF3300)), fmt.Sprint(" ", uint32(0xFF000066))),
	} {
		f.write(name, scan)
		f.contains(f.ok("mesh --units 100 -o out.ply "+name), "100, with colours")
		_, body, _ := strings.Cut(f.read("out.ply"), "end_header\n")
		for _, line := range strings.Split(body, "\n")[:100] {
			var x, y, z float64
			var got [3]int
			_, err := fmt.Sscan(line, &x, &y, &z, &got[0], &got[1], &got[2])
			if err != nil || z > 0.4 && got != [3]int{255, 51, 0} || z < -0.4 && got != [3]int{0, 0, 102} {
				t.Fatalf("%s: the vertex %s (%v)", name, line, err)
			}
		}
	}
	f.stdin = f.read("a.obj")
	f.contains(f.ok("mesh --units 100 -o out.ply -"), "not from a pipe", "vertices:   100\n")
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
		"mesh ball.xyz -o a.obj --schedule 1":                "--schedule needs",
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
