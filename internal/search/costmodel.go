package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A method is a way to find a row's candidates.
type method int

const (
	byLoop      method = iota // every unit
	byScreen                  // every unit in low precision
	byWideTree                // one row at a time through the tree
	byPackets                 // neighbouring rows together through the tree
	byShortlist               // every unit in float32, with a row to a lane
	byAnchors                 // likewise, but only the units around the row's anchor

	methods // their number
)

// forced, unless it is nil, overrules the cost model. It is for tests.
var forced *method

// choose returns the cheapest method for a block of n rows, and its cost. It
// looks only at those before the given end.
func (ix *Index) choose(ctx context.Context, n, k int, end method) (best method, cost float64) {
	if forced != nil && *forced < end {
		return *forced, 1000
	}
	var cycles [methods]float64
	ix.estimate(ctx, &cycles, n, k)
	best = cheapest(&cycles, end)
	return best, cycles[best]
}

func cheapest(cycles *[methods]float64, end method) (best method) {
	for m := range end {
		if cycles[m] > 0 && cycles[m] < cycles[best] {
			best = m
		}
	}
	return best
}

// estimate sets the rough cycles that each method takes for one of a block of n
// rows. It leaves out the methods that cannot be used.
func (ix *Index) estimate(ctx context.Context, cycles *[methods]float64, n, k int) {
	c, tier := &costs, kernel.Active()
	units, cols := float64(ix.Units.Len), float64(ix.Units.Cols)
	ranks, alone, wide := float64(k), float64(oneIf(n == 1)), cols >= rows.Wide
	distance, inserting := ix.distanceCost(), ranks*(c.Insert+c.Shift*float64(min(k, maxShifts)))

	cycles[byLoop] = c.LoopRow + alone*c.LoopAlone + units*distance + inserting
	if tier.Vectors() && wide && cols <= kernel.MaxPackedCols {
		scoring := units * scoreCost(fastestFormat(ix.Units.Len, ix.Units.Cols), cols, n)
		if sc := ix.whole.screen.peek(); sc != nil && sc.boxes.serve(n, k) {
			scoring *= sc.boxes.share() / boxesPayBelow
		}
		cycles[byScreen] = c.ScreenRow + alone*c.ScreenAlone + cols*c.PackColumn + scoring + (ranks+extraCandidates)*distance + inserting
	}
	if tier.Vectors() && n > 1 && cols <= kernel.MaxShortlistCols && units <= maxShortlistUnits && !ix.tooManyDoubts.Load() {
		filled := float64(n) / float64((n+kernel.PanelRows-1)&^(kernel.PanelRows-1))
		cycles[byShortlist] = c.ShortlistBlock/float64(n) + keysCost(units, cols, k)/filled + ranks*distance*c.ShortlistMatch
	}
	if cols <= maxTreeCols {
		ix.estimateTrees(ctx, cycles, n, k, inserting)
	}
	if a := ix.anchors.peek(); a != nil && ix.suitsAnchors(n, k) {
		cycles[byAnchors] = ix.anchorsCost(cycles, *a.recent.Load(), n, k)
	}
}

func (ix *Index) estimateTrees(ctx context.Context, cycles *[methods]float64, n, k int, inserting float64) {
	c, tier := &costs, kernel.Active()
	units, cols, lanes := float64(ix.Units.Len), float64(ix.Units.Cols), float64(tier.Lanes())
	ranks, distance, wide := float64(k), ix.distanceCost(), cols >= rows.Wide
	leaves := units/kernel.LeafUnits + 1
	visits := leaves/leavesPerBlock + 0.5
	if pruned, known := ix.treeVisits(ctx); known {
		visits = min(visits, pruned*(1+ranks/ranksPerVisit))
	}
	perLeaf := c.WideLeaf + cols*kernel.BlockLanes/lanes*float64(1+oneIf(len(ix.Units.Data) > coreCacheValues))
	if k <= 2 {
		cycles[byWideTree] = c.WideNodes*visits*perLeaf + ranks*distance
	} else {
		cycles[byWideTree] = c.WideNodes*visits*(perLeaf+c.WideMerge) + kernel.BlockLanes*distance + c.WideInsert*inserting
	}
	if tier.Vectors() && k <= maxPacketK && n >= kernel.PacketRows/2 {
		// A packet visits the leaves that its rows span, and those around them.
		spread := min(kernel.PacketRows, packetLeastSpread+packetSpread*math.Sqrt(leaves/float64(n)))
		visited := min(leaves, visits*leavesPerBlock*spread) * kernel.LeafUnits
		matches := ranks * (distance + c.PacketWideMatch*float64(oneIf(wide)))
		cycles[byPackets] = c.PacketRow + cols*c.PacketColumn + matches + visited*(cols*c.PacketVector+ranks+c.PacketUnit)/(2*lanes)
	}
}

// keysCost returns the cycles to give a row its keys in a shortlist of so many units.
func keysCost(units, cols float64, k int) float64 {
	perUnit := cols*costs.ShortlistProduct + float64(k+1)*costs.ShortlistRank
	return (cols*costs.ShortlistColumn + (units+4)*perUnit) / float64(2*kernel.Active().Lanes())
}

