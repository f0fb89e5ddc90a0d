package mapplot

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/layout"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// chooseLinks returns the links to draw. With up to three columns that is all
// of them, alike. With more, links that few rows chose are faint, and if there
// are too many to see, only the graph's backbone is kept.
func chooseLinks(g *topomap.Graph) []link {
	units, all := g.Codebook().Len(), g.Links()
	busiest := make([]float64, units)
	for _, l := range all {
		busiest[l.I], busiest[l.J] = max(busiest[l.I], l.Count), max(busiest[l.J], l.Count)
	}
	if g.Codebook().Dim() > 3 && len(all) > backboneDegree*units {
		all = backbone(units, all)
	}
	links := make([]link, len(all))
	for n, l := range all {
		links[n] = link{l.I, l.J, 1}
		if most := max(busiest[l.I], busiest[l.J]); g.Codebook().Dim() > 3 && most > 0 {
			links[n].weight = 0.2 + 0.8*math.Sqrt(l.Count/most)
		}
	}
	return links
}

// backboneDegree is how many of each unit's links the backbone keeps.
const backboneDegree = 4

// backbone returns each unit's busiest links, and the busiest of those that
// keep the components as they are. It reorders links.
func backbone(units int, links []topomap.Link) []topomap.Link {
	slices.SortStableFunc(links, func(a, b topomap.Link) int { return cmp.Compare(b.Count, a.Count) })
	seen, parts := make([]int, units), disjoint.New(units)
	return slices.DeleteFunc(links, func(l topomap.Link) bool {
		seen[l.I]++
		seen[l.J]++
		return !parts.Join(l.I, l.J) && min(seen[l.I], seen[l.J]) > backboneDegree
	})
}

// linksNote tells the reader if links were left out.
func linksNote(g *topomap.Graph, s *scene) string {
	if all := len(g.Links()); len(s.links) < all {
		return fmt.Sprintf("The busiest %s of %s links are drawn.", thousands(len(s.links)), thousands(all))
	}
	return ""
}

// Layout returns the places at which a figure of more than three columns draws
// the units of g, as a row of two numbers for each. Only nearness means anything.
func Layout(ctx context.Context, g *topomap.Graph, seed uint64) (*mat.Dense, error) {
	if g == nil || g.Codebook().Len() == 0 {
		return nil, errEmptyGraph
	}
	s, places := &scene{links: chooseLinks(g), units: make([]point, g.Codebook().Len())}, mat.NewDense(g.Codebook().Len(), 2, nil)
	if err := s.placeUnits(ctx, seed); err != nil {
		return nil, err
	}
	for u, at := range s.units {
		places.SetRow(u, []float64{at.x, at.y})
	}
	return places, nil
}

// placeUnits places the units by their links alone.
func (s *scene) placeUnits(ctx context.Context, seed uint64) error {
	springs := make([]layout.Spring, len(s.links))
	for n, l := range s.links {
		springs[n] = layout.Spring{I: l.i, J: l.j, Weight: l.weight * l.weight}
	}
	places, err := layout.Place(ctx, len(s.units), springs, seed)
	if err != nil {
		return err
	}
	for u, at := range places {
		s.units[u] = point{x: at.X, y: at.Y}
	}
	return nil
}

// layOut places the units by their links, and the rows among them.
func (s *scene) layOut(ctx context.Context, p *projection, seed uint64, note string) error {
	if err := s.placeUnits(ctx, seed); err != nil {
		return err
	}
	s.frame()
	s.across.name = fmt.Sprintf("%s in %s columns, laid out by their links.\n%s", counted(len(s.units), "unit"), thousands(p.units.Cols), note)
	if p.rows == nil {
		return nil
	}
	return s.placeRows(ctx, p.rows, p.units)
}

// searchBudget bounds rows × units × columns in placing the rows of a layout.
const searchBudget = 2e11

// placeRows puts each row among its nearest units. If there are more rows than
// the budget allows, it takes a sample.
func (s *scene) placeRows(ctx context.Context, src *rows.Source, units *rows.Block) error {
	var picks []int
	all := src.Rows
	if most := max(maxDots, searchBudget/float64(units.Len)/float64(units.Cols)); float64(all) > most {
		picks = spread(int(most), all)
		src = src.Pick(picks)
	}
	s.cloud = newCloud(s, src.Rows, all)
	s.cloud.picks, s.cloud.units = picks, make([]int32, src.Rows)
	// A row is drawn within a few times as far from its unit as that unit's
	// nearest neighbour is, so that none lands in the gap between groups.
	k, radius := min(6, units.Len), s.shortest()
	floats.Scale(3*s.across.size(), radius)
	return search.New(units).Sweep(ctx, "drawing", src, k, func(b *rows.Block, found []search.Match) {
		for r := range b.Len {
			s.cloud.set(b.Start+r, s.among(found[r*k:][:k], radius))
			s.cloud.units[b.Start+r] = int32(found[r*k].Unit)
		}
	})
}

// spread picks one row from each of n even runs of them all. Its place in the
// run varies, so that rows which repeat a pattern are still sampled fairly.
func spread(n, all int) []int {
	rng, picks := rand.New(rand.NewPCG(0, 0)), make([]int, n)
	start := func(run int) int { return int(int64(run) * int64(all) / int64(n)) }
	for run := range picks {
		picks[run] = start(run) + rng.IntN(start(run+1)-start(run))
	}
	return picks
}

// among returns the mean place of a row's nearest units, weighted by how much
// nearer than the last each is.
func (s *scene) among(nearest []search.Match, radius []float64) point {
	home, last := s.units[nearest[0].Unit], nearest[len(nearest)-1].SqDist
	var dx, dy, total float64
	for _, m := range nearest {
		x, y, weight := s.units[m.Unit].x-home.x, s.units[m.Unit].y-home.y, last-m.SqDist
		if d, most := math.Sqrt(x*x+y*y), radius[nearest[0].Unit]; d > most {
			x, y = x*most/d, y*most/d
		}
		dx, dy, total = dx+weight*x, dy+weight*y, total+weight
	}
	if total == 0 {
		return home
	}
	return point{x: home.x + dx/total, y: home.y + dy/total}
}
