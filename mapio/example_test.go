package mapio_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

func ExampleOpen() {
	ctx := context.Background()
	data, err := mapio.Open(ctx, nil, "testdata/tables/r.csv", "testdata/arrays/f4.npy")
	if err != nil {
		log.Fatal(err)
	}
	defer data.Close()

	g, err := topomap.Learn(ctx, data.X, nil, topomap.NeuralGas{Units: 3})
	if err != nil {
		log.Fatal(data.Locate(err))
	}
	fmt.Println(data.Len(), "rows of", data.Columns, "on", g.Codebook().Len(), "units")
	// Output: 6 rows of [a b c] on 3 units
}

func ExampleRead() {
	const table = `Measurements of 3 May
name;width;height
oak;1,5;12
ash;;9
elm;0,75;14,5
`
	data, err := mapio.Read(context.Background(), nil, "trees", strings.NewReader(table))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Columns, data.X.At(1, 0), data.X.At(1, 1))
	fmt.Println(strings.Join(data.Notes, "\n"))
	// Output:
	// [width height] 0.75 14.5
	// left out as text: name
	// passed over 1 line above the table
	// left out 1 row with a missing value, in column width
}

func ExampleScan() {
	ctx := context.Background()
	codebook, err := topomap.NewCodebook(topomap.Rows([][]float64{{0, 0}, {0, 10000}}))
	if err == nil {
		codebook, err = codebook.WithColumns([]string{"a", "c"})
	}
	if err != nil {
		log.Fatal(err)
	}
	err = mapio.Scan(ctx, &mapio.Options{For: codebook}, func(batch *mapio.Data) error {
		if batch.X == nil {
			return nil
		}
		cells, err := codebook.Assign(ctx, batch.X)
		if err != nil {
			return batch.Locate(err)
		}
		fmt.Println(cells.Labels)
		return nil
	}, "testdata/tables/pandas.csv.gz")
	if err != nil {
		log.Fatal(err)
	}
	// Output: [0 0 1 0]
}

func ExampleWrite() {
	codebook, err := topomap.NewCodebook(topomap.Rows([][]float64{{0, 0}, {3, 4}}))
	if err != nil {
		log.Fatal(err)
	}
	g, err := topomap.NewGraph(codebook, []topomap.Link{{I: 0, J: 1, Count: 12, Strength: 0.5}})
	if err != nil {
		log.Fatal(err)
	}
	if err := mapio.Write(os.Stdout, mapio.CSV, g, mapio.Values{Name: "age", Units: []float64{31, 58}}); err != nil {
		log.Fatal(err)
	}
	if err := mapio.Write(os.Stdout, mapio.EdgesCSV, g); err != nil {
		log.Fatal(err)
	}
	// Output:
	// unit,V1,V2,age
	// 0,0,0,31
	// 1,3,4,58
	// source,target,length,count,strength
	// 0,1,5,12,0.5
}

func ExampleScanStream() {
	sum := 0.0
	err := mapio.ScanStream(context.Background(), nil, func(batch *mapio.Data) error {
		for row := range batch.Len() {
			sum += batch.X.At(row, 1)
		}
		return nil
	}, "pipe", strings.NewReader("x,y\n1,2\n3,4\n"))
	fmt.Println(sum, err)
	// Output: 6 <nil>
}

func ExampleSave() {
	folder, err := os.MkdirTemp("", "maps")
	if err != nil {
		log.Fatal(err)
	}
	x := topomap.Rows([][]float64{{0}, {1}, {2}})
	g, err := topomap.Learn(context.Background(), x, nil, topomap.NeuralGas{Units: 3})
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "line.map")
	if err := mapio.Save(path, g); err != nil {
		log.Fatal(err)
	}
	if g, err = mapio.Load(path); err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Codebook().Len(), "units and", len(g.Links()), "links")
	os.RemoveAll(folder)
	// Output: 3 units and 2 links
}

// A point cloud gives x, y and z, and Columns reaches its other fields.
func ExampleRead_pointCloud() {
	const cloud = `VERSION 0.7
FIELDS x y z intensity
POINTS 3
DATA ascii
0 0 1 90
nan nan nan 0
2 0 1 70
`
	data, err := mapio.Read(context.Background(), nil, "scan.pcd", strings.NewReader(cloud))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Columns, data.Missing)
	fmt.Println(data.Notes[0])
	// Output:
	// [x y z] [1]
	// left out unless chosen: intensity
}
