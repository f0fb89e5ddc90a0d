package rows

import (
	"context"
	"math"
)

// Skip is the set of values whose rows are passed over. The online learners save it.
type Skip int

// The members of a Skip.
const (
	SkipNaN Skip = 1 << iota
	SkipInf
)

// Without returns the rows that hold no value to skip, in order. There may be
// none. It does not check their values otherwise.
func (s *Source) Without(ctx context.Context, skip Skip) (*Source, error) {
	if skip == 0 {
		return s, ctx.Err()
	}
	kept := make([]int, 0, s.Rows)
	buffer := NewBlock(min(s.Rows, BlockRows(s.Cols)/8+1), s.Cols)
	for start := 0; start < s.Rows && ctx.Err() == nil; start += buffer.Len {
		b := buffer.Slice(0, min(buffer.Len, s.Rows-start))
		b.Start = start
		s.copyTo(&b)
		for i := range b.Len {
			if !skip.holds(b.Row(i)) {
				kept = append(kept, start+i)
			}
		}
	}
	if len(kept) == s.Rows {
		return s, ctx.Err()
	}
	return s.Pick(kept), ctx.Err()
}

func (skip Skip) holds(row []float64) bool {
	for _, v := range row {
		if !(math.Abs(v) <= math.MaxFloat64) && (skip&SkipNaN != 0 && math.IsNaN(v) || skip&SkipInf != 0 && math.IsInf(v, 0)) {
			return true
		}
	}
	return false
}
