package gas

import (
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// slice returns a view of some of the sample's rows.
func (s *sample) slice(start, end int) *sample {
	part := &sample{all: s.all, borrowed: true, heavyTailed: s.heavyTailed, rows: s.rows[start:end], weights: s.weights[start:end]}
	part.spare.rows, part.spare.weights = s.spare.rows[start:end], s.spare.weights[start:end]
	return part
}

// draw returns the next n rows or so, or all of them if that is little more. It
// takes the same share of every group, and returns where those end. Both last
// until the next draw.
func (s *sample) draw(n int) (b batch, ends []int) {
	share := float64(max(n, 1)) / float64(len(s.rows))
	picks, weights, ends := s.rows, s.weights, s.ends
	if share >= 0.75 || s.heavyTailed {
		if s.complete && s.ends == nil {
			return s.all, nil
		}
		return batch{s.all.Pick(picks), weights, picks}, ends
	}
	if s.drawn == 1 {
		s.drawn = 0
	}
	s.drawn = min(s.drawn+share, 1)
	from := s.drawn - share
	if s.ends == nil {
		start := min(int(from*float64(len(picks))), len(picks)-max(n, 1))
		picks, weights = picks[start:][:max(n, 1)], weights[start:][:max(n, 1)]
		return batch{s.all.Pick(picks), weights, picks}, nil
	}
	picks, weights, ends = s.spare.rows[:0], s.spare.weights[:0], rows.Resize(s.spare.ends, len(s.ends))
	start := 0
	for g, end := range s.ends {
		// A small group gives at least one row, which then weighs less.
		size := end - start
		take := int(math.Ceil(share * float64(size)))
		first := start + min(int(from*float64(size)), size-take)
		picks = append(picks, s.rows[first:][:take]...)
		weights = append(weights, s.weights[first:][:take]...)
		kernel.Scale(weights[len(weights)-take:], share*float64(size)/float64(max(take, 1)))
		ends[g], start = len(picks), end
	}
	s.spare.ends = ends
	return batch{s.all.Pick(picks), weights, picks}, ends
}

// sort orders the rows by their labels, which are below groups, and keeps
// the order within each. It returns where they end.
func (s *sample) sort(labels []int32, groups int) (ends []int) {
	ends = make([]int, groups+1)
	for _, g := range labels {
		ends[g+1]++
	}
	for g := range groups {
		ends[g+1] += ends[g]
	}
	picks, weights := rows.Resize(s.spare.rows, len(s.rows)), rows.Resize(s.spare.weights, len(s.rows))
	for r, row := range s.rows {
		at := &ends[labels[r]]
		picks[*at], weights[*at] = row, s.weights[r]
		*at++
	}
	if s.borrowed {
		copy(s.rows, picks)
		copy(s.weights, weights)
	} else {
		s.rows, s.weights, s.spare.rows, s.spare.weights = picks, weights, s.rows, s.weights
	}
	return ends[:groups]
}
