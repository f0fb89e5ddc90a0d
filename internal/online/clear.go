package online

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// Clear removes the units and the edges within a radius of the rows of x. It
// first finds them all, which changes no state and so may fail or be cancelled.
func (s *Stream) Clear(ctx context.Context, x mat.Matrix, radius float64) error {
	if err := cmp.Or(s.prepare(), fault.CheckRadius(radius)); err != nil {
		return err
	}
	src, err := s.open(ctx, x)
	if err != nil {
		return err
	}
	c := &s.clearing
	if err := s.inFrameDo(func() error { return c.find(ctx, s.units, src, radius) }); err != nil {
		return err
	}
	slices.Sort(c.units)
	s.mu.Lock()
	for _, edge := range c.edges {
		s.units.Unlink(int(edge.from), int(edge.other))
		s.units.forgetReaches([]end{{other: edge.from}, {other: edge.other}})
	}
	for _, unit := range c.units {
		s.units.forgetReaches(s.units.ends[unit])
		if s.units.isolate(int(unit)); s.units.Len() > s.rule.MinUnits {
			s.Remove(int(unit))
		}
	}
	s.units.Compact()
	s.mu.Unlock()
	s.changes.deliver()
	return nil
}

// clearing finds the units and edges that are within a radius of some rows.
type clearing struct {
	store    *Store
	sqRadius float64
	limit    float64 // sqRadius with slack
	reach    float64 // the greatest of any unit

	found
	// A unit or edge is listed by the worker that first marks it with the number of the call.
	call                 uint64
	unitMarks, edgeMarks []atomic.Uint64

	pass rows.Pass[probe]
}

// found lists what is to be removed. An edge at a listed unit may be left out.
type found struct {
	units []int32
	edges []foundEdge
}

type foundEdge struct{ from, other int32 }

// find fills c.found, on all workers.
func (c *clearing) find(ctx context.Context, store *Store, src *rows.Source, radius float64) error {
	c.store, c.reach, c.call = store, store.measureReaches(), c.call+1
	c.sqRadius = min(radius*radius, kernel.Far*kernel.Far/(4*lookAhead)) // No search reaches a vacant slot.
	c.limit = c.sqRadius*(1+slack) + 0x1p-1000
	c.units, c.edges = c.units[:0], c.edges[:0]
	c.unitMarks, c.edgeMarks = extend(c.unitMarks, len(store.ids)), extend(c.edgeMarks, len(store.ages))
	c.pass.Stage, c.pass.BlockRows = "clearing", min(rows.BlockRows(src.Cols), 512+src.Rows/(8*rows.Workers(ctx)))
	c.pass.Work = func(p *probe, b *rows.Block) error { return p.tryRows(ctx, c, b) }
	c.pass.Commit = func(p *probe, _ *rows.Block, _ int) {
		c.units, c.edges = append(c.units, p.units...), append(c.edges, p.edges...)
	}
	defer func() { c.pass.Work = nil }() // It holds the context.
	return c.pass.Run(ctx, src)
}

// extend returns s with at least n elements, of which the new ones are zero.
func extend[T any](s []T, n int) []T { return append(s, make([]T, max(0, n-len(s)))...) }

// A probe is one worker's search.
type probe struct {
	of *clearing
	found

	x         []float64
	clearance float64 // at most the squared distance from x to all that is not marked
	empty     balls
	call      uint64 // in which those were found
}

func (p *probe) tryRows(ctx context.Context, c *clearing, b *rows.Block) error {
	if p.call != c.call {
		p.empty.reset(b.Cols)
	}
	p.of, p.call, p.units, p.edges = c, c.call, p.units[:0], p.edges[:0]
	for row := p.empty.skip(b, 0); row < b.Len; row = p.empty.skip(b, row+1) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
		p.x, p.clearance = b.Row(row)[:b.Cols], math.MaxFloat64
		p.visit(len(c.store.reaches)-1, 0, c.reach)
		if radius := math.Sqrt(p.clearance)*(1-slack) - math.Sqrt(c.limit); radius > 0 {
			p.empty.add(p.x, radius)
		}
	}
	p.x = nil // It may be the caller's.
	return nil
}

// lookAhead is how many times the squared radius a search opens boxes within. A
// row is often nearer to a box than to its units, which would leave a small ball.
const lookAhead = 64

// visit searches block b of a level, whose greatest reach is given. A gap is a
// bound below the squared distance to the units in a slot and their halves of edges.
func (p *probe) visit(height int, b int32, reach float64) {
	var scan kernel.BlockScan
	t, limit, ahead := &p.of.store.index, p.of.limit, p.of.limit
	if t.tree.Scan(&scan, p.x, height, b); height > 0 {
		ahead *= lookAhead
	}
	keys, leastGap := scan.Least[:2], kd.Floor(scan.Least[2])-reach
	if leastGap <= ahead {
		keys, leastGap = scan.Keys[:], math.MaxFloat64
	}
	reaches := &t.reaches[height][b]
	for _, key := range keys {
		lane := int32(key % kd.Lanes)
		if gap := kd.Floor(key) - reaches[lane]; gap > ahead || gap > limit && gap >= p.clearance {
			if gap < leastGap {
				leastGap = gap
			}
		} else if item := t.tree.Levels[height].ItemAt(b*kd.Lanes + lane); height > 0 {
			p.visit(height-1, item, reaches[lane])
		} else {
			p.try(item)
		}
	}
	p.clearance = min(p.clearance, leastGap)
}

// try measures a unit and its edges against the row.
func (p *probe) try(unit int32) {
	c, s := p.of, p.of.store
	if c.unitMarks[unit].Load() == c.call {
		return
	}
	sqDist := s.SqDist(int(unit), p.x)
	if sqDist <= c.sqRadius {
		if c.unitMarks[unit].Swap(c.call) != c.call {
			p.units = append(p.units, unit)
		}
		return
	}
	p.clearance = min(p.clearance, sqDist)
	for _, end := range s.ends[unit] {
		if c.edgeMarks[end.edge].Load() == c.call {
			continue
		}
		sqDist, sqLength := s.toSegment(p.x, int(min(unit, end.other)), int(max(unit, end.other)))
		if sqDist > c.sqRadius {
			p.clearance = min(p.clearance, max(0, sqDist-slack*sqLength))
		} else if c.edgeMarks[end.edge].Swap(c.call) != c.call {
			p.edges = append(p.edges, foundEdge{unit, end.other})
		}
	}
}

// toSegment returns the squared distance from x to the segment between two units,
// and its squared length.
func (t *index) toSegment(x []float64, i, j int) (sqDist, sqLength float64) {
	from, a := t.at(i)
	to, b := t.at(j)
	from, to = from[:len(x)], to[:len(x)]
	along := 0.0
	for c, v := range x {
		edge := to[c][b] - from[c][a]
		along, sqLength = along+float64(edge*(v-from[c][a])), sqLength+float64(edge*edge)
	}
	switch {
	case along <= 0:
		return t.SqDist(i, x), sqLength
	case along >= sqLength:
		return t.SqDist(j, x), sqLength
	}
	share := along / sqLength
	for c, v := range x {
		d := v - from[c][a] - float64(share*(to[c][b]-from[c][a]))
		sqDist += float64(d * d)
	}
	return sqDist, sqLength
}
