package mapio

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// colorColumns lists the names under which scans keep their colours. A single one is packed.
var colorColumns = [][]string{{"red", "green", "blue"}, {"r", "g", "b"}, {"diffuse_red", "diffuse_green", "diffuse_blue"}, {"rgb"}, {"rgba"}}

// PaintSurface gives s the colours of the scan that it was made from; see
// [topomap.Surface.Paint]. Options.Columns names the coordinates, which are x,
// y and z by default.
//
// Colours are in the columns red, green and blue, or r, g and b, or packed in rgb
// or rgba. Their greatest value tells whether they go up to 1, 255 or 65,535. If
// the files have none, or all are black, s stays as it is.
func PaintSurface(ctx context.Context, s *topomap.Surface, opts *Options, paths ...string) error {
	if err := s.Check(); err != nil {
		return err
	}
	chosen := *cmp.Or(opts, new(Options))
	_, cols := s.Vertices.Dims()
	coordinates := chosen.Columns
	if coordinates == nil {
		coordinates = []string{"x", "y", "z"}[:cols]
	}
	chosen.Columns = coordinates
	if err := probe(ctx, &chosen, paths); err != nil {
		return err
	}
	for _, names := range colorColumns {
		excluded := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(chosen.Exclude, name) })
		if chosen.Columns = slices.Concat(coordinates, names); !excluded && probe(ctx, &chosen, paths) == nil {
			return paint(ctx, s, &chosen, paths, len(names) == 1)
		}
	}
	return ctx.Err()
}

// probe reports whether the start of each file can be read.
func probe(ctx context.Context, opts *Options, paths []string) error {
	for _, path := range paths {
		started := false
		err := Scan(ctx, opts, func(*Data) error { started = true; return context.Canceled }, path)
		if !started {
			return err
		}
	}
	return nil
}

// paint takes the last column or three as the colours.
func paint(ctx context.Context, s *topomap.Surface, opts *Options, paths []string, packed bool) error {
	_, cols := s.Vertices.Dims()
	var points []float64
	var colors []float32
	err := Scan(ctx, opts, func(batch *Data) error {
		for r := range batch.Len() - len(batch.Missing) {
			for c := range cols {
				points = append(points, batch.X.At(r, c))
			}
			if first := batch.X.At(r, cols); packed {
				bits := uint32(int64(first))
				if float64(bits) != first && float64(int32(bits)) != first { // A PLY file or a table may hold the bits as a float.
					bits = math.Float32bits(float32(first))
				}
				colors = append(colors, float32(bits>>16&255), float32(bits>>8&255), float32(bits&255))
			} else {
				colors = append(colors, float32(first), float32(batch.X.At(r, cols+1)), float32(batch.X.At(r, cols+2)))
			}
		}
		return nil
	}, paths...)
	if err != nil || len(colors) == 0 {
		return err
	}
	scale := float32(1)
	switch most := slices.Max(colors); {
	case most <= 0:
		return nil
	case most <= 1:
		scale = 255
	case most > 255:
		scale = 255.0 / 65535
	}
	for i := range colors {
		colors[i] *= scale
	}
	return s.Paint(ctx, mat.NewDense(len(points)/cols, cols, points), topomap.Float32(len(colors)/3, 3, colors))
}
