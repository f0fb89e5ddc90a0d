package links

import (
	"math/bits"
	"slices"
)

// A Table sums counts and strengths for each pair of units, several times
// as fast as a map does. The zero value is empty.
type Table struct {
	entries []entry  // in the order in which they came
	slots   []uint32 // an open hash table of places in entries, plus 1; at most a quarter full
}

// sparseSlots is the size up to which a table is kept much emptier, so that pairs seldom collide.
const sparseSlots = 1<<16 - 1

type entry struct {
	i, j            uint32
	count, strength float64
}

func (e entry) link() Link {
	return Link{I: int(e.i), J: int(e.j), Count: e.count, Strength: e.strength}
}

// Len returns the number of links.
func (t *Table) Len() int { return len(t.entries) }

// Add adds the counts and strengths of links, in order.
func (t *Table) Add(links ...Link) {
	for i := range links {
		l := &links[i]
		var e *entry
		if len(t.slots) > 0 { // Most are in the first slot that is tried, and need no call.
			if at := t.slots[t.home(uint32(l.I), uint32(l.J))]; at > 0 {
				e = &t.entries[at-1]
			}
		}
		if e == nil || e.i != uint32(l.I) || e.j != uint32(l.J) {
			e = t.entry(uint32(l.I), uint32(l.J))
		}
		e.count += l.Count
		e.strength += l.Strength
	}
}

// Merge adds the links of other, which may be t itself.
func (t *Table) Merge(other *Table) {
	for _, e := range other.entries {
		t.Add(e.link())
	}
}

// Raise links two units, given in either order, with at least the given strength.
func (t *Table) Raise(i, j int, strength float64) {
	if e := t.entry(uint32(min(i, j)), uint32(max(i, j))); strength > e.strength {
		e.strength = strength
	}
}

// RaiseAll calls Raise for each link of other.
func (t *Table) RaiseAll(other *Table) {
	for _, e := range other.entries {
		t.Raise(int(e.i), int(e.j), e.strength)
	}
}

// entry returns a pair's entry, which it adds if need be. It lasts until the next call.
func (t *Table) entry(i, j uint32) *entry {
	if n := len(t.entries); max(4*n, min(32*n, sparseSlots)) >= len(t.slots) {
		t.grow()
	}
	slot := t.find(i, j)
	if *slot == 0 {
		t.entries = append(t.entries, entry{i: i, j: j})
		*slot = uint32(len(t.entries))
	}
	return &t.entries[*slot-1]
}

// home returns the first slot to try for a pair.
func (t *Table) home(i, j uint32) uint64 {
	const golden = 0x9e3779b97f4a7c15
	at, _ := bits.Mul64((uint64(i)<<32|uint64(j))*golden, uint64(len(t.slots)))
	return at
}

// find returns the slot that holds a pair, or the empty one where it belongs.
func (t *Table) find(i, j uint32) *uint32 {
	at := t.home(i, j)
	for ; t.slots[at] != 0; at = (at + 1) & uint64(len(t.slots)-1) {
		if e := &t.entries[t.slots[at]-1]; e.i == i && e.j == j {
			break
		}
	}
	return &t.slots[at]
}

func (t *Table) grow() {
	t.slots = make([]uint32, max(64, 2*len(t.slots)))
	t.entries = slices.Grow(t.entries, len(t.entries))
	for at, e := range t.entries {
		*t.find(e.i, e.j) = uint32(at + 1)
	}
}

// Sorted returns the links by I and then J, by two counting sorts.
func (t *Table) Sorted(units int) []Link {
	nextI, nextJ := make([]int, units+1), make([]int, units+1)
	for _, e := range t.entries {
		nextI[e.i+1]++
		nextJ[e.j+1]++
	}
	for u := range units {
		nextI[u+1] += nextI[u]
		nextJ[u+1] += nextJ[u]
	}
	byJ := make([]uint32, len(t.entries))
	for at, e := range t.entries {
		byJ[nextJ[e.j]] = uint32(at)
		nextJ[e.j]++
	}
	links := make([]Link, len(t.entries))
	for _, at := range byJ {
		e := t.entries[at]
		links[nextI[e.i]] = e.link()
		nextI[e.i]++
	}
	return links
}
