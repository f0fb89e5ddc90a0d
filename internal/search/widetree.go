package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
)

const leavesPerBlock = kernel.BlockLanes / kernel.LeafUnits // the tree's leaves in one of the wide tree's

// A wideTree is the tree laid out for one row at a time: a leaf has up to 32 units
// and a node up to 32 children, one to a vector lane. Its keys come from
// reference distances, so they order units exactly, unless they agree in all
// bits but the unit's.
type wideTree struct {
	ranker
	cols   int
	points []kernel.BlockRow   // for each leaf, one for each column
	ids    []kernel.BlockKeys  // for each leaf, its units
	boxes  [][]kernel.BlockRow // for each level above the leaves and each node, two for each column
}

func newWideTree(ctx context.Context, t *tree) *wideTree {
	if t == nil {
		return nil
	}
	cols, leaves := t.Cols, max(1, t.Leaves/leavesPerBlock)
	w := &wideTree{ranker: t.ranker, cols: cols, points: make([]kernel.BlockRow, leaves*cols), ids: make([]kernel.BlockKeys, leaves)}
	if t.Leaves < leavesPerBlock {
		w.points = farRows(cols)
	}
	for l, members := range t.members {
		leaf, lane := l/leavesPerBlock, l%leavesPerBlock*kernel.LeafUnits
		if stopped(ctx, l) {
			return nil
		}
		for c := range cols {
			copy(w.points[leaf*cols+c][lane:], t.leaf(l)[c*kernel.LeafUnits:][:kernel.LeafUnits])
		}
		for i, u := range members {
			w.ids[leaf][lane+i] = kernel.Key(u)
		}
	}
	for children := leaves; children > 1; children = (children + kernel.BlockLanes - 1) / kernel.BlockLanes {
		level := farRows((children + kernel.BlockLanes - 1) / kernel.BlockLanes * 2 * cols)
		for child := range children {
			box, sides := t.box(children+child), level[child/kernel.BlockLanes*2*cols:]
			for c := range cols {
				sides[c][child%kernel.BlockLanes], sides[cols+c][child%kernel.BlockLanes] = box[2*c], box[2*c+1]
			}
		}
		w.boxes = append(w.boxes, level)
	}
	return w
}

func farRows(n int) []kernel.BlockRow {
	rows := make([]kernel.BlockRow, n)
	for i := range rows[0] {
		rows[0][i] = kernel.Far
	}
	for i := range rows {
		rows[i] = rows[0]
	}
	return rows
}

// A descent is one row's way through the wide tree. It visits all that may be within
// scan.Bound, which falls as it goes.
type descent struct {
	scan   kernel.BlockScan
	k      int
	leaves int // visited so far
}

// unreached is above the key of every unit, and below those of empty lanes.
var unreached = math.Float64bits(kernel.Far*kernel.Far/2) | kernel.IDMask

func (d *descent) start(k int) {
	d.k, d.scan.Bound = k, unreached
	d.scan.Least[0], d.scan.Least[1], d.scan.Least[2] = unreached, unreached, unreached
}

// searchFew fills dst, which has room for one or two, from the least keys
// alone. It reports false if they have a near tie.
func (w *wideTree) searchFew(dst []Match, x []float64) bool {
	var d descent
	d.start(len(dst))
	w.visit(&d, nil, nil, x, len(w.boxes), 0)
	for j := range dst {
		key := d.scan.Least[j]
		if d.scan.Least[j+1]-key <= 2*kernel.IDMask+2 {
			return false
		}
		dst[j] = w.match(x, int(key&kernel.IDMask))
	}
	return true
}

// searchRow fills dst, and returns the number of leaves that it visited.
func (w *wideTree) searchRow(s *scratch, dst []Match, x []float64) int {
	var d descent
	d.start(len(dst))
	w.visit(&d, s, dst[:0:len(dst)], x, len(w.boxes), 0)
	return d.leaves
}

// visit searches below a node, the nearest children first. Unless s is nil, it
// merges what it finds into the list, which it returns.
func (w *wideTree) visit(d *descent, s *scratch, list []Match, x []float64, level, node int) []Match {
	if level == 0 {
		kernel.ScanUnits(&d.scan, x[:w.cols], w.points[node*w.cols:], &w.ids[node])
		if s == nil {
			d.scan.Bound = d.scan.Least[d.k-1] | kernel.IDMask
			return nil
		}
		return w.mergeLeaf(d, s, list, x)
	}
	var children kernel.BlockScan
	kernel.ScanBoxes(&children, x[:w.cols], w.boxes[level-1][node*2*w.cols:], kernel.Key(node*kernel.BlockLanes))
	for i := range children.Least {
		key := children.Least[i]
		if key > d.scan.Bound {
			return list
		}
		list = w.visit(d, s, list, x, level-1, int(key&kernel.IDMask))
	}
	for i := range children.Keys {
		if key := children.Keys[i]; key <= d.scan.Bound && key > children.Least[2] {
			list = w.visit(d, s, list, x, level-1, int(key&kernel.IDMask))
		}
	}
	return list
}

func (w *wideTree) mergeLeaf(d *descent, s *scratch, list []Match, x []float64) []Match {
	if d.k <= len(d.scan.Least) {
		d.scan.Bound = d.scan.Least[d.k-1] | kernel.IDMask
	}
	var picks [kernel.BlockLanes + 1]int32
	n := 0
	for i := range d.scan.Keys {
		picks[n] = int32(d.scan.Keys[i] & kernel.IDMask)
		n += oneIf(d.scan.Keys[i] <= d.scan.Bound)
	}
	list = w.merge(s, list, x, picks[:n])
	d.scan.Bound = min(d.scan.Bound, math.Float64bits(w.limit(list))|kernel.IDMask)
	d.leaves++
	return list
}

// probe returns the mean number of leaves that a search visits, for rows like the units.
func (w *wideTree) probe(ctx context.Context) float64 {
	const tries = 8
	var s scratch
	units := w.units
	visited, found := 0, make([]Match, min(3, units.Len))
	for i := 0; i < tries && ctx.Err() == nil; i++ {
		visited += w.searchRow(&s, found, units.Row(i*(units.Len/tries)))
	}
	return float64(visited) / tries
}
