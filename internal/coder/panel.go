package coder

import (
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// tileLanes is the width of every tile of a panel but the last.
const tileLanes = 64

// padded returns n rounded up to whole strips.
func padded(n int) int { return (n + kernel.Strip - 1) / kernel.Strip * kernel.Strip }

// A panel is a matrix of depth rows and a column for each lane. It is cut into
// tiles of neighbouring lanes, each of which lies together in memory.
type panel struct {
	data         []float64
	depth, lanes int
}

// resize gives the panel a new shape and arbitrary values.
func (p *panel) resize(depth, lanes int) {
	p.data, p.depth, p.lanes = grow(p.data, depth*lanes), depth, lanes
}

// tile returns the tile that starts at a lane, and its width.
func (p *panel) tile(lane int) (tile []float64, width int) {
	width = min(tileLanes, p.lanes-lane)
	return p.data[lane*p.depth:][:width*p.depth], width
}

// pack puts the given units in the lanes, and zeros after them.
func (p *panel) pack(all *rows.Block, units []int) {
	p.resize(all.Stride, padded(len(units)))
	for lane := 0; lane < p.lanes; lane += tileLanes {
		tile, width := p.tile(lane)
		own := units[lane:min(lane+width, len(units))]
		if len(own) < width {
			clear(tile)
		}
		i := 0
		for ; i+4 <= len(own); i += 4 {
			interleave(tile[i:], width, all.Row(own[i]), all.Row(own[i+1]), all.Row(own[i+2]), all.Row(own[i+3]))
		}
		for ; i < len(own); i++ {
			for k, v := range all.Row(own[i]) {
				tile[k*width+i] = v
			}
		}
	}
}

// interleave writes four vectors to the first columns of a tile.
func interleave(tile []float64, width int, a, b, c, d []float64) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for k := range a {
		row := (*[4]float64)(tile[k*width:])
		row[0], row[1], row[2], row[3] = a[k], b[k], c[k], d[k]
	}
}

// multiply sets dst to x times the panel. Both hold one row after another.
func (p *panel) multiply(dst, x []float64) {
	n := len(x) / p.depth
	for lane := 0; lane < p.lanes; lane += tileLanes {
		tile, width := p.tile(lane)
		kernel.Multiply(dst[lane:], p.lanes, x, tile, width, n, p.depth)
	}
}

// grow is rows.Resize with room to spare, for buffers whose length changes from
// one pattern to the next. Whole strips keep the storage on a cache line.
func grow(s []float64, n int) []float64 {
	if cap(s) < n {
		return make([]float64, n, padded(n+n/4))
	}
	return s[:n]
}

// appendRows appends the given units' rows to dst.
func appendRows(dst []float64, all *rows.Block, units []int) []float64 {
	dst = slices.Grow(dst, len(units)*all.Stride)
	for _, unit := range units {
		dst = append(dst, all.Row(unit)...)
	}
	return dst
}
