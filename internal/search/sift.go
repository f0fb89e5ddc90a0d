package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// runRows is the number of rows that are packed at once, and then scored
// against one chunk after another.
const runRows = 16 * kernel.TileRows

type screenScratch struct {
	packed   kernel.PackedRows
	scores   []float32
	picks    []int32
	rowOrder [runRows]int32 // the rows of the run, along the axis
	places   [runRows]float64
	siftings [runRows]sifting // in that order
	homes    [runRows / kernel.TileRows]span
}

// A sifting is one row's way through the screen. Its candidates wait until all
// units have been scored, because a later one may rule them out.
type sifting struct {
	sieve kernel.Filter
	loss  kernel.Loss
	place float64
	slack float32 // in the present chunk
	bound float32 // no unit whose score is truly above it can be among the nearest
	near  span    // nor can one outside these positions

	waiting []int32    // their positions
	ranges  []interval // of their true scores, if the screen keeps those
	listed  int        // how many of the row's matches are filled in
}

type interval struct{ lower, upper float32 }

// A run is rows on their way through the screen together.
type run struct {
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
func (sc *screen) search(ctx context.Context, s *scratch, dst []Match, b *rows.Block, picks []int32, k int) error {
	for len(picks) > 0 {
		// A short trial of the format speaks for all the rows that are expected.
		n := min(runRows, len(picks))
		standsFor := max(1, float64(sc.untried.Load())/(2*kernel.TileRows))
		if standsFor > 1 {
			n = min(n, 2*kernel.TileRows)
		}
		r := run{screen: sc, scratch: s, block: b, rows: picks[:n], dst: dst, k: k, format: kernel.Format(sc.present.Load())}
		r.start(ctx)
		// Each tile first scores the units near its own place, to get bounds. Those
		// say how far to either side it has to go.
		for _, atHome := range []bool{true, false} {
			for i := 0; i < len(sc.chunks[r.format]) && (atHome || sc.axis != nil); i++ {
				if err := ctx.Err(); err != nil {
					return err
				}
				r.siftChunk(ctx, i, atHome)
			}
		}
		for i := range len(r.rows) {
			if len(r.siftings[i].waiting) > 64 && ctx.Err() != nil {
				return ctx.Err()
			}
			r.measureWaiting(i)
		}
		sc.adapt(&r, standsFor)
		picks = picks[n:]
	}
	return ctx.Err()
}

// start orders and packs the rows, and chooses each tile's home.
func (r *run) start(ctx context.Context) {
	n, all := len(r.rows), span{0, len(r.order)}.panels()
	if r.axis == nil {
		copy(r.rowOrder[:], r.rows)
	} else {
		r.sortRows()
	}
	r.packed.Pack(r.format, &r.frame, r.block.Data, r.rowOrder[:n])
	for i, loss := range r.packed.Losses {
		row := &r.siftings[i]
		row.sieve.Reset(r.k)
		row.loss, row.bound, row.near = loss, math.MaxFloat32, all
		row.waiting, row.ranges, row.listed = row.waiting[:0], row.ranges[:0], 0
		if loss.Square > kernel.MaxSquare { // Its scores would mean nothing.
			row.near, row.listed = span{all.hi, 0}, r.k
			r.searchAll(ctx, r.scratch, r.list(i), r.row(i))
		}
	}
	for first := 0; first < n; first += kernel.TileRows {
		home := &r.homes[first/kernel.TileRows]
		*home = all
		if r.axis != nil {
			middle := r.axis.around(r.siftings[(first+min(first+kernel.TileRows, n))/2].place, 0)
			half := min(r.units.Len/8, 384) + 2*r.k
			*home = span{(middle.lo+middle.hi)/2 - half, (middle.lo+middle.hi)/2 + half}.panels()
		}
	}
}

func (r *run) sortRows() {
	n := (len(r.rows) + 7) &^ 7
	r.dists, r.ranks = rows.Resize(r.dists, n), rows.Resize(r.ranks, n)
	for i := range n {
		r.dists[i] = math.MaxFloat64
		if i < len(r.rows) {
			r.places[i] = r.axis.place(r.block.Row(int(r.rows[i])))
			r.dists[i] = float64(r.axis.bucket(r.places[i])*runRows + i) // No two are equal.
		}
	}
	kernel.Ranks(r.ranks, r.dists)
	for i, rank := range r.ranks[:len(r.rows)] {
		r.rowOrder[int(rank)], r.siftings[int(rank)].place = r.rows[i], r.places[i]
	}
}

func (r *run) row(i int) []float64 { return r.block.Row(int(r.rowOrder[i])) }
func (r *run) list(i int) []Match  { return r.dst[int(r.rowOrder[i])*r.k:][:r.k:r.k] }

// siftChunk takes each tile through a chunk's share of its home, or of what
// its rows still need beyond that.
func (r *run) siftChunk(ctx context.Context, i int, atHome bool) {
	c := r.chunk(r.format, i)
	for first := 0; first < len(r.rows) && ctx.Err() == nil; first += kernel.TileRows {
		tile, home := r.siftings[first:min(first+kernel.TileRows, len(r.rows))], r.homes[first/kernel.TileRows]
		if atHome {
			r.sift(c, first, tile, home)
			continue
		}
		needed := home
		for t := range tile {
			needed = needed.covering(tile[t].near)
		}
		r.sift(c, first, tile, span{needed.lo, home.lo})
		r.sift(c, first, tile, span{home.hi, needed.hi})
	}
}

// sift scores a tile against the positions s of a chunk, and collects candidates.
func (r *run) sift(c *chunk, first int, tile []sifting, s span) {
	if s = s.within(c.span); s.empty() {
		return
	}
	n := s.hi - s.lo
	r.scores = rows.Resize(r.scores, len(tile)*n)
	r.scored += len(r.scores)
	kernel.Score(r.scores, &r.packed, first, len(tile), &c.units, s.lo-c.lo, s.hi-c.lo)

	// Each step has a loop of its own, so that the rows' latencies overlap.
	var bounds [kernel.TileRows]float32
	var fresh [kernel.TileRows]bool
	for t := range tile {
		tile[t].slack = c.slack(tile[t].loss)
	}
	for t := range tile {
		row := &tile[t]
		fresh[t] = row.bound == math.MaxFloat32 && !row.near.empty()
		if fresh[t] {
			bounds[t] = row.sieve.Bound(r.scores[t*n:][:n], c.reach[s.lo-c.lo:], row.slack)
		}
	}
	for t := range tile {
		if fresh[t] {
			r.tighten(&tile[t], float64(bounds[t]))
		}
	}
	for t := range tile {
		if mine := s.within(tile[t].near); !mine.empty() {
			r.collect(first+t, r.scores[t*n:][mine.lo-s.lo:mine.hi-s.lo], c.reach[mine.lo-c.lo:], mine.lo, fresh[t])
		}
	}
}

// tighten notes that k units have a true score of at most the given one.
func (r *run) tighten(row *sifting, score float64) {
	if score += r.margin(row.loss); score < float64(row.bound) {
		row.bound = float32(score)
		if r.axis != nil {
			row.near = r.axis.around(row.place, score+row.loss.Square).panels()
		}
	}
}

// collect adds the candidates among the scores, which start at a position, to
// those of row i. Unless its bound is fresh, they may tighten that first.
func (r *run) collect(i int, scores, reach []float32, position int, fresh bool) {
	row := &r.siftings[i]
	had := len(row.waiting)
	row.waiting = row.sieve.Pick(row.waiting, position, scores, reach, row.slack, row.bound)
	if !r.keepRanges {
		return
	}
	if !fresh && len(row.waiting)-had > r.k/4 { // With fewer, a new bound would gain too little.
		r.tighten(row, float64(row.sieve.Bound(scores, reach, row.slack)))
		row.waiting = row.sieve.Pick(row.waiting[:had], position, scores, reach, row.slack, row.bound)
	}
	for _, p := range row.waiting[had:] {
		score, off := scores[int(p)-position], row.slack*reach[int(p)-position]
		row.ranges = append(row.ranges, interval{score - off, score + off})
	}
	if len(row.waiting) > 256+8*r.k {
		r.measureWaiting(i)
	}
}

// measureWaiting merges the candidates of row i into its list. If distances are
// costly, the sure ones go first, and their exact distances rule out others.
func (r *run) measureWaiting(i int) {
	row := &r.siftings[i]
	for j, position := range row.waiting {
		row.waiting[j] = r.order[position]
	}
	if !r.keepRanges {
		r.measure(i, row.waiting)
		return
	}
	sure := float32(math.Inf(-1))
	if r.costly {
		sure = row.bound
		r.measure(i, r.among(row, interval{float32(math.Inf(-1)), sure}))
		if row.listed == r.k {
			r.tighten(row, r.list(i)[r.k-1].SqDist*r.frame.Scale*r.frame.Scale-row.loss.Square)
		}
	}
	r.measure(i, r.among(row, interval{sure, float32(math.Inf(1))}))
	row.waiting, row.ranges = row.waiting[:0], row.ranges[:0]
}

// among returns the waiting units that the bound has not ruled out, and whose
// own upper bound is above uppers.lower and at most uppers.upper.
func (r *run) among(row *sifting, uppers interval) []int32 {
	picks, n := rows.Resize(r.picks, len(row.waiting)+1), 0
	for j, scores := range row.ranges {
		picks[n] = row.waiting[j]
		n += oneIf(scores.upper > uppers.lower) & oneIf(scores.upper <= uppers.upper) & oneIf(scores.lower <= row.bound)
	}
	r.picks = picks
	return picks[:n]
}

func (r *run) measure(i int, units []int32) {
	if row := &r.siftings[i]; len(units) > 0 {
		row.listed = len(r.offer(r.scratch, r.list(i)[:row.listed], r.row(i), units))
		r.measured += len(units)
	}
}
