package gas

import (
	"cmp"
	"context"
	"slices"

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
	errors  []float64 // the weighted sum of squared distances in its cell
	losses  []float64 // what that would rise by if the unit were gone
	members []int     // the batch's rows, cell after cell
	starts  []int     // where each cell starts among them
}

func (c *cellStats) count(b batch, pairs []pair, units int) {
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
	for u := range units {
		c.starts[u+2] += c.starts[u+1]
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

// rising returns the units in the order of their values.
func rising(values []float64) []int {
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
// limits the moves of one call. It reports whether one gained more than a mean
// cell's whole error, in which case the step is worth repeating.
func (f *Fit) relocate(ctx context.Context, b batch, lossFactor float64) (repeat bool, err error) {
	c, most, moved := &f.cellStats, 1+f.Units.Len/10, 0
	c.count(b, f.pairs, f.Units.Len)
	cheap, costly := rising(c.losses), rising(c.errors)
	slices.Reverse(costly)
	n := 0
	for n < min(2*most, len(costly)) && c.errors[costly[n]] > lossFactor*c.losses[cheap[n/2]] {
		n++
	}
	splits, err := f.split(ctx, b, costly[:n])
	if err != nil {
		return false, err
	}
	var meanError float64
	for _, e := range c.errors {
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
		moved++
		repeat = repeat || s.gain-c.losses[spare] > meanError
	}
	return repeat, nil
}
