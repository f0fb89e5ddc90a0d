// Draw redraws the manual's pictures of the paper's figures, of a torus's bars
// and of a growing map. From the root of the module:
//
//	go run ./docs/draw docs/img
package main

import (
	"cmp"
	"context"
	"flag"
	"log"
)

func main() {
	flag.Parse()
	for _, picture := range []func(ctx context.Context, folder string) error{twoRegions, torus, growing} {
		if err := picture(context.Background(), cmp.Or(flag.Arg(0), ".")); err != nil {
			log.Fatal(err)
		}
	}
}
