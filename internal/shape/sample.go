package shape

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// neighbours is how many of the nearest rows measure the gap at a row. Random
// sampling seldom leaves an empty ball as large as the one that holds them.
const neighbours = 12

// tiny stands in for a squared distance that underflows.
const tiny = 0x1p-1000

// A sample is distinct rows in random order, so that its first rows are a sample too.
type sample struct {
	*rows.Block
	nearest []search.Match // each row's neighbours, after the row itself
	gaps    []float64      // the distance from each row to its last neighbour
}

// newSample needs more rows than neighbours.
func newSample(ctx context.Context, points *rows.Block) (*sample, error) {
	nearest, err := search.New(points).Search(ctx, "", points.Source(), 1+neighbours)
	if err != nil {
		return nil, err
	}
	s := &sample{points, nearest, make([]float64, points.Len)}
	for row := range s.gaps {
		s.gaps[row] = math.Sqrt(s.around(row)[neighbours-1].SqDist)
	}
	return s, nil
}

// around returns a row's neighbours, nearest first.
func (s *sample) around(row int) []search.Match { return s.nearest[row*(1+neighbours)+1:][:neighbours] }

// gapsAround returns the gaps at a row's neighbours, in rising order.
func (s *sample) gapsAround(row int) (gaps [neighbours]float64) {
	for i, m := range s.around(row) {
		gaps[i] = s.gaps[m.Unit]
	}
	slices.Sort(gaps[:])
	return gaps
}

// where returns the rows that pass a test.
func (s *sample) where(test func(row int) bool) (picks []int) {
	for row := range s.Len {
		if test(row) {
			picks = append(picks, row)
		}
	}
	return picks
}

// gap returns a quantile of the gaps at some rows.
func (s *sample) gap(picks []int, share float64) float64 {
	return quantile(picks, share, func(row int) float64 { return s.gaps[row] })
}

// core returns the denser half of the rows, and the gap that bounds it.
func (s *sample) core() (picks []int, gap float64) {
	gap = s.gap(upTo(s.Len), 0.5)
	return s.where(func(row int) bool { return s.gaps[row] <= gap }), gap
}

// dimension estimates how many dimensions the data fills around some rows, from
// how fast their neighbours grow in number with distance (Levina and Bickel, 2004).
func (s *sample) dimension(picks []int) float64 {
	picks, sum := head(picks), 0.0
	for _, row := range picks {
		around := s.around(row)
		for _, m := range around {
			sum += (math.Log(around[neighbours-1].SqDist+tiny) - math.Log(m.SqDist+tiny)) / 2
		}
	}
	return float64(len(picks)*(neighbours-1)) / sum
}

// thickness returns how far the neighbours of some rows usually spread along their third principal
// axis, as a share of the first. It is near 0 on a sheet, however regular its rows are, and about 0.5 in a solid.
func (s *sample) thickness(picks []int) float64 {
	if s.Cols < 3 {
		return 0
	}
	var axes stat.PC
	near := mat.NewDense(1+neighbours, s.Cols, nil)
	return quantile(picks[:min(len(picks), 256)], 0.5, func(row int) float64 {
		for i, m := range s.nearest[row*(1+neighbours):][:1+neighbours] {
			near.SetRow(i, s.Row(m.Unit)[:s.Cols])
		}
		if !axes.PrincipalComponents(near, nil) {
			return 1
		}
		spread := axes.VarsTo(nil)
		return math.Sqrt(spread[2] / (spread[0] + tiny))
	})
}

// head returns enough of some rows to estimate a mean or a quantile.
func head(picks []int) []int { return picks[:min(len(picks), 2048)] }

// quantile estimates the value that a share of some rows do not exceed.
func quantile(picks []int, share float64, value func(row int) float64) float64 {
	var values []float64
	for _, row := range head(picks) {
		values = append(values, value(row))
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)-1))]
}

// pick copies some rows of a block.
func pick(b *rows.Block, picks []int) *rows.Block {
	picked := rows.NewBlock(len(picks), b.Cols)
	for i, row := range picks {
		copy(picked.Row(i), b.Row(row))
	}
	return picked
}

// upTo returns the numbers below n.
func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
