package shape

import (
	"cmp"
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
	nearest  []search.Match // each row's neighbours, after the row itself
	gaps     []float64      // the distance from each row to its last neighbour
	sparsest []int          // the rows, by falling gap
}

// newSample needs more rows than neighbours.
func newSample(ctx context.Context, points *rows.Block) (*sample, error) {
	nearest, err := search.New(points).Search(ctx, "", points.Source(), 1+neighbours)
	if err != nil {
		return nil, err
	}
	s := &sample{points, nearest, make([]float64, points.Len), upTo(points.Len)}
	for row := range s.gaps {
		s.gaps[row] = math.Sqrt(max(s.around(row)[neighbours-1].SqDist, tiny))
	}
	slices.SortFunc(s.sparsest, func(a, b int) int { return cmp.Or(cmp.Compare(s.gaps[b], s.gaps[a]), a-b) })
	return s, nil
}

// around returns a row's neighbours, nearest first.
func (s *sample) around(row int) []search.Match { return s.nearest[row*(1+neighbours)+1:][:neighbours] }

// near returns some rows and their neighbours.
func (s *sample) near(picks ...int) (near []int) {
	for _, row := range picks {
		near = append(near, row)
		for _, m := range s.around(row) {
			near = append(near, m.Unit)
		}
	}
	return near
}

// gapsAround returns the gaps at a row's neighbours, in rising order.
func (s *sample) gapsAround(row int) (gaps [neighbours]float64) {
	for i, m := range s.around(row) {
		gaps[i] = s.gaps[m.Unit]
	}
	slices.Sort(gaps[:])
	return gaps
}

func (s *sample) gap(row int) float64 { return s.gaps[row] }

// widest returns the gap that only so many rows exceed.
func (s *sample) widest(rank int) float64 { return s.gaps[s.sparsest[min(rank, s.Len-1)]] }

// usual returns the median gap.
func (s *sample) usual() float64 { return s.widest(s.Len / 2) }

// where returns the rows that pass a test.
func (s *sample) where(test func(row int) bool) (picks []int) {
	for row := range s.Len {
		if test(row) {
			picks = append(picks, row)
		}
	}
	return picks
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

// withoutTwins keeps one of each set of rows that are nearly equal, if such sets are the rule. They are
// no more evidence than one row, and their gaps would be too small.
func (s *sample) withoutTwins() *rows.Block {
	if s.dimension(upTo(s.Len)) > 0.7 {
		return s.Block
	}
	return pick(s.Block, s.where(func(row int) bool {
		return !slices.ContainsFunc(s.around(row), func(m search.Match) bool { return m.Unit < row && math.Sqrt(m.SqDist) < s.gaps[row]/5 })
	}))
}

// A form is what rows lie on.
type form int

const (
	curve form = iota
	sheet
	plate // a sheet that fills the plane of all the rows
	solid
)

// form returns what the sparsest rows lie on. Unlike dimension, it is not misled by rows in a regular pattern.
func (s *sample) form() form {
	spreads := make([][3]float64, min(8*neighbours, max(s.Len/4, neighbours)))
	for i := range spreads {
		_, spreads[i] = principalAxes(s.Block, s.near(s.sparsest[i]))
	}
	spread := func(axis int) float64 {
		return quantile(upTo(len(spreads)), 0.75, func(i int) float64 { return spreads[i][axis] })
	}
	_, whole := principalAxes(s.Block, upTo(s.Len))
	switch {
	case spread(1) < 0.28:
		return curve
	case spread(2) > 0.28:
		return solid
	case whole[2] < 1e-4:
		return plate
	}
	return sheet
}

// principalAxes returns up to three principal axes of some rows, and the spread along each as a share of the first.
func principalAxes[T int | int32](b *rows.Block, picks []T) (axes [][]float64, spread [3]float64) {
	points := mat.NewDense(min(len(picks), 128), b.Stride, nil)
	n, _ := points.Dims()
	for i := range n {
		points.SetRow(i, b.Row(int(picks[i*len(picks)/n])))
	}
	var pc stat.PC
	if !pc.PrincipalComponents(points, nil) {
		return nil, spread
	}
	var vectors mat.Dense
	pc.VectorsTo(&vectors)
	variances := pc.VarsTo(nil)
	for i := range min(len(variances), 3) {
		axes, spread[i] = append(axes, mat.Col(nil, i, &vectors)), math.Sqrt(variances[i]/(variances[0]+tiny))
	}
	return axes, spread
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

// nearest returns the nearest of an index's points, and its distance.
func nearest(index *search.Index, x []float64) (point int, distance float64) {
	var found [1]search.Match
	index.Nearest(found[:], x)
	return found[0].Unit, math.Sqrt(found[0].SqDist)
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
