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
	byLoop    method = iota // every unit
	byFan                   // one row at a time through the tree
	byPackets               // neighbouring rows together through the tree
	byScreen
)

// forced, unless it is nil, overrules the plan. It is for tests.
var forced *method

const (
	maxTreeCols = 64
	maxPacketK  = 256

	// Whether a tree prunes wide rows depends on the data, and shows only once it
	// is built. That takes as long as screening thousands of rows, and with few
	// units even a perfect tree saves little.
	treeAtRows  = 512 // for each column
	treeAtUnits = 16  // likewise
)

// expect notes that n more rows are to be searched.
func (ix *Index) expect(n int) {
	if ix.Units.Cols <= maxTreeCols && !ix.inDemand() {
		ix.demand.Add(int64(n))
	}
}

func (ix *Index) inDemand() bool { return ix.demand.Load() >= treeAtRows*int64(ix.Units.Cols) }

// treeVisits returns the number of the fan's leaves that a row visits, if
// that is known or worth finding out.
func (ix *Index) treeVisits(ctx context.Context) (visits float64, known bool) {
	cols := float64(ix.Units.Cols)
	switch {
	case cols < rows.Wide:
		return 1 + 0.04*cols*cols*cols, true
	case cols > maxTreeCols || ix.Units.Len < treeAtUnits*ix.Units.Cols || !ix.inDemand():
		return 0, false
	}
	probed := ix.visits.get(ctx, func() *float64 {
		var leaves float64
		if f := ix.getFan(ctx); f != nil {
			leaves = f.probe(ctx)
		}
		return &leaves
	})
	if probed == nil {
		return 0, false
	}
	return *probed, true
}

// islandsServe looks for islands, if n rows are worth it.
func (ix *Index) islandsServe(ctx context.Context, n, k int) bool {
	const (
		leastUnits, leastRows = 512, 256
		leastScores           = 1 << 21 // rows × units, beside which a vain look is cheap
		leastValues           = 1 << 16 // rows × columns, beside which placing a unit is
	)
	if units := ix.Units.Len; units >= leastUnits && n >= max(leastRows, leastScores/units, leastValues/ix.Units.Cols) {
		ix.islands.get(ctx, func() *islands { return findIslands(ctx, ix.ranker, min(units/(4+k), n/4, 1024)) })
	}
	return ix.islands.peek().serve()
}

// plan returns the cheapest method for a block of n rows, and its rough cost in
// cycles a row. The constants were measured on Zen 5; only their ratios matter.
func (ix *Index) plan(ctx context.Context, n, k int) (best method, cost float64) {
	if forced != nil {
		return *forced, 1000
	}
	tier := kernel.Active()
	units, cols, lanes := float64(ix.Units.Len), float64(ix.Units.Cols), float64(tier.Lanes())
	ranks, ranking := float64(k), float64(k)*(15+float64(min(k, sortAtRanks))/4)
	distance := ix.distanceCost()
	best, cost = byLoop, 60+units*distance+ranking
	consider := func(m method, c float64) {
		if c < cost {
			best, cost = m, c
		}
	}
	if n == 1 { // The fan alone needs no scratch and no plan.
		cost += 90
	}
	if tier.Vectors() && cols >= rows.Wide && cols <= kernel.MaxPackedCols {
		consider(byScreen, 380+cols/2+units*scoreCost(fastestFormat(ix.Units.Len, ix.Units.Cols), cols, n)+(ranks+2)*distance+ranking+float64(100*oneIf(n == 1)))
	}
	if cols > maxTreeCols {
		return best, cost
	}

	leaves := units/kernel.LeafUnits + 1
	visits := leaves/fanLeaves + 0.5
	if pruned, known := ix.treeVisits(ctx); known {
		visits = min(visits, pruned*(1+ranks/32))
	}
	perLeaf := 50 + cols*fanOut/lanes*float64(1+oneIf(len(ix.Units.Data) > 1<<16))
	if k <= 2 {
		consider(byFan, 1.3*visits*perLeaf+ranks*distance)
	} else {
		consider(byFan, 1.3*visits*(perLeaf+80)+fanOut*distance+3*ranking)
	}
	if tier.Vectors() && k <= maxPacketK && n >= kernel.PacketRows/2 {
		// A packet visits the leaves that its rows span, and those around them.
		visited := min(leaves, visits*fanLeaves*min(kernel.PacketRows, 1.3+2*math.Sqrt(leaves/float64(n))))
		consider(byPackets, 40+4*cols+ranks*(distance+float64(25*oneIf(cols >= rows.Wide)))+visited*kernel.LeafUnits*(1.5*cols+ranks+3)/(2*lanes))
	}
	return best, cost
}

