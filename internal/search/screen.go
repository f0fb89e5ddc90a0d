package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// retryRows are searched in a finer format before the fastest is tried again.
const retryRows = 1 << 16

// A screen scores all units in low precision, and measures only those that
// might be among a row's nearest. It starts with the fastest format, and
// changes to a finer one while that lets too many through.
//
// # The bound
//
// Rows and units are first moved into a frame: centred on the bulk of the units,
// and scaled. There the true score of a unit w is t = ‖w‖² − 2·x·w, which is its
// squared distance from the row x less ‖x‖². The computed score differs in two ways.
//
// Packing moves x by at most eₓ and w by at most e, which are measured. By the
// Cauchy–Schwarz inequality, that moves x·w by at most eₓ·‖w‖ + (‖x‖ + eₓ)·e. To
// make this one number for the row times one for the unit, let ρ be the typical
// e/‖w‖ of the unit's chunk, and let the unit's norm be N = max(‖w‖, e/ρ). Then
// ‖w‖ ≤ N and e ≤ ρ·N, so x·w moves by at most
//
//	(eₓ + (‖x‖ + eₓ)·ρ)·N.
//
// Arithmetic in float32 moves the product of the packed vectors by at most γ times
// their lengths, which is γ·(‖x‖ + eₓ)·(1 + ρ)·N. It moves ‖w‖² by at most δ·‖w‖²,
// which is at most δ·(t + 2·‖x‖·N). The format's Rounding gives γ and δ.
//
// A score holds the product twice, so it is within ε·N + δ·|t| of t, where
//
//	ε = 2·(eₓ + (‖x‖ + eₓ)·(ρ + γ·(1 + ρ) + δ)).
//
// If k units have score + ε·N ≤ B, a unit with score − ε·N > B is farther than them
// all, once B is raised by screen.margin. That covers δ·|t| on both sides, and the
// reference's own rounding. The units that are left are candidates.
//
// Every term is relative to this row and this unit, so outliers loosen no bound but
// their own. Those beyond the range of float32 are left out, and measured directly.
type screen struct {
	ranker
	frame   kernel.Frame
	order   []int32 // the unit at each position
	distant []int32 // the units that have none, being longer than kernel.MaxSquare allows
	boxes   *boxes  // nil if that order is random
	fastest kernel.Format
	chunks  [kernel.Formats][]chunk // by format

	delta float64 // the greatest δ of any format

	costly bool // a distance costs more than the work of avoiding it

	format  atomic.Int32 // in use
	untried atomic.Int64 // the rows that are expected, until a format has passed a trial
	wasted  atomic.Int64 // recent cycles that a finer format would have saved
	since   atomic.Int64 // the rows since the format changed
}

// A chunk is the units at consecutive positions, as many as stay in a core's
// cache. They are packed when first needed.
type chunk struct {
	first             int // position
	pack              sync.Once
	units             kernel.PackedUnits
	norms             []float32 // the N of each
	greatestNorm      float32
	rho, gamma, delta float64
}

// typicalLength is about that of a typical unit in the frame. It leaves float32
// room for points that are 2⁶⁰ times as far out, and its square is far from underflow.
const typicalLength = 0x1p-20

// newScreen returns a screen of the given units, or of all if they are nil. It
// returns nil if they are so close together that their squared distances might underflow.
func newScreen(ctx context.Context, r ranker, members []int32) *screen {
	units, order := r.units, members
	if members == nil {
		order = shuffled(units.Len)
	}
	centre, typical := bulkOf(units, order)
	if typical < minTypical {
		return nil
	}
	_, exponent := math.Frexp(typicalLength / math.Sqrt(typical))
	scale := math.Ldexp(1, exponent)
	sc := &screen{ranker: r, costly: r.distanceCost() > costlyDistance, frame: kernel.Frame{Centre: centre, Scale: scale, Cols: units.Cols}}
	sc.frame.Round(typicalLength * typicalLength / 256)
	centre = sc.frame.Centre
	squares := make([]float64, len(order))
	if members == nil {
		units.EachRow(ctx, func(u int) { squares[u] = kernel.SqDist(centre, units.Row(u)) })
	} else {
		kernel.SqDists(squares, centre, units.Data, members)
	}
	sc.order = make([]int32, 0, len(order))
	for i, u := range order {
		if members == nil {
			i = int(u)
		}
		if squares[i]*scale*scale > kernel.MaxSquare/2 {
			sc.distant = append(sc.distant, u)
		} else {
			sc.order = append(sc.order, u)
		}
	}
	order = sc.order
	if members == nil {
		sc.boxes = newBoxes(ctx, units, &sc.frame, order)
	}
	for format := range kernel.Formats {
		_, delta := format.Rounding(units.Cols)
		size := sc.chunkUnits(format)
		sc.delta = max(sc.delta, delta)
		sc.chunks[format] = make([]chunk, (len(order)+size-1)/size)
	}
	sc.fastest = fastestFormat(len(order), units.Cols)
	sc.use(sc.fastest)
	return sc
}

