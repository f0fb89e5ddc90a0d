// Draw redraws the manual's pictures of the paper's figures, of a torus's bars and loops,
// of a growing map, of a floor and of a mesh. From the root of the module:
//
//	go run ./docs/draw docs/img
package main

import (
	"context"
	"flag"
	"log"
	"path/filepath"
)

func main() {
	flag.Parse()
	ctx, folder := context.Background(), flag.Arg(0)
	twoRegions(ctx, filepath.Join(folder, "two-regions.png"))
	torus(ctx, filepath.Join(folder, "hebb-torus.png"), filepath.Join(folder, "torus-bars.png"), filepath.Join(folder, "torus-loops.png"))
	growing(ctx, filepath.Join(folder, "growing.gif"))
	floor(ctx, filepath.Join(folder, "floor.png"))
	spot(ctx, filepath.Join(folder, "spot.png"))
}

// check ends the program on an error.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
