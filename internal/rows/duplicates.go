package rows

import (
	"context"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"
)

// Originals returns, for each row, the lowest row that has the same bits. It
// returns nil if the context is cancelled.
func (b *Block) Originals(ctx context.Context) []int32 {
	seed := maphash.MakeSeed() // It shows in no result.
	return b.originals(ctx, 0, slices.Equal, func(row []float64) uint64 {
		return maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&row[0])), 8*len(row)))
	})
}

// NearOriginals is Originals for another sense of sameness, which must hold only
// for rows that are less than radius apart. A row is its own original, unless it
// is the same as an earlier one that is. Only rows that are near on a random axis
// are compared, so the radius should be small, though far above the rows' rounding.
func (b *Block) NearOriginals(ctx context.Context, radius float64, same func(x, y []float64) bool) []int32 {
	axis, rng := make([]float64, b.Stride), rand.New(rand.NewPCG(0, 0))
	for c := range b.Cols {
		axis[c] = rng.NormFloat64()
	}
	Normalize(axis)
	return b.originals(ctx, 1, same, func(row []float64) uint64 {
		return uint64(int64(math.Floor(floats.Dot(row, axis) / radius)))
	})
}

// originals compares each row with the originals whose bins are within spread of its own.
func (b *Block) originals(ctx context.Context, spread uint64, same func(x, y []float64) bool, binOf func(row []float64) uint64) []int32 {
	bins, originals := make([]uint64, b.Len), make([]int32, b.Len)
	b.EachRow(ctx, func(i int) { bins[i] = binOf(b.Row(i)) })

	// A hash table of the originals, in chains. It holds each row plus 1.
	heads, next := make([]int32, 2<<bits.Len(uint(b.Len))), make([]int32, b.Len)
	head := func(bin uint64) *int32 { return &heads[bin&uint64(len(heads)-1)] }
	find := func(i int) int32 {
		for bin := bins[i] - spread; bin != bins[i]+spread+1; bin++ {
			for j := *head(bin) - 1; j >= 0; j = next[j] - 1 {
				if bins[j] == bin && same(b.Row(i), b.Row(int(j))) {
					return j
				}
			}
		}
		next[i], *head(bins[i]) = *head(bins[i]), int32(i+1)
		return int32(i)
	}
	for i := range originals {
		if i%16 == 0 && ctx.Err() != nil {
			return nil
		}
		originals[i] = find(i)
	}
	return originals
}
