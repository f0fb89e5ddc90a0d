package search

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
)

// Rows that want one or two matches have few candidates each, and a loop over those
// of one row would mostly cost its mispredicted end. So a batch keeps all of them in one
// list, and goes through that with no branch. Only near ties are ranked row by row.

// pooledPerRow is the number of candidates, for each row, that a batch keeps in one list.
const pooledPerRow = 32

type poolScratch struct {
	pool        []candidate
	pairs       []kernel.Pair
	leastUppers [batchRows][2]float32 // the least upper limits among a row's candidates
	sure        [batchRows]float32    // those up to this have been measured
	leastDists  [batchRows][3]uint64  // its least distances, with their index in pairs
}

// tightenPooled tightens each row's bound by its candidates.
func (b *batch) tightenPooled() {
	for _, c := range b.pool[b.poolSeen:] {
		least := &b.leastUppers[c.row]
		least[0], least[1] = min(least[0], c.upper), min(least[1], max(least[0], c.upper))
	}
	if b.poolSeen < len(b.pool) {
		for i := range b.rows {
			b.tighten(i, float64(b.leastUppers[i][b.k-1]))
		}
	}
	b.poolSeen = len(b.pool)
}

// rankPooled fills the lists of the rows that have no near tie, and marks them as done.
// If distances are costly, those surely within the bound go first, and rule out others.
func (b *batch) rankPooled() (allDone bool) {
	if b.pruned || len(b.chunks[b.format]) > 1 {
		b.tightenPooled()
	}
	b.pairs, b.dists = b.pairs[:0], b.dists[:0]
	for i := range b.rows {
		b.sure[i], b.leastDists[i] = float32(math.Inf(-1)), [3]uint64{farKey, farKey, farKey}
	}
	if b.costly {
		b.measurePooled(true)
		for i := range b.rows {
			b.sure[i] = b.limits[i].Bound
			b.tighten(i, b.scoreAt(math.Float64frombits(b.leastDists[i][b.k-1]|indexMask), b.packed.Losses[i]))
		}
	}
	b.measurePooled(false)
	allDone = true
	for i := range b.rows {
		keys, list, done := &b.leastDists[i], b.list(i), !b.states[i].unscored
		for j := 0; j < len(list) && done; j++ {
			if done = keys[j+1]-keys[j] > 2*indexMask; done {
				list[j] = Match{Unit: int(b.pairs[keys[j]&indexMask].Unit), SqDist: b.dists[keys[j]&indexMask]}
			}
		}
		b.states[i].done, allDone = done, allDone && done
	}
	return allDone
}

// farKey is above all distances, and is one itself.
const farKey = 0x7fe << 52

// measurePooled measures the candidates that are surely within their bounds, or all that may be, but not twice.
func (b *batch) measurePooled(onlySure bool) {
	had, n := len(b.pairs), len(b.pairs)
	pairs := slices.Grow(b.pairs, len(b.pool))[:had+len(b.pool)]
	for _, c := range b.pool {
		limit := c.lower
		if onlySure {
			limit = c.upper
		}
		pairs[n] = kernel.Pair{Row: c.row, Unit: c.unit}
		n += oneIf(limit <= b.limits[c.row].Bound) & oneIf(c.upper > b.sure[c.row])
	}
	b.pairs, b.dists = pairs[:n], slices.Grow(b.dists, n-had)[:n]
	b.measured += n - had
	kernel.PairDists(b.dists[had:], b.block.Stored(), b.rows, b.units.Data, b.pairs[had:])
	for j := had; j < n; j++ {
		keys, key := &b.leastDists[pairs[j].Row], math.Float64bits(b.dists[j])&^indexMask|uint64(j)
		keys[0], keys[1], keys[2] = min(keys[0], key), min(keys[1], max(keys[0], key)), min(keys[2], max(keys[1], key))
	}
}
