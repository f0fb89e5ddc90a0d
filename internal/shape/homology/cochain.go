package homology

import "slices"

// A cochain is a sum of simplices over Z/2, kept as a binary heap in which equal pairs cancel when they surface.
// It is the inner loop, so it does without the interface calls of container/heap.
type cochain []simplex

func (c *cochain) add(terms []simplex) {
	h := *c
	for _, s := range terms {
		h = append(h, s)
		i := len(h) - 1
		for ; i > 0 && h[(i-1)/2] > s; i = (i - 1) / 2 {
			h[i] = h[(i-1)/2]
		}
		h[i] = s
	}
	*c = h
}

// earliest returns the first simplex of the sum, unless the sum is zero.
func (c *cochain) earliest() (simplex, bool) {
	for len(*c) > 0 {
		h := *c
		if twice := len(h) > 1 && h[1] == h[0] || len(h) > 2 && h[2] == h[0]; !twice {
			return h[0], true
		}
		c.pop()
		c.pop()
	}
	return 0, false
}

func (c *cochain) pop() {
	h := *c
	last := h[len(h)-1]
	h = h[:len(h)-1]
	*c = h
	if len(h) == 0 {
		return
	}
	i := 0
	for child := 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1] < h[child] {
			child++
		}
		if last <= h[child] {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = last
}

// drain returns the simplices of the sum in order, and leaves it zero.
func (c *cochain) drain() []simplex {
	slices.Sort(*c)
	odd := (*c)[:0]
	for _, s := range *c {
		if n := len(odd); n > 0 && odd[n-1] == s {
			odd = odd[:n-1]
		} else {
			odd = append(odd, s)
		}
	}
	*c = (*c)[:0]
	return slices.Clone(odd)
}
