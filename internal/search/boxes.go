package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// boxUnits is the number of units in a box, which are at consecutive positions.
const boxUnits = 2 * kernel.Group

// boxes divide a screen's units by their coordinates along the axes in which
// they vary most, so that a row need score only the boxes near it.
//
// The axes are orthonormal, so two points are at least as far apart as their
// coordinates. That holds for any such axes, and poor ones cost only time. The
// screen's kernel finds coordinates: it scores the axes as if they were very short
// units. So its bound serves for their error, and the boxes are that much wider.
type boxes struct {
	kernel.Boxes
	axes   *rows.Block // of length 1
	packed [kernel.Formats]func() *chunk

	recent atomic.Uint64 // the bits of share
}

// axisLength is that of a packed axis. Its square, which moves all coordinates alike, is then small.
const axisLength = 0x1p-40

// newBoxes sorts order, which lists units, by box. It returns nil if boxes would
// not pay: the units are few, or no direction holds a good share of their variance.
func newBoxes(ctx context.Context, units *rows.Block, frame *kernel.Frame, order []int32) *boxes {
	if len(order) < boxesAtUnits || len(order)*units.Cols < boxesAtValues {
		return nil
	}
	bx := &boxes{axes: principalAxes(units, frame, order)}
	if bx.axes == nil {
		return nil
	}
	bx.recent.Store(math.Float64bits(typicalBoxShare))
	for format := range kernel.Formats {
		bx.packed[format] = sync.OnceValue(func() *chunk {
			c, origin := new(chunk), &kernel.Frame{Centre: make([]float64, units.Stride), Scale: axisLength, Cols: units.Cols}
			c.fill(format, origin, bx.axes, sequence(nil, 0, kernel.BoxAxes))
			return c
		})
	}

	const together = 2 * kernel.Group * kernel.TileRows
	coords, errs := rows.NewBlock(len(order), kernel.BoxAxes), make([]float64, len(order))
	err := rows.Each(ctx, (len(order)+together-1)/together, func(_, i int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		first := i * together
		s.packed.Pack(kernel.Float32, frame, units.Stored(), order[first:min(first+together, len(order))])
		lines := bx.project(s, kernel.Float32)
		for r := range s.packed.Losses {
			errs[first+r] = bx.coordError(kernel.Float32, s.packed.Losses[r])
			for axis := range kernel.BoxAxes {
				coords.Row(first + r)[axis] = float64(s.coords[axis*lines+r])
			}
		}
	})
	var tree kd.Tree
	if tree.Build(ctx, coords, sequence(nil, 0, len(order)), boxUnits); err != nil || ctx.Err() != nil {
		return nil
	}

	// The boxes are shuffled, so that a chunk is a fair sample. Only the last is not full.
	leaves := slices.DeleteFunc(tree.Members[tree.Leaves:], func(leaf []int32) bool { return len(leaf) == 0 })
	before := slices.Clone(order)
	for box, leaf := range append(shuffled(len(leaves)-1), int32(len(leaves)-1)) {
		bx.Add()
		for i, at := range leaves[leaf] {
			order[box*boxUnits+i] = before[at]
			bx.Cover(coords.Row(int(at)), errs[at])
		}
	}
	return bx
}

// principalAxes estimates the first principal components of a sample of the members,
// by power iteration. It returns nil if the first has a small share of the variance of
// another sample. Outliers are pulled in first, so that a few of them do not decide.
func principalAxes(units *rows.Block, frame *kernel.Frame, members []int32) *rows.Block {
	const sample, held, rounds, longest, leastShare = 96, 32, 3, 4, 0.06
	points, lengths := rows.NewBlock(sample+held, units.Cols), make([]float64, sample+held)
	for i, u := range members[:points.Len] {
		kernel.Pull(points.Row(i), units.Row(int(u)), frame.Centre, frame.Scale/typicalLength)
		kernel.Scale(points.Row(i), min(1, longest/math.Sqrt(kernel.SumSquares(points.Row(i)))))
		lengths[i] = kernel.SumSquares(points.Row(i))
	}
	along := func(i int, axis []float64) float64 { return (lengths[i] + 1 - kernel.SqDist(points.Row(i), axis)) / 2 }
	axes, zero, rng := rows.NewBlock(kernel.BoxAxes, units.Cols), make([]float64, units.Stride), rand.New(rand.NewPCG(0, 0))
	for a := range axes.Len {
		axis := axes.Row(a)
		for c := range axis[:axes.Cols] {
			axis[c] = rng.Float64() - 0.5
		}
		orthonormalize(axes, a)
		for range rounds {
			var products [sample]float64
			for i := range products {
				products[i] = along(i, axis)
			}
			kernel.Scale(axis, 0x1p-10) // Some is kept, in case the sample has no more directions.
			for i, product := range products {
				kernel.Pull(axis, points.Row(i), zero, product)
			}
			orthonormalize(axes, a)
		}
		var part, whole float64
		for i := sample; i < points.Len && a == 0; i++ {
			part, whole = part+math.Pow(along(i, axis), 2), whole+lengths[i]
		}
		if part < leastShare*whole {
			return nil
		}
	}
	return axes
}

