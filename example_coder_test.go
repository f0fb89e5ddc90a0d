package topomap_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// Two units 60° apart share a pattern that lies between them. The third has a
// positive projection too, but the second already explains it.
func ExampleWinningCoder() {
	units := topomap.Rows([][]float64{{1, 0}, {0.5, 0.866}, {0, 1}})
	coder, err := topomap.NewWinningCoder(units, nil)
	if err != nil {
		log.Fatal(err)
	}

	var code topomap.Code
	if err := coder.Encode(&code, mat.NewVecDense(2, []float64{0.94, 0.34})); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("units %v output %.2f\n", code.Units, code.Outputs)

	var decoded mat.VecDense
	if err := coder.Decode(&decoded, code); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("decoded %.2f\n", decoded.RawVector().Data)
	// Output:
	// units [0 1] output [0.79 0.33]
	// decoded [0.96 0.28]
}

func ExampleWinningCoder_EncodeRows() {
	coder, err := topomap.NewWinningCoder(topomap.Rows([][]float64{{1, 0}, {0, 1}, {-1, 0}}), nil)
	if err != nil {
		log.Fatal(err)
	}
	codes, err := coder.EncodeRows(context.Background(), topomap.Rows([][]float32{{3, 4}, {-2, 0}}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(codes))
	fmt.Printf("%+v\n", codes.Code(0))
	// Output:
	// ⎡3  4  0⎤
	// ⎣0  0  2⎦
	// {Units:[1 0] Outputs:[4 3]}
}

func ExampleWinningCoder_MarshalBinary() {
	coder, err := topomap.NewWinningCoder(topomap.Rows([][]float64{{3, 4}}), nil)
	if err != nil {
		log.Fatal(err)
	}
	data, err := coder.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	var loaded topomap.WinningCoder
	if err := loaded.UnmarshalBinary(data); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", loaded.Units().RawRowView(0))
	// Output: [0.6 0.8]
}
