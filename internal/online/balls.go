package online

import (
	"math"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// balls holds the latest few balls in which no row has anything to clear. Points
// along a sensor's rays are close together and mostly far from the map, so the
// ball that one search leaves spares many others.
type balls struct {
	centres []kernel.BlockRow // a block of points
	sqRadii kernel.BlockRow
	oldest  uint32

	// The ball that held the latest row.
	centre   []float64
	sqRadius float64

	scan kernel.BlockScan
}

func (s *balls) reset(cols int) {
	*s = balls{centres: rows.Resize(s.centres, cols), centre: rows.Resize(s.centre, cols)}
}

// add puts a ball in the place of the oldest.
func (s *balls) add(centre []float64, radius float64) {
	lane := s.oldest % kd.Lanes
	for c, v := range centre {
		s.centres[c][lane] = v
	}
	s.sqRadii[lane] = radius * radius
	s.oldest++
	s.use(lane)
}

func (s *balls) use(lane uint32) {
	for c := range s.centre {
		s.centre[c] = s.centres[c][lane]
	}
	s.sqRadius = s.sqRadii[lane]
}

// skip returns the first row of b, from the given one on, that is in no ball, or b.Len.
func (s *balls) skip(b *rows.Block, row int) int {
	for data, stride := b.Data, b.Stride; row < b.Len; row++ {
		if x := data[row*stride:][:len(s.centre)]; !(kernel.Reference(x, s.centre) < s.sqRadius) && !s.find(x) {
			break
		}
	}
	return row
}

// find looks for a ball that holds x, and uses it.
func (s *balls) find(x []float64) bool {
	kd.ScanPoints(&s.scan, x, s.centres)
	for _, key := range s.scan.Least {
		if lane := uint32(key % kd.Lanes); math.Float64frombits(key|kernel.IDMask) < s.sqRadii[lane] {
			s.use(lane)
			return true
		}
	}
	return false
}
