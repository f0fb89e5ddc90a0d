package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomBlock returns a pattern, and a block with depth rows for each column.
// The low side of a box is below its high side.
func randomBlock(r *rand.Rand, cols, depth int) ([]float64, []BlockRow) {
	v, block := make([]float64, cols), make([]BlockRow, depth*cols)
	for row := range block {
		v[row%cols] = r.NormFloat64()
		for lane := range BlockLanes {
			block[row][lane] = r.NormFloat64()
			if row >= cols {
				block[row][lane] = block[row-cols][lane] + 2*r.Float64()
			}
		}
	}
	return v, block
}

// referenceScan takes the reference distance to the nearest point of each box,
// where a point is a box with equal sides.
func referenceScan(v []float64, block []BlockRow, first Key, earlier ...Key) (scan BlockScan) {
	nearest := make([]float64, len(v))
	for lane := range BlockLanes {
		for c, x := range v {
			nearest[c] = min(max(x, block[c][lane]), block[len(block)-len(v)+c][lane])
		}
		scan.Keys[lane] = math.Float64bits(Reference(v, nearest))&^IDMask + first + Key(lane)
	}
	copy(scan.Least[:], slices.Sorted(slices.Values(slices.Concat(earlier, scan.Keys[:]))))
	return scan
}

func TestBlockScansGiveTheReferenceDistance(t *testing.T) {
	const first = IDMask + 1 - BlockLanes
	for _, tier := range Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			defer Use(tier)()
			r := rand.New(rand.NewPCG(1, 1))
			for trial := range 700 {
				cols := 1 + trial%70
				v, boxes := randomBlock(r, cols, 2)
				var got BlockScan
				ScanBoxes(&got, v, boxes, first)
				if want := referenceScan(v, boxes, first); got != want {
					t.Fatalf("boxes of %d columns:\n%x, want\n%x", cols, got, want)
				}

				v, points := randomBlock(r, cols, 1)
				_, others := randomBlock(r, cols, 1)
				got = referenceScan(v, others, 0)
				got.Bound = math.Float64bits(1e300)
				want := referenceScan(v, points, first, got.Least[:]...)
				if ScanPoints(&got, v, points, first); got.Keys != want.Keys || got.Least != want.Least {
					t.Fatalf("points of %d columns:\n%x, want\n%x", cols, got, want)
				}
			}
		})
	}
}

func TestBlockScanStopsOnlyAboveTheBound(t *testing.T) {
	for _, tier := range Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			defer Use(tier)()
			r, stopped := rand.New(rand.NewPCG(2, 1)), 0
			for range 500 {
				v, points := randomBlock(r, 1+r.IntN(100), 1)
				want := referenceScan(v, points, 0)
				got := BlockScan{Bound: math.Float64bits(1.2*r.Float64()*math.Float64frombits(want.Least[0])) | IDMask}
				if ScanPoints(&got, v, points, 0); got.Keys == want.Keys {
					continue
				}
				if stopped++; slices.Min(got.Keys[:]) <= got.Bound || want.Least[0] <= got.Bound {
					t.Fatalf("it stopped with %x under the bound %x", got.Keys, got.Bound)
				}
			}
			if stopped == 0 {
				t.Error("it never stopped early")
			}
		})
	}
}
