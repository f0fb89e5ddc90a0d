package export

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/topomap/topomap"
)

// A MeshFormat is a kind of file that holds a triangle mesh.
type MeshFormat struct {
	// Starts lists what its files begin with, as they are written here.
	Starts []string
	// Encode takes a surface that has passed its Check.
	Encode func(*topomap.Surface) []byte
}

// FindMesh returns the format with an ending, in any letter case and with or without its dot.
func FindMesh(ending string) (MeshFormat, error) {
	switch strings.ToLower(strings.TrimPrefix(ending, ".")) {
	case "obj":
		return MeshFormat{[]string{objStart}, encodeOBJ}, nil
	case "ply":
		return MeshFormat{[]string{plyMeshStart}, encodePLY}, nil
	case "stl":
		return MeshFormat{[]string{binarySTLStart, textSTLStart}, encodeSTL}, nil
	}
	return MeshFormat{}, fmt.Errorf("a mesh is written as .obj, .ply or .stl, and not as %q", ending)
}

const (
	objStart       = "# topomap mesh\n"
	plyMeshStart   = "ply\nformat ascii 1.0\ncomment topomap mesh\n"
	binarySTLStart = "topomap mesh"
	textSTLStart   = "solid topomap\n"
)

// vertex returns one of a surface's, which has a height of 0 if there are two columns.
func vertex(s *topomap.Surface, v int) r3.Vec {
	var p [3]float64
	copy(p[:], s.Vertices.RawRowView(v))
	return r3.Vec{X: p[0], Y: p[1], Z: p[2]}
}

func triangle(s *topomap.Surface, f [3]int) r3.Triangle {
	return r3.Triangle{vertex(s, f[0]), vertex(s, f[1]), vertex(s, f[2])}
}

// appendPoint gives each coordinate the digits that read back as the same float64.
func appendPoint(b []byte, before string, p r3.Vec) []byte {
	b = strconv.AppendFloat(append(b, before...), p.X, 'g', -1, 64)
	b = strconv.AppendFloat(append(b, ' '), p.Y, 'g', -1, 64)
	return strconv.AppendFloat(append(b, ' '), p.Z, 'g', -1, 64)
}

func encodeOBJ(s *topomap.Surface) []byte {
	b := []byte(objStart)
	for v := range s.Vertices.RawMatrix().Rows {
		if b = appendPoint(b, "v ", vertex(s, v)); s.Colors != nil {
			c := s.Colors[v]
			// Rounded up, since some readers cut the fraction off when they make bytes again.
			level := func(n uint8) float64 { return math.Ceil(float64(n)/255*1e4) / 1e4 }
			b = fmt.Appendf(b, " %g %g %g", level(c.R), level(c.G), level(c.B))
		}
		b = append(b, '\n')
	}
	for _, f := range s.Faces {
		b = fmt.Appendf(b, "f %d %d %d\n", f[0]+1, f[1]+1, f[2]+1)
	}
	return b
}

func encodePLY(s *topomap.Surface) []byte {
	n := s.Vertices.RawMatrix().Rows
	b := fmt.Appendf([]byte(plyMeshStart), "element vertex %d\nproperty double x\nproperty double y\nproperty double z\n", n)
	if s.Colors != nil {
		b = append(b, "property uchar red\nproperty uchar green\nproperty uchar blue\n"...)
	}
	b = fmt.Appendf(b, "element face %d\nproperty list uchar int vertex_indices\nend_header\n", len(s.Faces))
	for v := range n {
		if b = appendPoint(b, "", vertex(s, v)); s.Colors != nil {
			b = fmt.Appendf(b, " %d %d %d", s.Colors[v].R, s.Colors[v].G, s.Colors[v].B)
		}
		b = append(b, '\n')
	}
	for _, f := range s.Faces {
		b = fmt.Appendf(b, "3 %d %d %d\n", f[0], f[1], f[2])
	}
	return b
}

// encodeSTL writes binary STL, which holds float32, or text if that is too coarse.
func encodeSTL(s *topomap.Surface) []byte {
	if slices.ContainsFunc(s.Faces, func(f [3]int) bool { return !fitsFloat32(triangle(s, f)) }) {
		return encodeTextSTL(s)
	}
	b := binary.LittleEndian.AppendUint32(fmt.Appendf(nil, "%-80s", binarySTLStart), uint32(len(s.Faces)))
	for _, f := range s.Faces {
		t := triangle(s, f)
		for _, p := range [4]r3.Vec{unitNormal(t), t[0], t[1], t[2]} {
			for _, value := range [3]float64{p.X, p.Y, p.Z} {
				b = binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(value)))
			}
		}
		b = append(b, 0, 0)
	}
	return b
}

// fitsFloat32 reports whether rounding moves no corner by over 0.1% of the longest edge.
func fitsFloat32(t r3.Triangle) bool {
	var sqSize, sqShift float64
	for k, p := range t {
		rounded := r3.Vec{X: float64(float32(p.X)), Y: float64(float32(p.Y)), Z: float64(float32(p.Z))}
		sqSize, sqShift = max(sqSize, r3.Norm2(r3.Sub(p, t[(k+1)%3]))), max(sqShift, r3.Norm2(r3.Sub(p, rounded)))
	}
	return sqShift <= 1e-6*sqSize
}

func unitNormal(t r3.Triangle) r3.Vec {
	if n := t.Normal(); n != (r3.Vec{}) {
		return r3.Add(r3.Unit(n), r3.Vec{}) // without negative zeros
	}
	return r3.Vec{}
}

func encodeTextSTL(s *topomap.Surface) []byte {
	b := []byte(textSTLStart)
	for _, f := range s.Faces {
		t := triangle(s, f)
		b = append(appendPoint(b, "facet normal ", unitNormal(t)), "\nouter loop"...)
		for _, p := range t {
			b = appendPoint(b, "\nvertex ", p)
		}
		b = append(b, "\nendloop\nendfacet\n"...)
	}
	return append(b, "endsolid topomap\n"...)
}
