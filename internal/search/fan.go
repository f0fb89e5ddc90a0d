package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
)

const (
	fanOut    = kernel.BlockLanes
	fanLeaves = fanOut / kernel.LeafUnits // the tree's leaves in one of the fan's
)

// A fan is the tree laid out for one row at a time: a leaf has up to 32 units
// and a node up to 32 children, one to a vector lane. Its keys come from
// reference distances, so they order units exactly, unless they agree in all
// bits but the unit's.
type fan struct {
	ranker
	cols   int
	points []kernel.BlockRow   // for each leaf, one for each column
	seats  []kernel.BlockKeys  // for each leaf, its units
	boxes  [][]kernel.BlockRow // for each level above the leaves and each node, two for each column
}

func newFan(ctx context.Context, t *tree) *fan {
	if t == nil {
		return nil
	}
	cols, leaves := t.Cols, max(1, t.Leaves/fanLeaves)
	f := &fan{ranker: t.ranker, cols: cols, points: make([]kernel.BlockRow, leaves*cols), seats: make([]kernel.BlockKeys, leaves)}
	if t.Leaves < fanLeaves {
		f.points = farRows(cols)
	}
	for l, members := range t.members {
		leaf, lane := l/fanLeaves, l%fanLeaves*kernel.LeafUnits
		if stopped(ctx, l) {
			return nil
		}
		for c := range cols {
			copy(f.points[leaf*cols+c][lane:], t.leaf(l)[c*kernel.LeafUnits:][:kernel.LeafUnits])
		}
		for i, u := range members {
			f.seats[leaf][lane+i] = kernel.Key(u)
		}
	}
	for children := leaves; children > 1; children = (children + fanOut - 1) / fanOut {
		level := farRows((children + fanOut - 1) / fanOut * 2 * cols)
		for child := range children {
			box, sides := t.box(children+child), level[child/fanOut*2*cols:]
			for c := range cols {
				sides[c][child%fanOut], sides[cols+c][child%fanOut] = box[2*c], box[2*c+1]
			}
		}
		f.boxes = append(f.boxes, level)
	}
	return f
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

// A descent is one row's way through the fan. It visits all that may be within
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
func (f *fan) searchFew(dst []Match, x []float64) bool {
	var d descent
	d.start(len(dst))
	f.visit(&d, nil, nil, x, len(f.boxes), 0)
	for j := range dst {
		key := d.scan.Least[j]
		if d.scan.Least[j+1]-key <= 2*kernel.IDMask+2 {
			return false
		}
		dst[j] = f.match(x, int(key&kernel.IDMask))
	}
	return true
}

// searchRow fills dst, and returns the number of leaves that it visited.
func (f *fan) searchRow(s *scratch, dst []Match, x []float64) int {
	var d descent
	d.start(len(dst))
	f.visit(&d, s, dst[:0:len(dst)], x, len(f.boxes), 0)
	return d.leaves
}

// visit searches below a node, the nearest children first. Unless s is nil, it
// merges what it finds into the list, which it returns.
func (f *fan) visit(d *descent, s *scratch, list []Match, x []float64, level, node int) []Match {
	if level == 0 {
		kernel.ScanUnits(&d.scan, x[:f.cols], f.points[node*f.cols:], &f.seats[node])
		if s == nil {
			d.scan.Bound = d.scan.Least[d.k-1] | kernel.IDMask
			return nil
		}
		return f.offerLeaf(d, s, list, x)
	}
	var children kernel.BlockScan
	kernel.ScanBoxes(&children, x[:f.cols], f.boxes[level-1][node*2*f.cols:], kernel.Key(node*fanOut))
	for i := range children.Least {
		key := children.Least[i]
		if key > d.scan.Bound {
			return list
		}
		list = f.visit(d, s, list, x, level-1, int(key&kernel.IDMask))
	}
	for i := range children.Keys {
		if key := children.Keys[i]; key <= d.scan.Bound && key > children.Least[2] {
			list = f.visit(d, s, list, x, level-1, int(key&kernel.IDMask))
		}
	}
	return list
}

func (f *fan) offerLeaf(d *descent, s *scratch, list []Match, x []float64) []Match {
	if d.k <= len(d.scan.Least) {
		d.scan.Bound = d.scan.Least[d.k-1] | kernel.IDMask
	}
	var picks [fanOut + 1]int32
	n := 0
	for i := range d.scan.Keys {
		picks[n] = int32(d.scan.Keys[i] & kernel.IDMask)
		n += oneIf(d.scan.Keys[i] <= d.scan.Bound)
	}
	list = f.offer(s, list, x, picks[:n])
	d.scan.Bound = min(d.scan.Bound, math.Float64bits(f.limit(list))|kernel.IDMask)
	d.leaves++
	return list
}

// probe returns the mean number of leaves that a search visits, for rows like the units.
func (f *fan) probe(ctx context.Context) float64 {
	const tries = 8
	var s scratch
	units := f.units
	visited, found := 0, make([]Match, min(3, units.Len))
	for i := 0; i < tries && ctx.Err() == nil; i++ {
		visited += f.searchRow(&s, found, units.Row(i*(units.Len/tries)))
	}
	return float64(visited) / tries
}
