package kernel

import (
	"math"
	"math/bits"
)

// BoxAxes is the number of coordinates that Boxes have.
const BoxAxes = 8

// Boxes are regions with a least and a greatest value on each axis. The zero value is empty.
type Boxes struct{ all []box }

type box struct {
	sides [BoxAxes]struct{ low, high float32 }
	place int32
}

// Len returns the number of boxes.
func (b *Boxes) Len() int { return len(b.all) }

// Add adds an empty box.
func (b *Boxes) Add() {
	empty := box{place: int32(len(b.all))}
	for axis := range empty.sides {
		empty.sides[axis].low, empty.sides[axis].high = math.MaxFloat32, -math.MaxFloat32
	}
	b.all = append(b.all, empty)
}

// Cover widens the last box to hold a point, with a margin on every side that exceeds the rounding of float32.
func (b *Boxes) Cover(point []float64, margin float64) {
	for axis, v := range point[:BoxAxes] {
		side := &b.all[len(b.all)-1].sides[axis]
		side.low, side.high = min(side.low, float32(v-margin)), max(side.high, float32(v+margin))
	}
}

// Gaps measures as many points as nearest has room for, a multiple of Group. coords
// has a line of them for each axis. It fills gaps with a line of their squared
// distances for each box, and nearest with a box that is about the nearest to each.
func (b *Boxes) Gaps(gaps []float32, nearest []int32, coords []float32) {
	n, places := len(nearest)&^(Group-1), int32(1)<<bits.Len(uint(len(b.all)-1))-1
	_, _ = gaps[n*len(b.all)-1], coords[n*BoxAxes-1]
	boxGaps(gaps, nearest[:n], coords, b.all, ^places)
	for i := range nearest {
		nearest[i] &= places
	}
}

func boxGapsGo(gaps []float32, keys []int32, coords []float32, boxes []box, mask int32) {
	for i := range keys {
		keys[i] = math.MaxInt32 & mask
		for _, b := range boxes {
			var gap float32
			for axis, side := range &b.sides {
				v := coords[axis*len(keys)+i]
				v -= max(side.low, min(v, side.high))
				gap += v * v
			}
			gaps[int(b.place)*len(keys)+i], keys[i] = gap, min(keys[i], int32(math.Float32bits(gap))&mask|b.place)
		}
	}
}
