package rows

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// Distinct returns, in rising order, one row for each different value that the
// rows of s take. If there are more than most, it returns a seeded sample of
// that many: those with the least hashes. Unlike [Block.Originals] it holds no
// rows, and so goes by their hashes alone.
func (s *Source) Distinct(ctx context.Context, most int, seed uint64) ([]int, error) {
	type hashed struct {
		hash uint64
		row  int
	}
	var kept []hashed
	limit := uint64(math.MaxUint64)
	prune := func() {
		slices.SortFunc(kept, func(a, b hashed) int { return cmp.Or(cmp.Compare(a.hash, b.hash), a.row-b.row) })
		if kept = slices.CompactFunc(kept, func(a, b hashed) bool { return a.hash == b.hash }); len(kept) > most {
			kept, limit = kept[:most], kept[most-1].hash
		}
	}
	pass := Pass[[]uint64]{
		Work: func(hashes *[]uint64, b *Block) error {
			*hashes = Resize(*hashes, b.Len)
			var rounded []float64
			for r := range b.Len {
				row := b.Row(r)
				if s.Space.Cosine { // Scaling to length 1 leaves rows of one direction a few ulps apart.
					rounded = Resize(rounded, len(row))
					for c, v := range row {
						rounded[c] = math.RoundToEven(v * 0x1p40)
					}
					row = rounded
				}
				(*hashes)[r] = hashRow(row, seed)
			}
			return nil
		},
		Commit: func(hashes *[]uint64, b *Block, _ int) {
			for r, hash := range *hashes {
				if hash <= limit {
					kept = append(kept, hashed{hash, b.Start + r})
				}
			}
			if len(kept) > most+most/2 {
				prune()
			}
		},
	}
	if err := pass.Run(ctx, s); err != nil {
		return nil, err
	}
	prune()
	picks := make([]int, len(kept))
	for i, h := range kept {
		picks[i] = h.row
	}
	slices.Sort(picks)
	return picks, nil
}

// hashRow is the same in every run, which hash/maphash cannot be. It mixes as SplitMix64 does.
func hashRow(row []float64, hash uint64) uint64 {
	for _, v := range row {
		hash += 0x9e3779b97f4a7c15
		if v != 0 { // Both zeros hash alike.
			hash ^= math.Float64bits(v)
		}
		hash = (hash ^ hash>>30) * 0xbf58476d1ce4e5b9
		hash = (hash ^ hash>>27) * 0x94d049bb133111eb
		hash ^= hash >> 31
	}
	return hash
}
