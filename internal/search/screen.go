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
// Take a row x and a unit w in the frame, where ‖w‖ ≤ 1, and let packing move
// them by at most eₓ and e. The reach of a unit is max(‖w‖, e/ρ), for a ρ that
// its chunk shares. By the Cauchy–Schwarz inequality the packed dot product is
// off by at most
//
//	eₓ·‖w‖ + (‖x‖ + eₓ)·e ≤ (eₓ + (‖x‖ + eₓ)·ρ)·reach.
//
// A score holds twice that product. Rounding in float32 adds less than
// γ·(‖x‖ + eₓ)·(1 + ρ)·reach to it, and δ·reach to ‖w‖², where γ and δ are the
// format's Rounding. So every error is a multiple of reach, which chunk.slack
// returns. What is left is the same for all units: the reference's own rounding,
// and underflow. See screen.margin.
type screen struct {
	ranker
	frame   kernel.Frame
	order   []int32 // the unit at each position
	axis    *axis   // nil if that order means nothing
	fastest kernel.Format
	chunks  [kernel.Formats][]chunk // by format

	costly     bool // a distance costs more than the work of avoiding it
	keepRanges bool // so it does, or there are many units: candidates keep their scores

	present atomic.Int32 // the format in use
	untried atomic.Int64 // the rows that are expected, until a format has passed a trial
	debt    atomic.Int64 // the cycles that a finer format would have saved of late
	since   atomic.Int64 // the rows since the format changed
}

// A chunk is the units at consecutive positions, as many as stay in a core's
// cache. They are packed when first needed.
type chunk struct {
	span
	pack              sync.Once
	units             kernel.PackedUnits
	reach             []float32
	rho, gamma, delta float64
}

// newScreen returns a screen of the given units, or of all if they are nil. It
// returns nil if they are so close together that their squared distances might underflow.
func newScreen(ctx context.Context, r ranker, members []int32) *screen {
	const sample = 128 // Any centre is right, and one near the mean is best.
	units, order := r.units, members
	if members == nil {
		order = shuffled(units.Len)
	}
	centre := slices.Clone(units.Row(int(order[0])))
	for i, u := range order[1:min(sample, len(order))] {
		kernel.Pull(centre, units.Row(int(u)), centre, 1/float64(i+2))
	}
	squares := make([]float64, len(order))
	if members == nil {
		units.EachRow(ctx, func(u int) { squares[u] = kernel.SqDist(centre, units.Row(u)) })
	} else {
		kernel.SqDists(squares, centre, units.Data, members)
	}
	farthest := slices.Max(squares)
	if farthest < 0x1p-800 {
		return nil
	}
	_, exponent := math.Frexp(1.001 * math.Sqrt(farthest))
	sc := &screen{ranker: r, costly: r.distanceCost() > 70, frame: kernel.Frame{Centre: centre, Scale: math.Ldexp(1, -exponent), Cols: units.Cols}}
	sc.order, sc.keepRanges = order, sc.costly || len(order) > 2048
	if members == nil {
		sc.axis = newAxis(ctx, units, &sc.frame, order)
	}
	for format := range kernel.Formats {
		size := sc.chunkUnits(format)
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
	sc.present.Store(int32(format))
	sc.debt.Store(0)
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
	format := kernel.Format(sc.present.Load())
	_ = rows.Each(ctx, len(sc.chunks[format]), func(_, i int) { sc.chunk(format, i) }) // The search will report it.
}

func (sc *screen) chunk(format kernel.Format, i int) *chunk {
	c := &sc.chunks[format][i]
	c.pack.Do(func() {
		c.lo = i * sc.chunkUnits(format)
		c.units.Pack(format, &sc.frame, sc.units.Data, sc.order[c.lo:min(c.lo+sc.chunkUnits(format), len(sc.order))])
		c.hi = c.lo + c.units.Len()
		c.gamma, c.delta = format.Rounding(sc.units.Cols)
		var lengths, errors float64
		for _, loss := range c.units.Losses {
			lengths, errors = lengths+loss.Length, errors+loss.Error
		}
		c.rho, c.reach = min(1, errors/lengths), make([]float32, c.units.Len())
		for u, loss := range c.units.Losses {
			c.reach[u] = float32(max(loss.Length, loss.Error/c.rho))
		}
	})
	return c
}

// slack returns the most by which a row's scores can be off, for each unit of reach.
func (c *chunk) slack(row kernel.Loss) float32 {
	length := row.Length + row.Error
	return float32(2.001*(row.Error+length*(c.rho+c.gamma*(1+c.rho))) + c.delta)
}

// margin returns, in the frame, how much farther than another a unit can truly
// be and still come first. No squared distance there exceeds 2·(‖x‖² + 1).
func (sc *screen) margin(row kernel.Loss) float64 { return 8 * sc.tolerance * (row.Square + 1) }

// adapt weighs the distances that were measured for a run, beyond those that
// any screen needs, against the cost of a finer format. Its rows stand for so
// many times their number.
func (sc *screen) adapt(r *run, standsFor float64) {
	tier, format, n := kernel.Active(), r.format, len(r.rows)
	if format != sc.fastest && sc.since.Add(int64(n)) > retryRows {
		sc.use(sc.fastest)
		return
	}
	units, cols := float64(len(sc.order)), float64(sc.units.Cols)
	needed := 1.3 * float64(n*r.k)
	extra := float64(r.scored) * (scoreCost(tier.Finer(format), cols, n) - scoreCost(format, cols, n))
	saved := standsFor * ((float64(r.measured)-needed)*(sc.distanceCost()+10) - 1.5*extra)
	debt := float64(sc.debt.Load())
	switch {
	case format != kernel.Float32 && debt+saved > 2*units*cols: // about the cost of packing anew
		sc.use(tier.Finer(format))
	case standsFor > 1:
		sc.untried.Store(0)
	case format != kernel.Float32 && (saved > 0 || debt > 0):
		sc.debt.Store(int64(max(0, debt+saved)))
	}
}
