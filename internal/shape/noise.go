package shape

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
)

// noise returns how deep into a hole the rows' noise may reach. Noise ends in a fringe whose
// rows are much sparser than their neighbours, and this follows that slope in to the core.
// For Gaussian noise it gives three or four standard deviations, and for a sharp edge 0.
// If the fringe was trimmed with a background, any row may be its edge.
func (s *sample) noise(ctx context.Context, trimmed bool) (depth float64, err error) {
	var fringe []int
	for _, row := range s.withoutLoners(3) {
		if gap, around := s.gaps[row], s.gapsAround(row); trimmed {
			fringe, depth = append(fringe, row), math.Inf(1)
		} else if gap >= around[neighbours-1] && gap > 1.6*around[neighbours/2] {
			fringe, depth = append(fringe, row), max(depth, 6*(gap-1.6*around[neighbours/2]))
		}
	}
	if fringe == nil {
		return 0, nil
	}
	core, _ := s.core()
	in, err := s.distances(ctx, fringe, core)
	if err != nil {
		return 0, err
	}
	return min(depth, in[len(in)-1]), nil
}

// widened measures a hole to the core, where the fringe of some noise narrows it. It adds at
// most 40%, as a hole in a sparse part may be far from the core.
func (s *sample) widened(f Feature, core []int, noise float64) float64 {
	least := math.Inf(1)
	for _, row := range core {
		least = min(least, kernel.SqDist(f.Centre, s.Row(row)))
	}
	if radius := math.Sqrt(least); radius > f.Radius && radius < f.Radius+noise {
		return min(radius, 1.4*f.Radius)
	}
	return f.Radius
}
