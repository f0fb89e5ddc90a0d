package search

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// The rows of a batch are packed at once, and then scored against one chunk after
// another. Boxes need more of them, to fill the tiles of each box.
const (
	denseRows = 16 * kernel.TileRows
	batchRows = 4 * denseRows
)

var firstRows = sequence(nil, 0, denseRows)

type screenScratch struct {
	packed kernel.PackedRows
	filter kernel.Filter
	scores []float32
	bounds [denseRows]float32
	picks  []int32
	wide   []float64 // a row of a raw block
	uppers []float32
	states [batchRows]rowState
	limits [batchRows]kernel.Limit // No unit whose score is truly above a row's bound can be among its nearest.

	poolScratch

	// See scoreBoxes.
	coords, gaps, radii        []float32
	homes, homeStarts, needing []int32
}

// A rowState is what the screen knows about one row. Its candidates wait until all
// units have been scored, because a later one may rule them out.
type rowState struct {
	candidates []candidate
	tidied     int  // their number when the bound was last set
	listed     int  // how many of the row's matches are filled in
	unscored   bool // it is so long that its scores would mean nothing
	done       bool
}

// A candidate is a row of the batch and a unit, and the limits of their true score.
type candidate struct {
	row, unit    int32
	lower, upper float32
}

// A batch is rows that are screened together.
type batch struct {
	*screen
	*scratch
	block    *rows.Block
	rows     []int32 // in the block
	dst      []Match
	k        int     // or 0, if all units within the bounds are wanted
	weight   float64 // how many times it counts, when the format is judged
	format   kernel.Format
	pruned   bool // by the boxes
	pooled   bool // the candidates stay in the pool
	poolSeen int  // those that the bounds reflect
	entered  *chunk
	scored   int // pairs of a row and a unit
	measured int // distances
}

// nextBatch takes the first of the picked rows.
func (sc *screen) nextBatch(s *scratch, block *rows.Block, picks []int32, k int) batch {
	b := batch{screen: sc, scratch: s, block: block, k: k, format: kernel.Format(sc.format.Load())}
	b.pooled = (k == 1 || k == 2) && len(sc.distant) == 0
	n := min(denseRows, len(picks))
	if len(sc.chunks[b.format]) == 1 && n > 2*kernel.TileRows { // The units stay in cache anyway, unless the rows push them out.
		n = min(n, max(2, 2048/block.Stride)*kernel.TileRows)
	}
	if b.pruned = sc.boxes.serve(len(picks), k); b.pruned {
		n = max(kernel.Group, min(batchRows, maxGaps/sc.boxes.Len()))
	}
	// The first batch is a short trial of the format, on behalf of all expected rows.
	if b.weight = max(1, float64(sc.untried.Load())/(2*kernel.TileRows)); b.weight > 1 {
		n = 2 * kernel.TileRows
	}
	b.rows = picks[:min(n, len(picks))]
	return b
}

// search fills the lists of the picked rows. The block may be raw if the frame takes it.
func (sc *screen) search(ctx context.Context, s *scratch, dst []Match, block *rows.Block, picks []int32, k int) error {
	for len(picks) > 0 {
		b := sc.nextBatch(s, block, picks, k)
		b.dst, picks = dst, picks[len(b.rows):]
		if err := b.run(ctx); err != nil {
			return err
		}
		sc.adapt(&b)
	}
	return ctx.Err()
}

func (b *batch) run(ctx context.Context) error {
	b.pack()
	if b.scoreUnits(ctx); ctx.Err() != nil || b.pooled && b.rankPooled() {
		return ctx.Err()
	}
	b.shareOut(false)
	for i := range b.rows {
		if b.states[i].done {
			continue
		}
		if (b.states[i].unscored || len(b.states[i].candidates) > 64) && ctx.Err() != nil {
			return ctx.Err()
		}
		if !b.states[i].unscored {
			b.tidy(i)
			b.measureCandidates(i)
			b.measureDistant(i)
			continue
		}
		if err := b.block.Load(); err != nil { // The row may not be finite.
			return err
		}
		b.searchAll(ctx, b.scratch, b.list(i), b.row(i))
	}
	return nil
}

