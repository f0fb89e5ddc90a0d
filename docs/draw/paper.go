package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapplot"
)

const dpi = 240

// twoRegions draws Figure 1 of Martinetz (1993): three graphs over the same units, of which only
// the one that the Hebb rule learns preserves the topology.
func twoRegions(ctx context.Context, name string) {
	x := manifold.TwoRegions(100_000, 1)
	induced, err := topomap.Learn(ctx, x, nil, topomap.NeuralGas{Units: 40})
	check(err)
	delaunay, err := induced.Codebook().Delaunay(ctx)
	check(err)
	tree, err := spanningTree(delaunay)
	check(err)
	page := vgimg.NewWith(vgimg.UseWH(9*vg.Inch, 3.1*vg.Inch), vgimg.UseDPI(dpi))
	panels := draw.Tiles{Rows: 1, Cols: 3, PadX: 12, PadTop: 4}
	for i, g := range []*topomap.Graph{delaunay, tree, induced} {
		title := []string{"Delaunay graph", "Minimum spanning tree", "Induced Delaunay graph"}[i]
		figure, err := mapplot.New(ctx, g, &mapplot.Options{Title: title, Rows: x, DPI: dpi})
		check(err)
		figure.Axes.HideAxes()
		figure.Axes.X.Label.Text, figure.Axes.Y.Label.Text = "", ""
		figure.Axes.Draw(panels.At(draw.New(page), i, 0)) // without the legend
		fmt.Printf("%s: links %d, components %d\n", title, len(g.Links()), len(topo.ConnectedComponents(g)))
	}
	var file bytes.Buffer
	_, err = vgimg.PngCanvas{Canvas: page}.WriteTo(&file)
	check(err)
	check(os.WriteFile(name, file.Bytes(), 0o644))
}

// spanningTree returns the minimum spanning tree of the units, which lies within their Delaunay graph.
func spanningTree(delaunay *topomap.Graph) (*topomap.Graph, error) {
	tree := simple.NewWeightedUndirectedGraph(0, math.Inf(1))
	path.Kruskal(tree, delaunay)
	var links []topomap.Link
	for _, e := range graph.EdgesOf(tree.Edges()) {
		links = append(links, topomap.Link{I: int(e.From().ID()), J: int(e.To().ID())})
	}
	return topomap.NewGraph(delaunay.Codebook(), links)
}

// torus draws Figure 2, and the evidence that the map is of a torus.
func torus(ctx context.Context, name, barsName, loopsName string) {
	x := manifold.Torus(20_000, 1)
	g, err := topomap.Learn(ctx, x, nil, topomap.NeuralGas{Units: 300})
	check(err)
	check(mapplot.Save(ctx, name, g, &mapplot.Options{DPI: dpi}))
	shape, err := g.Codebook().Topology(ctx, x, nil)
	check(err)
	fmt.Printf("Torus: %d links, Betti numbers %v, conclusive: %t\n", len(g.Links()), shape.Betti, shape.Conclusive)
	check(mapplot.NewBarcode(shape).Save(barsName))
	loops, err := mapplot.NewLoops(ctx, g, shape, &mapplot.Options{DPI: dpi})
	check(err)
	check(loops.Save(loopsName))
}
