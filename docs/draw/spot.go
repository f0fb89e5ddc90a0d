package main

import (
	"context"

	"gonum.org/v1/plot/vg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/mesh/meshtest"
	"github.com/topomap/topomap/mapio"
	"github.com/topomap/topomap/mapplot"
)

// spot meshes 36,000 points on Keenan Crane's cow.
func spot(ctx context.Context, path string) {
	vertices, err := mapio.Open(ctx, nil, "testdata/spot.vertices.npy")
	check(err)
	faces, err := mapio.Open(ctx, nil, "testdata/spot.faces.npy")
	check(err)
	x := meshtest.FromFaces(vertices.X, faces.X).Sample(36_000, 1)
	s, err := topomap.LearnSurface(ctx, x, topomap.NeuralGas{Units: 1500})
	check(err)
	view := &mapplot.View{Azimuth: 35, Elevation: 15}
	check(mapplot.SaveSurface(path, s, &mapplot.SurfaceOptions{View: view, YUp: true, Height: 3.6 * vg.Inch}))
}
