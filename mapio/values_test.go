package mapio_test

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/mapio"
)

func ExampleColumnValues() {
	medians := mat.NewDense(3, 2, []float64{1, 10, 2, 20, 3, 30})
	fmt.Println(mapio.ColumnValues("median_", []string{"CD3", "CD4"}, medians))
	fmt.Println(mapio.ColumnValues("median_", nil, medians))
	// Output:
	// [{median_CD3 [1 2 3]} {median_CD4 [10 20 30]}]
	// [{median_V1 [1 2 3]} {median_V2 [10 20 30]}]
}

func ExampleIntValues() {
	fmt.Println(mapio.IntValues("group", []int{0, 1, 0}))
	// Output: {group [0 1 0]}
}