func (b *batch) pack() {
	b.packed.Pack(b.format, &b.frame, b.block.Stored(), b.rows)
	b.pool = b.pool[:0]
	for i := range b.rows {
		row := &b.states[i]
		row.candidates, row.tidied, row.listed, row.done = row.candidates[:0], 0, 0, false
		b.leastUppers[i] = [2]float32{math.MaxFloat32, math.MaxFloat32}
		row.unscored, b.limits[i].Bound = !(b.packed.Losses[i].Square <= kernel.MaxSquare), math.MaxFloat32
	}
}

// scoreUnits finds the rows' candidates, until the context is cancelled.
func (b *batch) scoreUnits(ctx context.Context) {
	if b.pruned {
		b.scoreBoxes(ctx)
	} else {
		b.scoreAll(ctx)
	}
	if b.boxes != nil {
		b.boxes.note(b)
	}
}

func (b *batch) row(i int) []float64 { return b.block.Widen(&b.wide, int(b.rows[i])) }
func (b *batch) list(i int) []Match  { return b.dst[int(b.rows[i])*b.k:][:b.k:b.k] }

// enter returns a chunk, and sets each row's ε for it.
func (b *batch) enter(chunk int) *chunk {
	c := b.chunk(b.format, chunk)
	if c != b.entered {
		if b.pooled {
			b.tightenPooled()
		}
		for i, loss := range b.packed.Losses {
			b.limits[i].Eps = c.eps(loss)
		}
	}
	b.entered = c
	return c
}

// scoreAll scores every unit. During the first chunk, it fetches the rows that follow the batch.
func (b *batch) scoreAll(ctx context.Context) {
	b.needing = slices.DeleteFunc(sequence(b.needing, 0, len(b.rows)), func(i int32) bool { return b.states[i].unscored })
	next := int(b.rows[len(b.rows)-1]) + 1
	for i := 0; i < len(b.chunks[b.format]) && ctx.Err() == nil; i++ {
		c := b.enter(i)
		for tile := range slices.Chunk(b.needing, kernel.TileRows) {
			var ahead kernel.Stored
			if i == 0 && b.block.Raw() && next < b.block.Len {
				ahead, next = b.block.Stored().Slice(next, min(next+len(tile), b.block.Len)), next+len(tile)
			}
			if b.score(c, tile, 0, c.units.Len(), ahead); b.k > maxBoxK && ctx.Err() != nil {
				return
			}
		}
	}
}

// score scores the units of a chunk from lo up to hi for some rows, and collects their candidates.
func (b *batch) score(c *chunk, some []int32, lo, hi int, ahead kernel.Stored) {
	n, norms, whole := hi-lo, c.norms[lo:hi], some
	if left := len(some) % kernel.TileRows; left > 2 { // A whole tile is quicker than those rows one by one.
		whole = append(append(b.picks[:0], some...), firstRows[:kernel.TileRows-left]...)
		clear(whole[len(some):])
		b.picks = whole
	}
	b.scores = rows.Resize(b.scores, len(whole)*n)
	scores := b.scores[:len(some)*n]
	b.scored += len(scores)
	kernel.Score(b.scores, &b.packed, whole, &c.units, lo, hi, ahead)

	first := b.k > 0 && b.limits[some[0]].Bound == math.MaxFloat32
	if first {
		bounds := b.bounds[:len(some)]
		b.filter.Bounds(bounds, scores, norms, some, b.limits[:], b.k)
		for j, i := range some {
			b.tighten(int(i), float64(bounds[j]))
		}
	}
	b.picks = kernel.Pick(b.picks, scores, norms, some, b.limits[:])
	units, had := b.order[c.first+lo:], len(b.pool)
	b.pool = slices.Grow(b.pool, len(b.picks))[:had+len(b.picks)]
	added, perLine := b.pool[had:], (1<<32+uint64(n)-1)/uint64(n)
	for j, at := range b.picks {
		line := int(uint64(at) * perLine >> 32) // at / n
		i, u := some[line], int(at)-line*n
		score, off := scores[at], b.limits[i].Eps*norms[u]
		added[j] = candidate{i, units[u], score - off, score + off}
	}
	if b.pooled = b.pooled && len(b.pool) <= pooledPerRow*(len(b.rows)+8); !b.pooled {
		b.shareOut(first)
	}
}

