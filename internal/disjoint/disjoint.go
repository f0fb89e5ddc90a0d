// Package disjoint keeps disjoint sets.
package disjoint

// Sets divides the numbers from 0 into sets that can be joined.
type Sets []int

// New returns n sets of one.
func New(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// Find returns the least member of i's set.
func (s Sets) Find(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Join joins the sets of i and j, and reports whether they were apart.
func (s Sets) Join(i, j int) bool {
	i, j = s.Find(i), s.Find(j)
	s[max(i, j)] = min(i, j)
	return i != j
}

// Labels numbers the n sets from 0 in the order of their least members, and
// returns the set of each member.
func (s Sets) Labels() (labels []int, n int) {
	labels = make([]int, len(s))
	for i := range s {
		if least := s.Find(i); least < i {
			labels[i] = labels[least]
		} else {
			labels[i] = n
			n++
		}
	}
	return labels, n
}
