package examples

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
	"github.com/topomap/topomap/mapplot"
)

var ctx = context.Background()

// check and must stand for a program's own handling of errors.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// From a cytometer's files to groups, their counts and medians, and two pictures.
func Example_cytometry() {
	files := must(filepath.Glob("samples/*.fcs"))
	data := must(mapio.Open(ctx, nil, files...))
	defer data.Close()
	space := topomap.Space{Asinh: data.Cytometry.Cofactors()}
	g := must(topomap.Learn(ctx, data.X, nil, topomap.NeuralGas{Space: space}))
	g = must(g.WithColumns(data.Columns))

	groups := must(g.Clusters(5))
	table := must(mapio.Tabulate(ctx, g.Codebook(), groups, nil, files...))
	out := must(os.Create("groups.csv"))
	check(errors.Join(table.WriteCSV(out, nil), out.Close()))

	heat := &mapplot.HeatmapOptions{Columns: table.Columns, Counts: table.Counts, Asinh: table.Cytometry.Cofactors()}
	check(must(mapplot.NewHeatmap(table.Medians, heat)).Save("heat.png"))
	check(mapplot.Save(ctx, "cells.png", g, &mapplot.Options{Groups: groups, Rows: data.X}))

	fmt.Println("cells in each group:", slices.Sorted(slices.Values(table.Counts)))
	// Output: cells in each group: [100 400 1500 3000 5000]
}

// Vectors under cosine: an inverted-file index, the graph of neighbouring
// topics, and a nightly update that keeps each unit's index.
func Example_embeddings() {
	docs := must(mapio.Open(ctx, nil, "embeddings.parquet"))
	defer docs.Close()
	g := must(topomap.Learn(ctx, docs.X, nil, topomap.NeuralGas{Units: 32, Space: topomap.Space{Cosine: true}}))
	codebook := g.Codebook()
	lists := must(codebook.Assign(ctx, docs.X))
	check(mapio.Export("topics.graphml", g, mapio.IntValues("documents", lists.Counts)))

	var candidates []int // for a query, the documents in its three nearest lists
	for _, match := range must(codebook.Search(ctx, query, 3)) {
		candidates = append(candidates, lists.Rows(match.Unit)...)
	}

	today := must(mapio.Open(ctx, nil, "today.npy"))
	defer today.Close()
	refined := must(codebook.Refine(ctx, today.X, nil, lists.Masses()))

	fmt.Println("the query's own document is a candidate:", slices.Contains(candidates, queryRow))
	fmt.Println("under a fifth of the documents are:", len(candidates) < len(lists.Labels)/5)
	fmt.Println("today's fit better:", must(refined.Assign(ctx, today.X)).Distortion < must(codebook.Assign(ctx, today.X)).Distortion)
	fmt.Println("each unit kept its index:", slices.IsSorted(must(codebook.Assign(ctx, refined.Units())).Labels))
	// Output:
	// the query's own document is a candidate: true
	// under a fifth of the documents are: true
	// today's fit better: true
	// each unit kept its index: true
}

// A scan as a graph for a mesh viewer.
func Example_pointCloud() {
	scan := must(mapio.Open(ctx, nil, "scan.pcd"))
	defer scan.Close()
	g := must(topomap.Learn(ctx, scan.X, nil, topomap.NeuralGas{Units: 500}))
	check(mapio.Export("graph.ply", g))
	check(mapplot.Save(ctx, "scan.png", g, nil))

	fmt.Println(scan.Len(), "points became", g.Codebook().Len(), "vertices")
	fmt.Println("about three edges for each, as on a surface:", (len(g.Links())+250)/500 == 3)
	// Output:
	// 20000 points became 500 vertices
	// about three edges for each, as on a surface: true
}
