package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r2"

	"github.com/topomap/topomap"
)

var (
	laserDir    = flag.String("laser", "", "the `folder` with laser logs in CARMEN's format, as NAME.log.gz")
	laserRadius = flag.Float64("laser-radius", 0.15, "the radius in `metres` that laser gives to Clear")
	laserBlind  = flag.Bool("laser-blind", false, "have laser take the space along a beam without a return as free")
)

func init() {
	register("laser", "paths that cross a wall or are lost in a map of free space, as Clear gets the hits of 0, 1 or 5 scans", raceLaser)
}

// Lengths are in metres.
const (
	laserResolution = 0.3
	laserRange      = 8   // up to which free points are drawn
	laserNoReturn   = 50  // from which a range stands for no return
	laserMargin     = 0.1 // by which free points stop short of a hit
	laserDensity    = 100 // free points to the square metre
	laserCell       = 0.05
	laserCaution    = 100 // patterns, for Graph.Cautious
	laserSeeds      = 5
	laserPaths      = 200 // for each seed
)

func raceLaser(ctx context.Context, a *arena) (err error) {
	logs, _ := filepath.Glob(filepath.Join(*laserDir, "*.log.gz"))
	if *laserDir == "" || logs == nil {
		return fmt.Errorf("%w: it needs -laser", errSkipped)
	}
	for _, log := range logs {
		var scans []scan
		var walls walls
		for _, recent := range []int{0, 1, 5} { // the scans whose hits go to each Clear
			name := fmt.Sprintf("%s/%d", strings.TrimSuffix(filepath.Base(log), ".log.gz"), recent)
			if !a.wants(name) {
				continue
			}
			if scans == nil {
				if scans, err = readScans(log); err != nil {
					return fmt.Errorf("%s: %w", log, err)
				}
				walls = wallsOf(scans)
			}
			if err := raceLaserOn(ctx, name, scans, walls, recent); err != nil {
				return err
			}
		}
	}
	return nil
}

// raceLaserOn prints the counts for each seed, and the best times.
func raceLaserOn(ctx context.Context, name string, scans []scan, walls walls, recent int) error {
	var shortest, cautious tally
	learning, clearing := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for seed := range uint64(laserSeeds) {
		rng := rand.New(rand.NewPCG(seed, 0))
		g, learned, cleared, err := mapScans(ctx, scans, recent, rng)
		if err != nil {
			return err
		}
		learning, clearing = min(learning, learned), min(clearing, cleared)
		view, err := g.Cautious(laserCaution)
		if err != nil {
			return err
		}
		units := g.Codebook().Units()
		for range laserPaths {
			ends, err := drawEnds(g, scans, rng)
			if err != nil {
				return err
			}
			shortest.add(seed, walls, plan(g, units, ends))
			cautious.add(seed, walls, plan(view, units, ends))
		}
	}
	fmt.Printf("%-16s of %d paths, %v are lost; %v shortest and %v cautious ones cross a wall, and those are %.0f%% longer; a scan's Learn %s, Clear %s\n",
		name, laserPaths, shortest.lost, shortest.crossing, cautious.crossing, 100*(cautious.length/shortest.length-1),
		duration(learning.Seconds()/float64(len(scans))), duration(clearing.Seconds()/float64(len(scans))))
	return nil
}

// A scan has ranges over 180°, from the right of the heading to its left.
type scan struct {
	at      r2.Vec
	heading float64
	ranges  []float64
}

// readScans reads the lines "FLASER n r₁ … rₙ x y θ …" of a log.
func readScans(name string) (scans []scan, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) < 2 || fields[0] != "FLASER" {
			continue
		}
		n, err := strconv.Atoi(fields[1])
		if err != nil || n < 2 || n > len(fields)-5 {
			return nil, fmt.Errorf("scan %d does not have %s ranges and a pose", len(scans), fields[1])
		}
		values := make([]float64, n+3)
		for i := range values {
			if values[i], err = strconv.ParseFloat(fields[2+i], 64); err != nil {
				return nil, err
			}
		}
		scans = append(scans, scan{r2.Vec{X: values[n], Y: values[n+1]}, values[n+2], values[:n]})
	}
	return scans, lines.Err()
}

// step returns the angle between beams. An odd number of them includes both sides.
func (s scan) step() float64 { return math.Pi / float64(len(s.ranges)&^1) }

// point returns the place at a distance along a beam, which may be a fraction.
func (s scan) point(beam, distance float64) r2.Vec {
	sin, cos := math.Sincos(s.heading - math.Pi/2 + beam*s.step())
	return r2.Add(s.at, r2.Vec{X: distance * cos, Y: distance * sin})
}

