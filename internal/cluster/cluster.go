// Package cluster merges the units of a map into groups.
package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// Groups returns one of k groups for each unit. See Graph.Clusters for the rule.
func Groups(units *rows.Block, links []Link, k int) ([]int, error) {
	used, place, err := unitsWithRows(units, links)
	if err != nil {
		return nil, err
	}
	if k > used.Len {
		return nil, fmt.Errorf("%w: only %d of the %d units have rows, for %d groups", fault.ErrTooFewUnits, used.Len, units.Len, k)
	}
	between := make([]Link, len(links))
	for n, l := range links {
		between[n] = Link{place[l.I], place[l.J], l.Count}
	}
	labels, err := mergeUnits(used, between, k)
	if err != nil {
		return nil, err
	}
	groups, numbers := make([]int, units.Len), map[int]int{}
	for u := range groups {
		if _, ok := numbers[labels[place[u]]]; !ok {
			numbers[labels[place[u]]] = len(numbers)
		}
		groups[u] = numbers[labels[place[u]]]
	}
	return groups, nil
}

// unitsWithRows leaves out the units that are nearest to no row: copies of an
// earlier unit, which lose every tie, and those in no link that a row chose.
// It also returns, for each of all the units, the place of its nearest in used.
func unitsWithRows(units *rows.Block, links []Link) (used *rows.Block, place []int, err error) {
	chosen := make([]bool, units.Len)
	for _, l := range links {
		if l.Count > 0 {
			chosen[l.I], chosen[l.J] = true, true
		}
	}
	var candidates []int
	for u, counted := 0, slices.Contains(chosen, true); u < units.Len; u++ {
		if chosen[u] || !counted {
			candidates = append(candidates, u)
		}
	}
	kept, err := units.Source().Pick(candidates).Distinct(context.Background(), units.Len, 0)
	if err != nil {
		return nil, nil, err
	}
	place = slices.Repeat([]int{-1}, units.Len)
	for i, c := range kept {
		kept[i], place[candidates[c]] = candidates[c], i
	}
	if len(kept) == units.Len {
		return units, place, nil
	}
	var spare []int
	for u, p := range place {
		if p < 0 {
			spare = append(spare, u)
		}
	}
	found, err := nearestAmong(units, spare, kept)
	if err != nil {
		return nil, nil, err
	}
	for i, m := range found {
		place[spare[i]] = m.Unit
	}
	used, err = units.Source().Pick(kept).All()
	return used, place, err
}
