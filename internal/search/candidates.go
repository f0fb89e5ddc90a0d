package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// batchRows is the number of rows that are packed at once, and then scored
// against one chunk after another.
const batchRows = 16 * kernel.TileRows

type screenScratch struct {
	packed   kernel.PackedRows
	scores   []float32
	picks    []int32
	rowOrder [batchRows]int32 // the rows of the batch, along the axis
	coords   [batchRows]float64
	states   [batchRows]rowState // in that order
	starts   [batchRows / kernel.TileRows]span
}

// A rowState is what the screen knows about one row. Its candidates wait until all
// units have been scored, because a later one may rule them out.
type rowState struct {
	filter kernel.Filter
	loss   kernel.Loss
	coord  float64
	eps    float32 // in the current chunk
	bound  float32 // no unit whose score is truly above it can be among the nearest
	near   span    // nor can one outside these positions

	candidates []int32    // their positions
	intervals  []interval // of their true scores, if the screen keeps those
	listed     int        // how many of the row's matches are filled in
}

type interval struct{ lower, upper float32 }

// A batch is rows that are screened together.
type batch struct {
	*screen
	*scratch
	block    *rows.Block
	rows     []int32 // in the block
	dst      []Match
	k        int
	format   kernel.Format
	scored   int // pairs of a row and a unit
	measured int // distances
}

// search fills the lists of the picked rows.
func (sc *screen) search(ctx context.Context, s *scratch, dst []Match, block *rows.Block, picks []int32, k int) error {
	for len(picks) > 0 {
		// The first batch is a short trial of the format, on behalf of all expected rows.
		n := min(batchRows, len(picks))
		weight := max(1, float64(sc.untried.Load())/(2*kernel.TileRows))
		if weight > 1 {
			n = min(n, 2*kernel.TileRows)
		}
		b := batch{screen: sc, scratch: s, block: block, rows: picks[:n], dst: dst, k: k, format: kernel.Format(sc.format.Load())}
		if err := b.run(ctx); err != nil {
			return err
		}
		sc.adapt(&b, weight)
		picks = picks[n:]
	}
	return ctx.Err()
}

func (b *batch) run(ctx context.Context) error {
	b.begin(ctx)
	// Each tile first scores the units near its own coordinate, to get bounds. Those
	// say how far to either side it has to go.
	for _, atStart := range []bool{true, false} {
		for i := 0; i < len(b.chunks[b.format]) && (atStart || b.axis != nil); i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			b.scoreChunk(ctx, i, atStart)
		}
	}
	for i := range len(b.rows) {
		if len(b.states[i].candidates) > 64 && ctx.Err() != nil {
			return ctx.Err()
		}
		b.measureCandidates(i)
		b.measureDistant(i)
	}
	return nil
}

// begin sorts and packs the rows, and chooses the positions where each tile starts.
func (b *batch) begin(ctx context.Context) {
	n, all := len(b.rows), span{0, len(b.order)}.panels()
	if b.axis == nil {
		copy(b.rowOrder[:], b.rows)
	} else {
		b.sortRows()
	}
	b.packed.Pack(b.format, &b.frame, b.block.Data, b.rowOrder[:n])
	for i, loss := range b.packed.Losses {
		row := &b.states[i]
		row.filter.Reset(b.k)
		row.loss, row.bound, row.near = loss, math.MaxFloat32, all
		row.candidates, row.intervals, row.listed = row.candidates[:0], row.intervals[:0], 0
		if loss.Square > kernel.MaxSquare { // Its scores would mean nothing.
			row.near, row.listed = span{all.hi, 0}, b.k
			b.searchAll(ctx, b.scratch, b.list(i), b.row(i))
		}
	}
	for first := 0; first < n; first += kernel.TileRows {
		start := &b.starts[first/kernel.TileRows]
		*start = all
		if b.axis != nil {
			middle := b.axis.around(b.states[(first+min(first+kernel.TileRows, n))/2].coord, 0)
			half := min(len(b.order)/8, 384) + 2*b.k
			*start = span{(middle.lo+middle.hi)/2 - half, (middle.lo+middle.hi)/2 + half}.panels()
		}
	}
}

func (b *batch) sortRows() {
	var keys, ranks [batchRows]float64
	n := (len(b.rows) + 7) &^ 7
	for i := range n {
		if keys[i] = math.MaxFloat64; i < len(b.rows) {
			b.coords[i] = b.axis.coord(b.block.Row(int(b.rows[i])))
			keys[i] = float64(b.axis.bucket(b.coords[i])*batchRows + i) // No two are equal.
		}
	}
	kernel.Ranks(ranks[:], keys[:n])
	for i, rank := range ranks[:len(b.rows)] {
		b.rowOrder[int(rank)], b.states[int(rank)].coord = b.rows[i], b.coords[i]
	}
}

func (b *batch) row(i int) []float64 { return b.block.Row(int(b.rowOrder[i])) }
func (b *batch) list(i int) []Match  { return b.dst[int(b.rowOrder[i])*b.k:][:b.k:b.k] }

