package search

import (
	"context"
	"slices"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

type packetScratch struct {
	leaves    []int32 // each row's leaf
	byLeaf    []int32 // the rows, by leaf
	firstRows []int32 // for each leaf
	columns   []float64
	keys      []float64
}

// searchPackets sorts the rows by their leaf, and takes neighbours through the
// tree together, one to a vector lane.
func (ix *Index) searchPackets(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	const width = kernel.PacketRows
	t := ix.getTree(ctx)
	if t == nil {
		return ctx.Err()
	}
	t.sortByLeaf(&s.packetScratch, b)
	s.columns, s.keys = rows.Resize(s.columns, t.Cols*width), rows.Resize(s.keys, (k+1)*width)
	for first := 0; first < b.Len; first += width {
		packet := s.byLeaf[first:min(first+width, b.Len)]
		for lane := range width {
			row := b.Data[int(packet[min(lane, len(packet)-1)])*b.Stride:][:t.Cols]
			for c, v := range row {
				s.columns[c*width+lane] = v
			}
		}
		t.Walk(s.keys, s.columns, int(s.leaves[packet[len(packet)/2]]), k)
		for lane, r := range packet {
			list, x := dst[int(r)*k:][:k], b.Row(int(r))
			if t.readKeys(list, x, s.keys[lane:]) {
				continue
			}
			w := ix.getWideTree(ctx)
			if err := ctx.Err(); err != nil { // A far row can tie with every unit, and take long.
				return err
			}
			w.searchRow(s, list, x)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// readKeys fills list from one lane's keys. It reports false if they have a near tie that they cannot decide.
func (t *tree) readKeys(list []Match, x, keys []float64) bool {
	apart := true
	for j := range list {
		key := keys[j*kernel.PacketRows]
		apart = apart && kernel.Apart(key, keys[(j+1)*kernel.PacketRows])
		if u := kernel.KeyUnit(key); len(x) < rows.Wide { // match, without the call
			list[j] = Match{Unit: u, SqDist: kernel.Reference(x, t.units.Data[u*len(x):])}
		} else {
			list[j] = t.match(x, u)
		}
	}
	return apart || t.exactKeys(x, list[len(list)-1].SqDist)
}

func (t *tree) sortByLeaf(s *packetScratch, b *rows.Block) {
	s.leaves, s.byLeaf, s.firstRows = rows.Resize(s.leaves, b.Len), rows.Resize(s.byLeaf, b.Len), rows.Resize(s.firstRows, t.Leaves+1)

	// A few rows go down a level at a time, so that their loads overlap.
	const together = 64
	for first := 0; first < b.Len; first += together {
		nodes := s.leaves[first:min(first+together, b.Len)]
		for i := range nodes {
			nodes[i] = 1
		}
		for level := 1; level < t.Leaves; level *= 2 {
			descend(nodes, t.nodes.Splits, b.Data[first*b.Stride:], b.Stride)
		}
		for i := range nodes {
			nodes[i] -= int32(t.Leaves)
		}
	}
	groupBy(s.byLeaf, s.firstRows, s.leaves)
}

// groupBy sorts the indices of groups into order, by counting. It sets starts to
// the first position of each group, and then the end.
func groupBy(order, starts, groups []int32) {
	clear(starts)
	for _, g := range groups {
		starts[g]++
	}
	for g := range starts[1:] {
		starts[g+1] += starts[g]
	}
	for i, g := range slices.Backward(groups) {
		starts[g]--
		order[starts[g]] = int32(i)
	}
}

// descend moves each row from its node to a child.
func descend(nodes []int32, splits []kd.Split, x []float64, stride int) {
	at := 0
	for i, node := range nodes {
		split := splits[node]
		nodes[i] = 2*node + int32(oneIf(x[at+split.Col] >= split.Value))
		at += stride
	}
}