func (ix *Index) suitsAnchors(n, k int) bool {
	return kernel.Active().Vectors() && n > 1 && ix.Units.Cols <= maxAnchorCols && k <= maxAnchorK && ix.Units.Len >= anchorsAtUnits
}

// anchorsCost is estimate for byAnchors, given the cycles of the other methods.
func (ix *Index) anchorsCost(cycles *[methods]float64, e effort, n, k int) float64 {
	c, count, cols := &costs, float64(anchorCount(ix.Units.Len)), float64(ix.Units.Cols)
	runs := min(1, count/float64(n)) // for each row; each leaves half a panel empty
	scoring := keysCost(count, cols, 0) + keysCost(e.scored, cols, k)*(1+runs*kernel.PanelRows/2)
	deciding := e.doubted * (cycles[cheapest(cycles, byShortlist)] + c.ScreenRow)
	return c.AnchorRow + cols*c.AnchorColumn + runs*c.ShortlistBlock + scoring + float64(k)*ix.distanceCost()*c.ShortlistMatch + deciding
}

// considerAnchors places anchors if they promise to repay that within n rows, in
// blocks of a size. It forgets how they did on other rows.
func (ix *Index) considerAnchors(ctx context.Context, n, size, k int) {
	if !ix.suitsAnchors(size, k) {
		return
	}
	var cycles [methods]float64
	ix.estimate(ctx, &cycles, size, k)
	saved := func(e effort) float64 {
		return float64(n) * (cycles[cheapest(&cycles, byAnchors)] - ix.anchorsCost(&cycles, e, size, k))
	}
	sorting := float64(ix.Units.Len) * (ix.distanceCost() + costs.Insert) // all units, by their distance from a point
	placing := float64(anchorCount(ix.Units.Len)) * (2*sorting + float64(aroundCount(ix.Units.Len))*3*ix.distanceCost())
	if ix.anchors.peek() != nil {
		placing = 0
	}
	if saved(effort{}) < max(placing, probeMargin*anchorProbes*sorting) {
		return
	}
	e := probeAnchors(ix.Units, k)
	if saved(e) > placing && cheapest(&cycles, byAnchors) == byScreen && ix.getScreen(ctx) != nil {
		ix.estimate(ctx, &cycles, size, k) // It may have boxes.
	}
	if saved(e) > placing && ix.getAnchors(ctx) != nil {
		ix.anchors.peek().recent.Store(&e)
	}
}

// distanceCost returns the cycles to measure one candidate and reject it.
func (r *ranker) distanceCost() float64 {
	if r.units.Cols < rows.Wide {
		return costs.NarrowDistance + costs.NarrowColumn*float64(r.units.Cols)
	}
	perColumn := costs.WideVector / float64(kernel.Active().Lanes())
	switch size := len(r.units.Data); {
	case size > sharedCacheValues:
		return costs.MemoryDistance + max(perColumn, costs.MemoryColumn)*float64(r.units.Stride)
	case size > coreCacheValues:
		perColumn = max(perColumn, costs.SharedCacheColumn)
	}
	return costs.WideDistance + perColumn*float64(r.units.Stride)
}

// scoreCost returns the cycles to screen one unit for each of n rows.
func scoreCost(format kernel.Format, cols float64, n int) float64 {
	words := cols / float64(format.PerWord())
	if n < kernel.TileRows {
		words *= costs.PartialTile
	}
	return (words*costs.ScoreWord + costs.ScoreUnit) / float64(2*kernel.Active().Lanes())
}

func fastestFormat(units, cols int) kernel.Format {
	best := kernel.Active().Best()
	if best == kernel.Int7 && (units < int7AtUnits || cols < int7AtCols) {
		return kernel.Int16
	}
	return best
}

// expect notes that n more rows are to be searched.
func (ix *Index) expect(n int) {
	if ix.Units.Cols <= maxTreeCols && !ix.worthATree() {
		ix.rowsAsked.Add(int64(n))
	}
}

func (ix *Index) worthATree() bool { return ix.rowsAsked.Load() >= treeAtRows*int64(ix.Units.Cols) }

// treeVisits returns the number of the wide tree's leaves that a row visits, if
// that is known or worth finding out.
func (ix *Index) treeVisits(ctx context.Context) (visits float64, known bool) {
	cols := float64(ix.Units.Cols)
	switch {
	case cols < rows.Wide:
		return 1 + visitsPerCubedCol*cols*cols*cols, true
	case cols > maxTreeCols || ix.Units.Len < treeAtUnits*ix.Units.Cols || !ix.worthATree():
		return 0, false
	}
	probed := ix.visits.get(ctx, func() *float64 {
		var leaves float64
		if w := ix.getWideTree(ctx); w != nil {
			leaves = w.probe(ctx)
		}
		return &leaves
	})
	if probed == nil {
		return 0, false
	}
	return *probed, true
}

// useIslands reports whether islands will speed up the search. It looks for them
// first, if n rows are worth that.
func (ix *Index) useIslands(ctx context.Context, n, k int) bool {
	units := ix.Units.Len
	if units >= islandsAtUnits && n >= max(islandsAtRows, islandsAtScores/units, islandsAtValues/ix.Units.Cols) {
		ix.islands.get(ctx, func() *islands { return findIslands(ctx, ix.ranker, min(units/(4+k), n/4, maxIslands)) })
	}
	return ix.islands.peek().useful()
}