// scoreChunk scores each tile against the positions of chunk i where it starts,
// or else against those beyond them that its rows still need.
func (b *batch) scoreChunk(ctx context.Context, i int, atStart bool) {
	c := b.chunk(b.format, i)
	for first := 0; first < len(b.rows) && ctx.Err() == nil; first += kernel.TileRows {
		tile, start := b.states[first:min(first+kernel.TileRows, len(b.rows))], b.starts[first/kernel.TileRows]
		if atStart {
			b.scoreTile(c, first, tile, start)
			continue
		}
		needed := start
		for t := range tile {
			needed = needed.covering(tile[t].near)
		}
		b.scoreTile(c, first, tile, span{needed.lo, start.lo})
		b.scoreTile(c, first, tile, span{start.hi, needed.hi})
	}
}

// scoreTile scores a tile against the positions s of a chunk, and collects candidates.
func (b *batch) scoreTile(c *chunk, first int, tile []rowState, s span) {
	if s = s.within(c.span); s.empty() {
		return
	}
	n := s.hi - s.lo
	b.scores = rows.Resize(b.scores, len(tile)*n)
	b.scored += len(b.scores)
	kernel.Score(b.scores, &b.packed, first, len(tile), &c.units, s.lo-c.lo, s.hi-c.lo)

	// Each step has a loop of its own, so that the rows' latencies overlap.
	var bounds [kernel.TileRows]float32
	var justSet [kernel.TileRows]bool
	for t := range tile {
		tile[t].eps = c.eps(tile[t].loss)
	}
	for t := range tile {
		row := &tile[t]
		justSet[t] = row.bound == math.MaxFloat32 && !row.near.empty()
		if justSet[t] {
			bounds[t] = row.filter.Bound(b.scores[t*n:][:n], c.norms[s.lo-c.lo:], row.eps)
		}
	}
	for t := range tile {
		if justSet[t] {
			b.tighten(&tile[t], float64(bounds[t]))
		}
	}
	for t := range tile {
		if mine := s.within(tile[t].near); !mine.empty() {
			b.collect(first+t, b.scores[t*n:][mine.lo-s.lo:mine.hi-s.lo], c.norms[mine.lo-c.lo:], mine.lo, justSet[t])
		}
	}
}

// tighten notes that k units have a true score of at most the given one.
func (b *batch) tighten(row *rowState, score float64) {
	if score += b.margin(score, row.loss); score < float64(row.bound) {
		row.bound = float32(score)
		if b.axis != nil {
			row.near = b.axis.around(row.coord, score+row.loss.Square).panels()
		}
	}
}

// collect adds the candidates among the scores, which start at a position, to
// those of row i. Unless they have just set its bound, they may tighten that first.
func (b *batch) collect(i int, scores, norms []float32, position int, justSet bool) {
	row := &b.states[i]
	had := len(row.candidates)
	row.candidates = row.filter.Pick(row.candidates, position, scores, norms, row.eps, row.bound)
	if !b.keepIntervals {
		return
	}
	if !justSet && len(row.candidates)-had > b.k/4 { // With fewer, a new bound would gain too little.
		b.tighten(row, float64(row.filter.Bound(scores, norms, row.eps)))
		row.candidates = row.filter.Pick(row.candidates[:had], position, scores, norms, row.eps, row.bound)
	}
	for _, p := range row.candidates[had:] {
		score, off := scores[int(p)-position], row.eps*norms[int(p)-position]
		row.intervals = append(row.intervals, interval{score - off, score + off})
	}
	if len(row.candidates) > 256+8*b.k {
		b.measureCandidates(i)
	}
}

// measureCandidates merges the candidates of row i into its list. If distances are
// costly, those surely within the bound go first, and their distances rule out others.
func (b *batch) measureCandidates(i int) {
	row := &b.states[i]
	for j, position := range row.candidates {
		row.candidates[j] = b.order[position]
	}
	if !b.keepIntervals {
		b.measure(i, row.candidates)
		return
	}
	sure := float32(math.Inf(-1))
	if b.costly {
		sure = row.bound
		b.measure(i, b.among(row, interval{float32(math.Inf(-1)), sure}))
		if row.listed == b.k {
			b.tighten(row, b.list(i)[b.k-1].SqDist*b.frame.Scale*b.frame.Scale-row.loss.Square)
		}
	}
	b.measure(i, b.among(row, interval{sure, float32(math.Inf(1))}))
	row.candidates, row.intervals = row.candidates[:0], row.intervals[:0]
}

// among returns the candidates that the bound has not ruled out, and whose
// own upper bound is above uppers.lower and at most uppers.upper.
func (b *batch) among(row *rowState, uppers interval) []int32 {
	picks, n := rows.Resize(b.picks, len(row.candidates)+1), 0
	for j, scores := range row.intervals {
		picks[n] = row.candidates[j]
		n += oneIf(scores.upper > uppers.lower) & oneIf(scores.upper <= uppers.upper) & oneIf(scores.lower <= row.bound)
	}
	b.picks = picks
	return picks[:n]
}

// measureDistant merges the units that were left out of the screen into the list of
// row i, unless the triangle inequality shows that they are all much too far.
func (b *batch) measureDistant(i int) {
	row := &b.states[i]
	if len(b.distant) == 0 || row.loss.Square > kernel.MaxSquare {
		return
	}
	if row.listed < b.k || max(row.loss.Square, b.list(i)[b.k-1].SqDist*b.frame.Scale*b.frame.Scale) > kernel.MaxSquare/16 {
		b.measure(i, b.distant)
	}
}

func (b *batch) measure(i int, units []int32) {
	if row := &b.states[i]; len(units) > 0 {
		row.listed = len(b.merge(b.scratch, b.list(i)[:row.listed], b.row(i), units))
		b.measured += len(units)
	}
}
