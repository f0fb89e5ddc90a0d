package mapplot

import "math"

// A haze says how far each point of a solid scene fades into the page: a little
// for being far, and more for lying behind another part of the map.
type haze struct {
	depth span
	cell  float64 // the usual length of a link
	front map[[2]int]float64
}

// newHaze returns nil for a flat scene.
func newHaze(s *scene) *haze {
	if s.box == nil {
		return nil
	}
	h := &haze{depth: emptySpan, cell: max(usualLength(s), 0.005), front: make(map[[2]int]float64)}
	for _, u := range s.units {
		h.depth.add(u.near)
		h.cover(u)
	}
	h.depth = h.depth.padded(0)
	for _, l := range s.links {
		h.cover(between(s.units[l.i], s.units[l.j]))
	}
	return h
}

func usualLength(s *scene) float64 {
	lengths := make([]float64, len(s.links))
	for n, l := range s.links {
		lengths[n] = s.length(l) * s.across.size()
	}
	return quantile(lengths, 0.5)
}

func between(a, b point) point { return point{(a.x + b.x) / 2, (a.y + b.y) / 2, (a.near + b.near) / 2} }

// square returns the square of the page that holds a point.
func (h *haze) square(at point) [2]int {
	const side = 0.8
	return [2]int{int(math.Floor(at.x / h.cell / side)), int(math.Floor(at.y / h.cell / side))}
}

// cover notes that a point hides what is behind it.
func (h *haze) cover(at point) {
	if front, ok := h.front[h.square(at)]; !ok || at.near > front {
		h.front[h.square(at)] = at.near
	}
}

// at returns the fading of a unit or the middle of a link, from 0 to below 1.
func (h *haze) at(p point) float64 {
	if h == nil {
		return 0
	}
	far := 1 - h.depth.share(p.near)
	linksBehind := (h.front[h.square(p)] - p.near) / h.cell
	hidden := max(0, min(linksBehind-0.9, 1))
	return 1 - (1-0.4*far)*(1-0.75*hidden)
}