// orthonormalize takes from an axis what lies along those before it. The second time leaves only rounding.
func orthonormalize(axes *rows.Block, a int) {
	for range 2 {
		rows.Normalize(axes.Row(a))
		for other := range a {
			floats.AddScaled(axes.Row(a), -floats.Dot(axes.Row(a), axes.Row(other)), axes.Row(other))
		}
	}
	rows.Normalize(axes.Row(a))
}

// project sets s.coords to those of the packed rows, with a line for each axis. It returns the length of a line.
func (bx *boxes) project(s *scratch, format kernel.Format) (line int) {
	n := len(s.packed.Losses)
	line = (n + kernel.Group - 1) &^ (kernel.Group - 1)
	s.scores, s.coords, s.needing = rows.Resize(s.scores, n*kernel.Group), rows.Resize(s.coords, line*kernel.BoxAxes), sequence(s.needing, 0, n)
	kernel.Score(s.scores, &s.packed, s.needing, &bx.packed[format]().units, 0, kernel.Group, kernel.Stored{})
	for axis := range kernel.BoxAxes {
		coords, scores := s.coords[axis*line:][:n], s.scores[axis:]
		for r := range coords {
			coords[r] = scores[r*kernel.Group] * (0.5 / axisLength)
		}
	}
	return line
}

// coordError bounds the error in each coordinate of a packed point. The last term covers the rounding of an axis's own square.
func (bx *boxes) coordError(format kernel.Format, loss kernel.Loss) float64 {
	c := bx.packed[format]()
	return float64(c.eps(loss)*c.greatestNorm)*(0.501/axisLength) + 0x1p-50
}

// share returns that of the units which recent rows had to score.
func (bx *boxes) share() float64 { return math.Float64frombits(bx.recent.Load()) }

// serve reports whether the boxes will speed up a search for the k nearest of n rows.
func (bx *boxes) serve(n, k int) bool {
	return bx != nil && k <= maxBoxK && n*bx.axes.Stride >= boxesAtRowValues && bx.share() < boxesPayBelow
}

// note moves the share towards a batch's. Batches without the boxes slowly earn them another try.
func (bx *boxes) note(b *batch) {
	const memory = 256 // rows
	n, share := float64(len(b.rows)), bx.share()
	if b.pruned {
		bx.recent.Store(math.Float64bits((memory*share + float64(b.scored)/float64(len(b.order))) / (memory + n)))
	} else if share >= boxesPayBelow {
		bx.recent.Store(math.Float64bits(share - n/(4*retryRows)))
	}
}

// scoreBoxes scores each row's nearest box, which gives it a bound, and then the other boxes within that.
func (b *batch) scoreBoxes(ctx context.Context) {
	bx, n := b.boxes, len(b.rows)
	line := bx.project(b.scratch, b.format)
	b.gaps, b.homes, b.radii = rows.Resize(b.gaps, line*bx.Len()), rows.Resize(b.homes, line), rows.Resize(b.radii, line)
	bx.Gaps(b.gaps, b.homes, b.coords)
	b.needing, b.homeStarts = rows.Resize(b.needing, n), rows.Resize(b.homeStarts, bx.Len()+2)
	for i := range n {
		if b.states[i].unscored {
			b.homes[i] = int32(bx.Len())
		}
	}
	groupBy(b.needing, b.homeStarts, b.homes[:n])
	b.eachBox(ctx, func(box int) []int32 { return b.needing[b.homeStarts[box]:b.homeStarts[box+1]] })

	for i := range b.radii { // They are squared, with room for the rounding of the gaps and the axes.
		if b.radii[i] = -1; i < n && !b.states[i].unscored {
			loss := b.packed.Losses[i]
			radius := math.Sqrt(math.Abs(float64(b.limits[i].Bound)+loss.Square*(1+b.frame.SquareRounding()))) + math.Sqrt(kernel.BoxAxes)*bx.coordError(b.format, loss)
			b.radii[i], b.gaps[int(b.homes[i])*line+i] = float32(min(1.001*radius*radius, math.MaxFloat32)), float32(math.Inf(1))
		}
	}
	b.eachBox(ctx, func(box int) []int32 {
		if n == 1 && b.gaps[box*line] > b.radii[0] {
			return nil
		}
		b.needing = kernel.Pick(b.needing, b.gaps[box*line:][:line], b.radii, firstRows[:1], []kernel.Limit{{Eps: 1}})
		return b.needing
	})
}

// eachBox scores each box for the rows that need it.
func (b *batch) eachBox(ctx context.Context, needing func(box int) []int32) {
	for i := 0; i < len(b.chunks[b.format]) && ctx.Err() == nil; i++ {
		c := b.enter(i)
		for lo := 0; lo < c.units.Len(); lo += boxUnits {
			for some := range slices.Chunk(needing((c.first+lo)/boxUnits), denseRows) {
				b.score(c, some, lo, min(lo+boxUnits, c.units.Len()), kernel.Stored{})
			}
		}
	}
}
