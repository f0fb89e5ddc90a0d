package mapio

import (
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/label"
)

// IntValues returns whole numbers, such as groups or counts, as values to export.
func IntValues(name string, units []int) Values {
	v := Values{Name: name, Units: make([]float64, len(units))}
	for u, n := range units {
		v.Units[u] = float64(n)
	}
	return v
}

// ColumnValues returns each column of a matrix with a row for each unit, such
// as the cells' medians, as values to export. Each is called by the prefix and
// its column's name, or V1, V2 and so on if it has none.
func ColumnValues(prefix string, names []string, units mat.Matrix) []Values {
	_, cols := topomap.Stack(units).Dims() // 0 for nil
	values := make([]Values, cols)
	for c := range values {
		name := label.Placeholder(c)
		if c < len(names) {
			name = names[c]
		}
		values[c] = Values{Name: prefix + name, Units: mat.Col(nil, c, units)}
	}
	return values
}
