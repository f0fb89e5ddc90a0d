package mesh

import (
	"context"
	"image/color"

	"github.com/topomap/topomap/internal/rows"
)

// Paint returns the mean colour of each vertex's rows, or a neighbour's if it has
// none. labels holds each row's vertex, and counts each vertex's number of rows.
func Paint(ctx context.Context, faces [][3]int, labels, counts []int, colors *rows.Source) ([]color.RGBA, error) {
	sums := make([]vec, len(counts))
	pass := rows.Pass[struct{}]{Commit: func(_ *struct{}, b *rows.Block, _ int) {
		for i, v := range labels[b.Start:][:b.Len] {
			sums[v] = sums[v].add(vecOf(b.Row(i)))
		}
	}}
	if err := pass.Run(ctx, colors); err != nil {
		return nil, err
	}
	painted := make([]color.RGBA, len(counts))
	for v, sum := range sums {
		if level := func(sum float64) uint8 { return uint8(max(0, min(sum/float64(counts[v])+0.5, 255))) }; counts[v] > 0 {
			painted[v] = color.RGBA{level(sum.x), level(sum.y), level(sum.z), 255}
		}
	}
	for spreading := true; spreading && ctx.Err() == nil; {
		spreading = false
		for _, f := range faces {
			for k, v := range f {
				if from := painted[f[(k+1)%3]]; painted[v].A < from.A {
					painted[v], spreading = from, true
				}
			}
		}
	}
	for v := range painted {
		painted[v].A = 255 // A part without any rows stays black.
	}
	return painted, ctx.Err()
}
