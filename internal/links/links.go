// Package links stores the links between units: a Table while they are being
// learned, and a Graph, which gonum's algorithms can walk, once they are fixed.
package links

import "unsafe"

// A Link is an edge between two units, with I < J.
type Link struct {
	I, J            int
	Count, Strength float64
}

// like is Link or topomap.Link, which is a type of its own so that godoc shows its fields.
type like interface {
	~struct {
		I, J            int
		Count, Strength float64
	}
}

// As returns a slice of one link type as a slice of the other, without a copy.
func As[To, From like](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
