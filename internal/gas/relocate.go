package gas

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A pair is a row's two nearest units, and their squared distances.
type pair struct {
	first, second int32
	near, next    float64
}

func newPair(first, second search.Match) pair {
	return pair{int32(first.Unit), int32(second.Unit), first.SqDist, second.SqDist}
}

// cellStats describes each unit's cell in a batch.
type cellStats struct {
	errors  []float64  // the weighted sum of squared distances in its cell
	spreads []float64  // the same about its mean, which is all that a split can gain
	losses  []float64  // what that would rise by if the unit were gone
	recent  []weighted // a row that it won in the latest batch that had one
	members []int      // the batch's rows, cell after cell
	starts  []int      // where each cell starts among them
}

type weighted struct {
	row    int // of all the data
	weight float64
}

// count takes the sums before they are used, and whether they are of the winners alone.
func (c *cellStats) count(b batch, pairs []pair, sums *Sums, winnersOnly bool) {
	units := len(sums.Mass)
	c.errors, c.losses, c.starts = rows.Resize(c.errors, units), rows.Resize(c.losses, units), rows.Resize(c.starts, units+2)
	clear(c.errors)
	clear(c.losses)
	clear(c.starts)
	for r, v := range pairs {
		if weight := b.weight(r); weight > 0 {
			c.errors[v.first] += weight * v.near
			c.losses[v.first] += weight * (v.next - v.near)
			c.starts[v.first+2]++
		}
	}
	c.spreads = append(c.spreads[:0], c.errors...)
	for u, mass := range sums.Mass {
		c.starts[u+2] += c.starts[u+1]
		if offset := math.Sqrt(kernel.SumSquares(sums.Pull.Row(u))); winnersOnly && mass > 0 {
			c.spreads[u] = max(0, c.errors[u]-offset/mass*offset)
		}
	}
	c.members = rows.Resize(c.members, len(pairs))
	for r, v := range pairs {
		if b.weight(r) > 0 {
			c.members[c.starts[v.first+1]] = r
			c.starts[v.first+1]++
		}
	}
}

func (c *cellStats) cell(u int) []int { return c.members[c.starts[u]:c.starts[u+1]] }

// recallLosses gives a loss to each unit that has no row in the batch, but still wins
// one from an earlier batch. A small batch can miss the whole of a rare cluster.
func (f *Fit) recallLosses(ctx context.Context, b batch) error {
	c := &f.cellStats
	if c.recent == nil {
		c.recent = make([]weighted, f.Units.Len)
	}
	var idle, picks []int
	for u, recent := range c.recent {
		if cell := c.cell(u); len(cell) > 0 {
			c.recent[u] = weighted{b.row(cell[0]), b.weight(cell[0])}
		} else if recent.weight > 0 && b.Rows < len(f.sample.rows) && f.local == nil { // Groups are in every batch.
			idle, picks = append(idle, u), append(picks, recent.row)
		}
	}
	if idle == nil {
		return nil
	}
	found, err := f.index.Moved().Search(ctx, "", f.sample.all.Pick(picks), 2)
	for i := 0; i < len(found); i += 2 {
		if u := idle[i/2]; found[i].Unit == u {
			c.losses[u] = c.recent[u].weight * (found[i+1].SqDist - found[i].SqDist)
		}
	}
	return err
}

// rising returns the units in the order of their values.
func rising[T int | float64](values []T) []int {
	order := make([]int, len(values))
	for u := range order {
		order[u] = u
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) })
	return order
}

// relocate moves the units that would be missed least into the cells that gain
// most from a second unit, while the gain exceeds the loss times lossFactor. The
// ranks of Neural Gas cannot do this: they never carry a unit across a gap.
//
// The loss of a unit assumes that its neighbours stay, so they do. That
// limits the moves of one call. It reports whether they gained more than a mean
// cell's error and 2% of all, in which case the step is worth repeating.
func (f *Fit) relocate(ctx context.Context, b batch, lossFactor float64) (repeat bool, err error) {
	c, most, moved := &f.cellStats, 1+f.Units.Len/10, 0
	if err := f.recallLosses(ctx, b); err != nil {
		return false, err
	}
	cheap, costly := rising(c.losses), rising(c.spreads)
	slices.Reverse(costly)
	n := 0
	for n < min(2*most, len(costly)) && c.spreads[costly[n]] > lossFactor*c.losses[cheap[n/2]] {
		n++
	}
	splits, err := f.split(ctx, b, costly[:n])
	if err != nil {
		return false, err
	}
	var meanError, gained float64
	for _, e := range c.spreads {
		meanError += e / float64(len(c.errors))
	}
	const free, pinned, changed = 0, 1, 2
	state := make([]int8, f.Units.Len)
	for _, s := range splits {
		if state[s.unit] == changed {
			continue
		}
		for len(cheap) > 0 && (state[cheap[0]] != free || cheap[0] == s.unit) {
			cheap = cheap[1:]
		}
		if moved == most || len(cheap) == 0 || s.gain <= lossFactor*c.losses[cheap[0]] {
			break
		}
		spare := cheap[0]
		for _, r := range c.cell(spare) {
			state[f.pairs[r].second] = max(state[f.pairs[r].second], pinned)
		}
		state[spare], state[s.unit] = changed, changed
		copy(f.Units.Row(s.unit), s.halves[0])
		copy(f.Units.Row(spare), s.halves[1])
		f.sums.Mass[s.unit], f.sums.Mass[spare] = 0, 0
		if f.local != nil {
			f.local.nearby.Relocated(spare, s.unit)
		}
		moved++
		gained += s.gain - c.losses[spare]
	}
	return gained > meanError*max(1, float64(f.Units.Len)/50), nil
}
