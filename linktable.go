package topomap

import "math/bits"

// A linkTable sums counts and strengths for each pair of units. It is an open
// hash table, which adds several times as fast as a map. The zero value is empty.
type linkTable struct {
	slots []linkSlot // a power of two of them, at most half in use
	len   int
}

type linkSlot struct {
	pair            uint64 // I<<32 | J, which is never 0 because I < J
	count, strength float64
}

func (s linkSlot) link() Link {
	return Link{I: int(s.pair >> 32), J: int(uint32(s.pair)), Count: s.count, Strength: s.strength}
}

// add adds links, in order. It skips those with no count.
func (t *linkTable) add(links ...Link) {
	for _, l := range links {
		if l.Count == 0 {
			continue
		}
		if 2*t.len >= len(t.slots) {
			t.reserve(2 * t.len)
		}
		pair := uint64(l.I)<<32 | uint64(l.J)
		s := t.find(pair)
		if s.pair == 0 {
			s.pair = pair
			t.len++
		}
		s.count += l.Count
		s.strength += l.Strength
	}
}

// find returns the slot that holds a pair, or the empty one where it belongs.
func (t *linkTable) find(pair uint64) *linkSlot {
	const golden = 0x9e3779b97f4a7c15
	at, _ := bits.Mul64(pair*golden, uint64(len(t.slots)))
	for t.slots[at].pair != pair && t.slots[at].pair != 0 {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	return &t.slots[at]
}

// reserve makes room for n links in all.
func (t *linkTable) reserve(n int) {
	if 2*n < len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]linkSlot, 1<<bits.Len(uint(max(2*n, 16)-1)))
	for _, s := range old {
		if s.pair != 0 {
			*t.find(s.pair) = s
		}
	}
}

// merge adds the links of other, which may be t itself.
func (t *linkTable) merge(other *linkTable) {
	t.reserve(t.len + other.len) // Slots come in hash order, and would pile up in a table that grew meanwhile.
	for _, s := range other.slots {
		t.add(s.link())
	}
}

// sorted returns the links by I and then J, by two counting sorts.
func (t *linkTable) sorted(units int) []Link {
	nextI, nextJ := make([]int, units+1), make([]int, units+1)
	for _, s := range t.slots {
		if s.pair != 0 {
			nextI[s.link().I+1]++
			nextJ[s.link().J+1]++
		}
	}
	for u := range units {
		nextI[u+1] += nextI[u]
		nextJ[u+1] += nextJ[u]
	}
	byJ := make([]linkSlot, t.len)
	for _, s := range t.slots {
		if j := s.link().J; s.pair != 0 {
			byJ[nextJ[j]] = s
			nextJ[j]++
		}
	}
	links := make([]Link, t.len)
	for _, s := range byJ {
		l := s.link()
		links[nextI[l.I]] = l
		nextI[l.I]++
	}
	return links
}
