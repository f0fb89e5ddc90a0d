package search

import (
	"context"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A method is a way to find a row's candidates.
type method int

const (
	byLoop    method = iota // every unit
	byTree                  // one row at a time through the tree
	byPackets               // neighbouring rows together through the tree
	byScreen
)

// forced, unless it is nil, overrules the plan. It is for tests.
var forced *method

const (
	maxTreeCols  = 64
	maxPacketK   = 256
	probeAtUnits = 2048 // with fewer units, even a perfect tree saves little on wide rows
)

func (ix *Index) mayUseTree() bool {
	return ix.Units.Cols < rows.Wide || ix.Units.Cols <= maxTreeCols && ix.Units.Len >= probeAtUnits
}

// plan returns the cheapest method for a block of n rows, and its rough cost in
// cycles a row. The constants were measured on Zen 5; only their ratios matter.
func (ix *Index) plan(n, k int) (best method, cost float64) {
	if forced != nil {
		return *forced, 1000
	}
	tier := kernel.Active()
	units, cols, lanes := float64(ix.Units.Len), float64(ix.Units.Cols), float64(tier.Lanes())
	consider := func(m method, c float64) {
		if c < cost {
			best, cost = m, c
		}
	}
	ranks, ranking := float64(k), float64(k)*(30+float64(min(k, sortAtRanks))/2)
	distance := ix.distanceCost()
	best, cost = byLoop, units*distance+ranking

	leaves := units / kernel.LeafUnits
	visits := leaves + 1
	if ix.mayUseTree() {
		if ix.Units.Cols < rows.Wide {
			visits = min(visits, 1+0.1*cols*cols*cols)
		} else {
			visits = ix.visits()
		}
		visits = min(leaves+1, visits*(1+ranks/16))
		consider(byTree, 100+visits*(60+kernel.LeafUnits*distance)+2*ranking)
	}
	if tier.Vectors() && ix.Units.Cols <= maxTreeCols && k <= maxPacketK && n >= kernel.PacketRows/2 && float64(n) >= leaves/8 {
		spread := 2 + kernel.PacketRows*leaves/float64(n)
		leaf := kernel.LeafUnits * (1.5*cols + ranks + 3) / (2 * lanes)
		consider(byPackets, 40+3*cols+ranks*distance+min(leaves+1, visits*spread)*leaf)
	}
	if tier.Vectors() && ix.Units.Cols >= rows.Wide && ix.Units.Cols <= kernel.MaxPackedCols {
		consider(byScreen, 200+cols/2+units*scoreCost(tier.Best(), cols, n)+(ranks+2)*distance+ranking)
	}
	return best, cost
}

// distanceCost returns the cycles for one candidate's distance and rejection.
func (r *ranker) distanceCost() float64 {
	if r.units.Cols < rows.Wide {
		return 4 + 1.5*float64(r.units.Cols)
	}
	perColumn := 1.5 / float64(kernel.Active().Lanes())
	if len(r.units.Data) > 1<<16 { // They come from beyond the core's own cache.
		perColumn = max(perColumn, 0.4)
	}
	return 8 + perColumn*float64(r.units.Stride)
}

// scoreCost returns the cycles to screen one unit for each of n rows.
func scoreCost(format kernel.Format, cols float64, n int) float64 {
	words := cols / float64(format)
	if n < kernel.TileRows {
		words *= 3
	}
	return (words/2 + 3) / float64(2*kernel.Active().Lanes())
}

// BlockRows returns the best size of block for finding the k nearest units of
// n rows. It depends on the number of workers.
func (ix *Index) BlockRows(ctx context.Context, n, k int) int {
	const (
		leastCycles = 1e5     // worth waking a worker for
		mostCycles  = 3e7     // soon over, if it is cancelled
		mostMatches = 1 << 17 // 2 MB
	)
	size := rows.BlockRows(ix.Units.Cols)
	if ix.mayUseTree() { // Packets need several rows for each leaf.
		size = min(max(size, ix.Units.Len), 4*size)
	}
	method, cost := ix.plan(min(n, size), k)
	size = min(size, int(mostCycles/cost))
	if method == byScreen { // It looks at the context itself.
		size = max(min(rows.BlockRows(ix.Units.Cols), size), min(runRows, 4*rows.BlockRows(ix.Units.Cols)))
	}
	size = max(1, min(size, mostMatches/k))

	// Give every worker the same number of blocks, if there are only a few.
	workers := max(1, min(rows.Workers(ctx), int(float64(n)*cost/leastCycles)))
	blocks := (n + size*workers - 1) / (size * workers) * workers
	size = (n + blocks - 1) / blocks
	if method == byScreen {
		size += (kernel.TileRows - size%kernel.TileRows) % kernel.TileRows
	}
	return size
}
