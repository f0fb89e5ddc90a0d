package kd

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
)

// A Sorter sorts keys by spreading them over buckets of equal width. Nearby
// squared distances are spread evenly enough for that to leave few out of
// order, so it mispredicts far fewer branches than a comparison sort.
type Sorter struct {
	copied  []kernel.Key
	buckets []int32 // of each key
	starts  []int32 // of each bucket
}

// crowdedBucket is the size above which insertion could take quadratic time.
const crowdedBucket = 32

// Sort puts different keys in rising order.
func (s *Sorter) Sort(keys []kernel.Key) {
	if len(keys) <= Lanes {
		sortKeys(keys)
		return
	}
	if !s.spread(keys) {
		slices.Sort(keys)
		return
	}
	for i := 1; i < len(keys); i++ {
		key, j := keys[i], i
		for ; j > 0 && keys[j-1] > key; j-- {
			keys[j] = keys[j-1]
		}
		keys[j] = key
	}
}

// spread orders the keys by bucket, unless it reports that one is crowded.
func (s *Sorter) spread(keys []kernel.Key) bool {
	low, high := keys[0], keys[0]
	for _, key := range keys {
		low, high = min(low, key), max(high, key)
	}
	origin, count := math.Float64frombits(low), 2*len(keys)
	scale := float64(count-1) / (math.Float64frombits(high) - origin)
	if math.IsInf(scale, 0) {
		return false
	}
	s.copied = append(s.copied[:0], keys...)
	s.buckets = slices.Grow(s.buckets[:0], len(keys))
	s.starts = slices.Grow(s.starts[:0], count)
	buckets, starts := s.buckets[:len(keys)], s.starts[:count]
	clear(starts)
	for i, key := range keys {
		bucket := int32((math.Float64frombits(key) - origin) * scale)
		buckets[i] = bucket
		starts[bucket]++
	}
	start := int32(0)
	for bucket, size := range starts {
		if size > crowdedBucket {
			return false
		}
		starts[bucket], start = start, start+size
	}
	for i, key := range s.copied {
		keys[starts[buckets[i]]] = key
		starts[buckets[i]]++
	}
	return true
}

// sortKeys sorts up to a block of different keys, with no branch to mispredict.
func sortKeys(keys []kernel.Key) {
	var values, ranks kernel.BlockRow
	padded := values[:(len(keys)+7)&^7]
	for i := range padded {
		if values[i] = math.MaxFloat64; i < len(keys) {
			values[i] = math.Float64frombits(keys[i])
		}
	}
	kernel.Ranks(ranks[:], padded)
	for i, rank := range ranks[:len(keys)] {
		keys[int(rank)] = math.Float64bits(values[i])
	}
}