// rows returns points drawn evenly from the area that the scan sees, and its hits.
func (s scan) rows(rng *rand.Rand) (free, hits []float64) {
	for beam, r := range s.ranges {
		if r < laserNoReturn {
			p := s.point(float64(beam), r)
			hits = append(hits, p.X, p.Y)
		} else if !*laserBlind {
			continue
		}
		reach := max(0, min(r-laserMargin, laserRange))
		for range int(laserDensity*reach*reach*s.step()/2 + rng.Float64()) {
			p := s.point(float64(beam)+rng.Float64()-0.5, reach*math.Sqrt(rng.Float64()))
			free = append(free, p.X, p.Y)
		}
	}
	return free, hits
}

func mapScans(ctx context.Context, scans []scan, recent int, rng *rand.Rand) (g *topomap.Graph, learning, clearing time.Duration, err error) {
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{Resolution: laserResolution})
	allHits := make([][]float64, len(scans))
	for i := 0; i < len(scans) && err == nil; i++ {
		var free []float64
		free, allHits[i] = scans[i].rows(rng)
		hits := slices.Concat(allHits[max(0, i+1-recent) : i+1]...)
		if start := time.Now(); free != nil {
			err = gas.Learn(ctx, mat.NewDense(len(free)/2, 2, free))
			learning += time.Since(start)
		}
		if start := time.Now(); len(hits) > 0 && err == nil {
			err = gas.Clear(ctx, mat.NewDense(len(hits)/2, 2, hits), *laserRadius)
			clearing += time.Since(start)
		}
	}
	if err != nil {
		return nil, 0, 0, err
	}
	return gas.Graph(), learning, clearing, nil
}

type cell [2]int32

func cellOf(p r2.Vec) cell {
	return cell{int32(math.Floor(p.X / laserCell)), int32(math.Floor(p.Y / laserCell))}
}

// cellsAlong calls visit for each cell on the way from a to b, in steps of a fifth of a cell.
func cellsAlong(a, b r2.Vec, visit func(cell)) {
	steps, last := 1+int(5*r2.Norm(r2.Sub(b, a))/laserCell), cell{math.MaxInt32}
	for i := range steps + 1 {
		if c := cellOf(r2.Add(a, r2.Scale(float64(i)/float64(steps), r2.Sub(b, a)))); c != last {
			visit(c)
			last = c
		}
	}
}

// walls are the cells with at least three hits, and more hits than beams through them.
type walls map[cell]bool

func wallsOf(scans []scan) walls {
	hits, through := map[cell]int{}, map[cell]int{}
	for _, s := range scans {
		for beam, r := range s.ranges {
			if end := s.point(float64(beam), r); r < laserNoReturn {
				hits[cellOf(end)]++
				through[cellOf(end)]--
				cellsAlong(s.at, end, func(c cell) { through[c]++ })
			}
		}
	}
	w := walls{}
	for c, n := range hits {
		w[c] = n >= 3 && n > through[c]
	}
	return w
}

// drawEnds returns the units that are nearest to a random pair of poses.
func drawEnds(g *topomap.Graph, scans []scan, rng *rand.Rand) (ends [2]graph.Node, err error) {
	for i := range ends {
		pose := scans[rng.IntN(len(scans))].at
		nearest, err := g.Codebook().Nearest(mat.NewVecDense(2, []float64{pose.X, pose.Y}))
		if err != nil {
			return ends, err
		}
		ends[i] = g.Node(int64(nearest.Unit))
	}
	return ends, nil
}

// plan returns the places along the cheapest path, or nil if there is none.
func plan(g graph.Graph, units mat.Matrix, ends [2]graph.Node) (places []r2.Vec) {
	place := func(n graph.Node) r2.Vec { return r2.Vec{X: units.At(int(n.ID()), 0), Y: units.At(int(n.ID()), 1)} }
	tree, _ := path.AStar(ends[0], ends[1], g, func(a, b graph.Node) float64 { return r2.Norm(r2.Sub(place(a), place(b))) })
	route, _ := tree.To(ends[1].ID())
	for _, n := range route {
		places = append(places, place(n))
	}
	return places
}

// A tally counts the bad paths on the map of each seed, and adds up the lengths of all.
type tally struct {
	crossing, lost [laserSeeds]int
	length         float64
}

func (t *tally) add(seed uint64, w walls, route []r2.Vec) {
	crosses := false
	for i := 1; i < len(route); i++ {
		cellsAlong(route[i-1], route[i], func(c cell) { crosses = crosses || w[c] })
		t.length += r2.Norm(r2.Sub(route[i], route[i-1]))
	}
	if route == nil {
		t.lost[seed]++
	} else if crosses {
		t.crossing[seed]++
	}
}