// shareOut moves the candidates from the pool to their rows. They are tidy if they have just set the bounds.
func (b *batch) shareOut(tidy bool) {
	for _, c := range b.pool {
		row := &b.states[c.row]
		if row.done {
			continue
		}
		row.candidates, row.tidied = append(row.candidates, c), row.tidied+oneIf(tidy)
		if b.k > 0 && len(row.candidates) > min(2*max(b.k, row.tidied)+16, 256+8*b.k) {
			if b.tidy(int(c.row)); len(row.candidates) > 128+4*b.k {
				b.measureCandidates(int(c.row))
			}
		}
	}
	b.pool = b.pool[:0]
}

// tighten notes that k units have a true score of at most the given one for row i.
func (b *batch) tighten(i int, score float64) {
	bound := &b.limits[i].Bound
	*bound = min(*bound, float32(score+b.margin(score, b.packed.Losses[i].Square)))
}

// tidy tightens the bound of row i by its candidates, and drops those that are then ruled out.
func (b *batch) tidy(i int) {
	row := &b.states[i]
	all := row.candidates
	if len(all) <= max(b.k+b.k/4, row.tidied) { // A new bound would gain too little.
		return
	}
	b.uppers = rows.Resize(b.uppers, (len(all)+kernel.Group-1)&^(kernel.Group-1))
	for j := range b.uppers {
		if b.uppers[j] = math.MaxFloat32; j < len(all) {
			b.uppers[j] = all[j].upper
		}
	}
	b.filter.Bounds(b.bounds[:1], b.uppers, b.uppers, firstRows[:1], []kernel.Limit{{Eps: 0}}, b.k)
	b.tighten(i, float64(b.bounds[0]))
	n, bound := 0, b.limits[i].Bound
	for _, c := range all {
		all[n] = c
		n += oneIf(c.lower <= bound)
	}
	row.candidates, row.tidied = all[:n], n
}

// measureCandidates merges the candidates of row i into its list. If distances are
// costly, those surely within the bound go first, and their distances rule out others.
func (b *batch) measureCandidates(i int) {
	row, x, sure := &b.states[i], b.row(i), float32(math.Inf(-1))
	if b.costly && len(row.candidates) > b.k || row.listed == b.k {
		sure = b.limits[i].Bound
		if b.measure(i, x, b.among(i, float32(math.Inf(-1)), sure)); row.listed == b.k {
			b.tighten(i, b.scoreAt(b.list(i)[b.k-1].SqDist, b.packed.Losses[i]))
		}
	}
	b.measure(i, x, b.among(i, sure, float32(math.Inf(1))))
	row.candidates, row.tidied = row.candidates[:0], 0
}

// among returns the candidates of row i that its bound has not ruled out, and whose
// own upper limit is above low and at most high.
func (b *batch) among(i int, low, high float32) []int32 {
	all, bound := b.states[i].candidates, b.limits[i].Bound
	units, n := rows.Resize(b.someUnits, len(all)+1), 0
	for _, c := range all {
		units[n] = c.unit
		n += oneIf(c.upper > low) & oneIf(c.upper <= high) & oneIf(c.lower <= bound)
	}
	b.someUnits = units
	return units[:n]
}

// measureDistant merges the units that were left out of the screen into the list of
// row i, unless the triangle inequality shows that they are all much too far.
func (b *batch) measureDistant(i int) {
	if len(b.distant) == 0 {
		return
	}
	if b.states[i].listed < b.k || max(b.packed.Losses[i].Square, b.list(i)[b.k-1].SqDist*b.frame.Scale*b.frame.Scale) > kernel.MaxSquare/16 {
		b.measure(i, b.row(i), b.distant)
	}
}

func (b *batch) measure(i int, x []float64, units []int32) {
	if row := &b.states[i]; len(units) > 0 {
		row.listed = len(b.merge(b.scratch, b.list(i)[:row.listed], x, units))
		b.measured += len(units)
	}
}