// distanceCost returns the cycles for one candidate's distance and rejection.
func (r *ranker) distanceCost() float64 {
	if r.units.Cols < rows.Wide {
		return 4 + 1.5*float64(r.units.Cols)
	}
	perColumn := 1.5 / float64(kernel.Active().Lanes())
	switch size := len(r.units.Data); {
	case size > 1<<21: // They come from memory.
		return 50 + max(perColumn, 1.2)*float64(r.units.Stride)
	case size > 1<<16: // They come from the shared cache.
		perColumn = max(perColumn, 0.4)
	}
	return 8 + perColumn*float64(r.units.Stride)
}

// fastestFormat allows for the packing and the extra candidates of Int7, which it
// repays only on many wide units.
func fastestFormat(units, cols int) kernel.Format {
	best := kernel.Active().Best()
	if best == kernel.Int7 && (units < 192 || cols < 40) {
		return kernel.Int16
	}
	return best
}

// scoreCost returns the cycles to screen one unit for each of n rows.
func scoreCost(format kernel.Format, cols float64, n int) float64 {
	words := cols / float64(format.PerWord())
	if n < kernel.TileRows {
		words *= 3
	}
	return (words/2 + 3) / float64(2*kernel.Active().Lanes())
}

// Prepare builds, on all workers, what finding the k nearest units of n rows
// needs. It returns the best size of block, which depends on their number.
func (ix *Index) Prepare(ctx context.Context, n, k int) (blockRows int) {
	const (
		leastCycles = 1e5     // worth waking a worker for
		mostCycles  = 3e7     // soon over, if it is cancelled
		mostMatches = 1 << 17 // 2 MB
	)
	if t := ix.getTwins(ctx); t != nil {
		return max(1, min(t.distinct.Prepare(ctx, n, min(k, len(t.first))), mostMatches/k))
	}
	ix.expect(n)
	cached := rows.BlockRows(ix.Units.Cols)
	size := min(max(cached, ix.Units.Len), 8*cached) // Packets need several rows for each leaf.
	method, cost := ix.plan(ctx, min(n, size), k)
	switch {
	case method == byPackets:
		ix.getTree(ctx)
	case method == byScreen && ix.islandsServe(ctx, n, k):
		size = 4 * cached // Rows of one island share the work.
	case method == byScreen && ix.getScreen(ctx) != nil:
		ix.getScreen(ctx).prepare(ctx, n)
		size, cost = max(cached/2, 2*kernel.TileRows), min(cost, mostCycles/runRows) // It looks at the context itself.
		if sc := ix.getScreen(ctx); sc.axis != nil || ix.Units.Len > sc.chunkUnits(sc.fastest) {
			size = min(max(size, runRows), 4*cached)
		}
	case method == byFan:
		ix.getFan(ctx)
		fallthrough
	default:
		size = cached
	}
	size = max(1, min(size, int(mostCycles/cost), mostMatches/k))

	// Give every worker the same number of blocks, in case there are only a few.
	workers := int(max(1, min(float64(rows.Workers(ctx)), float64(n)*cost/leastCycles)))
	blocks := max(1, (n+size*workers-1)/(size*workers)) * workers
	size = max(1, (n+blocks-1)/blocks)
	if method == byScreen && size > kernel.TileRows {
		size += (kernel.TileRows - size%kernel.TileRows) % kernel.TileRows
	}
	return size
}
