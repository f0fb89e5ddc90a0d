package mesh

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A cell keeps up to cellRows rows, or more if that makes fewer than sampleRows in all.
const (
	cellRows   = 32
	sampleRows = 100_000
)

// A frame puts most units within a distance of about 1 from the origin, however
// far the others are.
type frame struct {
	origin vec
	size   float64
}

func vecOf(row []float64) vec {
	var p [3]float64
	copy(p[:], row)
	return vec{p[0], p[1], p[2]}
}

func frameOf(units *rows.Block) frame {
	values, middle := make([]float64, units.Len), make([]float64, units.Cols)
	for c := range middle {
		for u := range values {
			values[u] = units.Row(u)[c]
		}
		middle[c] = quantile(values, 0.5)
	}
	f, distances := frame{vecOf(middle), 1}, values[:0]
	for u := range units.Len {
		if d := vecOf(units.Row(u)).sub(f.origin).norm(); d > 0 {
			distances = append(distances, d)
		}
	}
	if len(distances) > 0 {
		f.size = quantile(distances, 0.5)
	}
	return f
}

// enter draws in a row that is so far off that its powers could overflow.
func (f frame) enter(row []float64) vec {
	const farthest = 1e12
	d := vecOf(row).sub(f.origin)
	if limit := farthest * f.size; d.sq() > limit*limit {
		return d.scale(farthest / d.norm())
	}
	return d.scale(1 / f.size)
}

func (f frame) leave(p vec) vec { return p.scale(f.size).add(f.origin) }

// order returns the units along a Z-order curve, which keeps neighbours near in memory.
func (f frame) order(units *rows.Block) []int32 {
	keys, order := make([]uint64, units.Len), upTo(units.Len)
	for u := range keys {
		p := f.enter(units.Row(u))
		p = p.scale(1 / (1 + p.norm())).add(vec{1.001, 1.001, 1.001}).scale(30_000) // within 16 bits
		for bit := 15; bit >= 0; bit-- {
			keys[u] = keys[u]<<3 | uint64(p.x)>>bit&1<<2 | uint64(p.y)>>bit&1<<1 | uint64(p.z)>>bit&1
		}
	}
	slices.SortFunc(order, func(u, v int32) int { return cmp.Compare(keys[u], keys[v]) })
	return order
}

// A reservoir keeps the distinct rows with the least hashes: a random choice
// that depends neither on the order of the rows nor on their repeats.
type reservoir struct {
	rows []hashed
	full bool
	most uint64 // the greatest hash that was kept, once it is full
}

type hashed struct {
	hash uint64
	at   vec
}

func hash(p vec) (h uint64) {
	for _, v := range [3]float64{p.x, p.y, p.z} {
		h = (h ^ math.Float64bits(v)) * 0x9e3779b97f4a7c15
		h = (h ^ h>>32) * 0xd6e8feb86659fd93
		h ^= h >> 32
	}
	return h
}

func (r *reservoir) add(p vec, size int) {
	if h := hash(p); !r.full || h < r.most {
		if r.rows = append(r.rows, hashed{h, p}); len(r.rows) == 2*size {
			r.trim(size)
		}
	}
}

func (r *reservoir) trim(size int) {
	slices.SortFunc(r.rows, func(a, b hashed) int { return cmp.Compare(a.hash, b.hash) })
	if r.rows = slices.Compact(r.rows); len(r.rows) >= size {
		r.rows, r.full, r.most = r.rows[:size], true, r.rows[size-1].hash
	}
}

func (r *reservoir) appendTo(points []vec) []vec {
	for _, row := range r.rows {
		points = append(points, row.at)
	}
	return points
}

// sample reads every row once, and returns some from each unit's cell.
func sample(ctx context.Context, units *search.Index, src *rows.Source, f frame) (*cells, error) {
	kept := make([]reservoir, units.Units.Len)
	size := max(cellRows, sampleRows/len(kept))
	pass := rows.Pass[[]search.Match]{Stage: "sampling", Shards: rows.Workers(ctx)}
	pass.Work = func(winners *[]search.Match, b *rows.Block) error {
		*winners = rows.Resize(*winners, b.Len)
		return units.Block(ctx, *winners, b, 1)
	}
	pass.Commit = func(winners *[]search.Match, b *rows.Block, shard int) {
		lo, hi := shard*len(kept)/pass.Shards, (shard+1)*len(kept)/pass.Shards
		for i, w := range *winners {
			if lo <= w.Unit && w.Unit < hi {
				kept[w.Unit].add(f.enter(b.Row(i)), size)
			}
		}
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	inParallel(ctx, len(kept), func(u int) { kept[u].trim(size) })
	most := min(src.Rows, size*len(kept))
	points, owners := make([]vec, 0, most), make([]int32, 0, most)
	for cell, u := range f.order(units.Units) {
		for points = kept[u].appendTo(points); len(owners) < len(points); {
			owners = append(owners, int32(cell))
		}
	}
	return newCells(ctx, points, owners, len(kept))
}
