package rows

import (
	"context"
	"math"
	"slices"
)

// Complete returns the numbers of the rows that hold no NaN, in order, for
// [Source.Pick]. It does not check their values otherwise.
func (s *Source) Complete(ctx context.Context) ([]int, error) {
	kept := make([]int, 0, s.Rows)
	buffer := NewBlock(min(s.Rows, BlockRows(s.Cols)), s.Cols)
	for start := 0; start < s.Rows && ctx.Err() == nil; start += buffer.Len {
		b := buffer.Slice(0, min(buffer.Len, s.Rows-start))
		b.Start = start
		s.copyTo(&b)
		for i := range b.Len {
			if !slices.ContainsFunc(b.Row(i), math.IsNaN) {
				kept = append(kept, start+i)
			}
		}
	}
	return kept, ctx.Err()
}
