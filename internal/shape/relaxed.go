package shape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/links"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
	"github.com/topomap/topomap/internal/shape/homology"
)

const (
	// maxSlack lets a pattern link units up to twice as far as its second nearest.
	maxSlack = 1
	// relaxedRanks is how many units one pattern may link. In three dimensions,
	// about that many are within the greatest slack.
	relaxedRanks = 16
)

// relax is the Hebb rule with slack, after the witness complexes of de Silva and
// Carlsson (2004). A pattern whose second nearest unit is at the distance d₂
// links every pair of units that are within (1 + slack)·d₂ of it. So at slack 0
// it links only the two nearest.
//
// Each link keeps the least slack that makes it, as the strength 1/(1 + slack)².
func relax(t *links.Table, nearest []search.Match) {
	second := nearest[1].SqDist
	for rank, far := range nearest {
		strength := 1.0
		if far.SqDist > second {
			strength = second / far.SqDist
		}
		if strength < 1.0/(1+maxSlack)/(1+maxSlack) {
			return
		}
		for _, near := range nearest[:rank] {
			t.Raise(near.Unit, far.Unit, strength)
		}
	}
}

// relaxedLinks applies the relaxed rule to every row. A greatest value does not
// depend on order, so each worker has a table of its own.
func relaxedLinks(ctx context.Context, index *search.Index, src *rows.Source) ([]links.Link, error) {
	k := min(relaxedRanks, index.Units.Len)
	tables := make(chan *links.Table, rows.Workers(ctx))
	for range cap(tables) {
		tables <- new(links.Table)
	}
	pass := search.Pass(ctx, "relaxing", index, src.Rows, k)
	find := pass.Work
	pass.Work = func(found *[]search.Match, b *rows.Block) error {
		if err := find(found, b); err != nil {
			return err
		}
		t := <-tables
		defer func() { tables <- t }()
		for nearest := range slices.Chunk(*found, k) {
			if relax(t, nearest); t.Len() > homology.MaxEdges {
				return homology.ErrTooLarge
			}
		}
		return nil
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	all := <-tables
	for len(tables) > 0 {
		all.RaiseAll(<-tables)
	}
	return all.Sorted(index.Units.Len), nil
}

// Bars returns the persistent homology of the relaxed rule's cliques as the slack
// grows. Units that are no row's first or second are left out.
func Bars(ctx context.Context, index *search.Index, src *rows.Source) (bars []Bar, err error) {
	linked, err := relaxedLinks(ctx, index, src)
	if err == nil {
		vertices, edges := slackEdges(index.Units.Len, linked)
		bars, err = homology.Bars(ctx, vertices, edges)
	}
	if errors.Is(err, homology.ErrTooLarge) {
		err = fmt.Errorf("%w: the rows link the %d units too densely to find their topology; "+
			"use fewer units, or reduce the rows to a few dimensions first", fault.ErrTooLarge, index.Units.Len)
	}
	return bars, err
}

// slackEdges numbers the units that have a link at slack 0, and returns the links among them.
func slackEdges(units int, linked []links.Link) (vertices int, edges []homology.Edge) {
	vertex := slices.Repeat([]int32{-1}, units)
	for _, l := range linked {
		for _, unit := range [2]int{l.I, l.J} {
			if l.Strength == 1 && vertex[unit] < 0 {
				vertex[unit] = int32(vertices)
				vertices++
			}
		}
	}
	for _, l := range linked {
		if a, b := vertex[l.I], vertex[l.J]; a >= 0 && b >= 0 {
			edges = append(edges, homology.Edge{A: a, B: b, At: 1/math.Sqrt(l.Strength) - 1})
		}
	}
	return vertices, edges
}
