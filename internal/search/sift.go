package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// runRows is the number of rows that are packed at once, and then scored
// against every chunk.
const runRows = 96

type screenScratch struct {
	packed    kernel.PackedRows
	scores    []float32
	picks     []int32
	shortlist []int32
	siftings  [runRows]sifting
	measured  int // distances, in this run
}

// A sifting is one row's way through the chunks. Its candidates wait until all
// have been seen, because a later chunk may rule them out.
type sifting struct {
	sieve   kernel.Sieve
	slack   float32 // in the present chunk
	bound   float32 // no unit whose score is truly above it can be among the nearest
	waiting []candidate
	listed  int // how many of the row's matches are filled in
}

// A candidate is a unit with the bounds of its true score.
type candidate struct {
	unit         int32
	lower, upper float32
}

func (sc *screen) search(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	for first := 0; first < b.Len; first += runRows {
		run, format := b.Slice(first, min(first+runRows, b.Len)), kernel.Format(sc.format.Load())
		s.packed.Pack(format, &sc.frame, run.Data)
		s.measured = 0
		for r := range run.Len {
			row := &s.siftings[r]
			row.sieve.Reset(k)
			row.waiting, row.listed = row.waiting[:0], 0
		}
		for i := range sc.chunks[format] {
			if b.Len > 1 && ctx.Err() != nil {
				return ctx.Err()
			}
			sc.siftChunk(s, dst[first*k:], &run, k, format, i)
		}
		sc.adapt(format, run.Len, k, s.measured)
	}
	return nil
}

// siftChunk takes a run of packed rows through chunk i. After the last chunk
// their matches are complete.
func (sc *screen) siftChunk(s *scratch, dst []Match, run *rows.Block, k int, format kernel.Format, i int) {
	c := sc.chunk(format, i)
	n, tile, last := c.units.Len(), kernel.TileRows, i == len(sc.chunks[format])-1
	if !sc.cached(n, format) { // It comes from afar, so use it on more rows.
		tile *= 8
	}
	direct := i == 0 && last && !sc.costly // The candidates need not wait.
	s.scores, s.picks = rows.Resize(s.scores, min(tile, run.Len)*n), rows.Resize(s.picks, n+1)
	for first := 0; first < run.Len; first += tile {
		losses := s.packed.Losses[first:min(first+tile, run.Len)]
		kernel.Score(s.scores, &s.packed, first, len(losses), &c.units)

		// The first bounds have a loop of their own, so that their latencies overlap.
		for t, loss := range losses {
			row := &s.siftings[first+t]
			if row.slack = c.slack(loss); i == 0 {
				row.bound = sc.widen(float64(row.sieve.Bound(s.scores[t*n:][:n], c.reach, row.slack)), loss)
			}
		}
		for t, loss := range losses {
			r, scores := first+t, s.scores[t*n:][:n]
			row, list := &s.siftings[r], dst[r*k:][:k:k]
			if loss.Square > kernel.MaxSquare {
				if last {
					sc.searchAll(s, list, run.Row(r))
				}
				continue
			}
			m := row.sieve.Pick(s.picks, scores, c.reach, row.slack, row.bound)
			if direct {
				sc.measure(s, row, list, run.Row(r), s.picks[:m])
				continue
			}
			if i > 0 && m > k/4 { // With fewer, a new bound would gain too little.
				row.bound = min(row.bound, sc.widen(float64(row.sieve.Bound(scores, c.reach, row.slack)), loss))
				m = row.sieve.Pick(s.picks, scores, c.reach, row.slack, row.bound)
			}
			for _, u := range s.picks[:m] {
				off := row.slack * c.reach[u]
				row.waiting = append(row.waiting, candidate{int32(i*chunkUnits) + u, scores[u] - off, scores[u] + off})
			}
			if last || len(row.waiting) > 256+8*k {
				sc.measureWaiting(s, row, list, run.Row(r), loss)
			}
		}
	}
}

// widen returns the score above which no unit can displace one whose true
// score is given. It stays below the units that only fill a group.
func (sc *screen) widen(score float64, row kernel.Loss) float32 {
	if score += sc.margin(row); score < math.MaxFloat32 {
		return float32(score)
	}
	return math.MaxFloat32
}

// measureWaiting merges a row's candidates into its list. If distances are
// costly, the sure ones go first, and their exact distances rule out others.
func (sc *screen) measureWaiting(s *scratch, row *sifting, list []Match, x []float64, loss kernel.Loss) {
	s.shortlist = rows.Resize(s.shortlist, len(row.waiting)+1)
	sure := float32(math.Inf(-1))
	if sc.costly {
		n := 0
		sure = row.bound
		for _, c := range row.waiting {
			s.shortlist[n] = c.unit
			n += oneIf(c.upper <= sure)
		}
		if sc.measure(s, row, list, x, s.shortlist[:n]); row.listed == len(list) {
			exact := list[len(list)-1].SqDist*sc.frame.Scale*sc.frame.Scale - loss.Square
			row.bound = min(row.bound, sc.widen(exact, loss))
		}
	}
	n := 0
	for _, c := range row.waiting {
		s.shortlist[n] = c.unit
		n += oneIf(c.upper > sure) & oneIf(c.lower <= row.bound)
	}
	sc.measure(s, row, list, x, s.shortlist[:n])
	row.waiting = row.waiting[:0]
}

func (sc *screen) measure(s *scratch, row *sifting, list []Match, x []float64, picks []int32) {
	if len(picks) > 0 {
		row.listed = len(sc.offer(s, list[:row.listed], x, picks))
		s.measured += len(picks)
	}
}