// shuffled returns the numbers below n in a fixed order with no pattern. Bounds
// are loose if a row's nearest units share a lane, or come in the last chunk.
func shuffled(n int) []int32 {
	order, rng := make([]int32, n), rand.New(rand.NewPCG(0, 0))
	for i := range order {
		j := rng.IntN(i + 1)
		order[i], order[j] = order[j], int32(i)
	}
	return order
}

func (sc *screen) use(format kernel.Format) {
	sc.format.Store(int32(format))
	sc.wasted.Store(0)
	sc.since.Store(0)
}

// chunkUnits returns a whole number of panels that is at most 400 KB, if one is.
func (sc *screen) chunkUnits(format kernel.Format) int {
	return max(64, min(2048, 100_000*format.PerWord()/sc.units.Cols&^63))
}

// prepare readies the screen for n rows. It packs the chunks on all workers,
// until the context is cancelled.
func (sc *screen) prepare(ctx context.Context, n int) {
	sc.untried.Store(int64(n))
	format := kernel.Format(sc.format.Load())
	_ = rows.Each(ctx, len(sc.chunks[format]), func(_, i int) { sc.chunk(format, i) }) // The search will report it.
}

func (sc *screen) chunk(format kernel.Format, i int) *chunk {
	c := &sc.chunks[format][i]
	c.pack.Do(func() {
		c.first = i * sc.chunkUnits(format)
		c.fill(format, &sc.frame, sc.units, sc.order[c.first:min(c.first+sc.chunkUnits(format), len(sc.order))])
	})
	return c
}

func (c *chunk) fill(format kernel.Format, frame *kernel.Frame, units *rows.Block, members []int32) {
	c.units.Pack(format, frame, units.Data, members)
	c.gamma, c.delta = format.Rounding(units.Cols)
	for _, loss := range c.units.Losses {
		c.rho += loss.Error / max(loss.Length, loss.Error) / float64(len(c.units.Losses))
	}
	c.norms = make([]float32, c.units.Len())
	for u, loss := range c.units.Losses {
		c.norms[u] = float32(max(loss.Length, loss.Error/c.rho))
	}
	c.greatestNorm = slices.Max(c.norms)
}

// eps returns the ε of a row, with a little to spare for its own rounding.
func (c *chunk) eps(row kernel.Loss) float32 {
	length := row.Length + row.Error
	return float32(2.001 * (row.Error + length*(c.rho+c.gamma*(1+c.rho)+c.delta)))
}

// margin returns what a bound on the scores of a row with a squared length is raised by.
// Its last term exceeds all that underflow can do in float32.
func (sc *screen) margin(bound, square float64) float64 {
	return 4*sc.delta*math.Abs(bound) + 4*sc.tolerance*(math.Abs(bound)+square) + 0x1p-100
}

// scoreAt returns at least the true score of a unit at a squared distance from a row.
func (sc *screen) scoreAt(sqDist float64, row kernel.Loss) float64 {
	return sqDist*sc.frame.Scale*sc.frame.Scale - row.Square*(1-sc.frame.SquareRounding())
}

// adapt changes to a finer format once the needless distances have cost more than
// that would.
func (sc *screen) adapt(b *batch) {
	tier, format, n := kernel.Active(), b.format, len(b.rows)
	if format != sc.fastest && sc.since.Add(int64(n)) > retryRows {
		sc.use(sc.fastest)
		return
	}
	units, cols := float64(len(sc.order)), float64(sc.units.Cols)
	needed := candidatesPerMatch * float64(n*b.k)
	extra := float64(b.scored) * (scoreCost(tier.Finer(format), cols, n) - scoreCost(format, cols, n))
	saved := b.weight * ((float64(b.measured)-needed)*(sc.distanceCost()+candidateCycles) - finerFormatMargin*extra)
	wasted := float64(sc.wasted.Load())
	switch {
	case format != kernel.Float32 && wasted+saved > costs.RepackValue*units*cols:
		sc.use(tier.Finer(format))
	case b.weight > 1:
		sc.untried.Store(0)
	case format != kernel.Float32 && (saved > 0 || wasted > 0):
		sc.wasted.Store(int64(max(0, wasted+saved)))
	}
}
