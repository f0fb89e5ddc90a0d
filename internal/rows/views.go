package rows

import (
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Float32 is a row-major float32 matrix.
type Float32 struct {
	Rows, Cols int
	Data       []float32
}

// Dims returns the numbers of rows and columns.
func (m *Float32) Dims() (r, c int) { return m.Rows, m.Cols }

// At returns the element at row i, column j.
func (m *Float32) At(i, j int) float64 {
	checkIndex(m, i, j)
	return float64(m.Data[i*m.Cols+j])
}

// T returns the transpose.
func (m *Float32) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// RawFloat32 returns the elements, and the distance between rows.
func (m *Float32) RawFloat32() (data []float32, stride int) { return m.Data, m.Cols }

// FirstColumns returns a view of the first cols values of each row of width values.
func FirstColumns[T float32 | float64](data []T, width, cols int) mat.Matrix {
	if single, ok := any(data).([]float32); ok {
		return &narrowed{Float32{len(data) / width, width, single}, cols}
	}
	return mat.NewDense(len(data)/width, width, any(data).([]float64)).Slice(0, len(data)/width, 0, cols)
}

type narrowed struct {
	Float32
	cols int
}

func (m *narrowed) Dims() (r, c int) { return m.Rows, m.cols }
func (m *narrowed) T() mat.Matrix    { return mat.Transpose{Matrix: m} }

// Slices is a matrix with a slice for each row.
type Slices[T float32 | float64] [][]T

// Dims returns the number of rows and the length of the first.
func (m Slices[T]) Dims() (r, c int) {
	if len(m) == 0 {
		return 0, 0
	}
	return len(m), len(m[0])
}

// At returns the element at row i, column j.
func (m Slices[T]) At(i, j int) float64 {
	checkIndex(m, i, j)
	return float64(m[i][j])
}

// T returns the transpose.
func (m Slices[T]) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// Stack is several matrices, one below the other.
type Stack struct {
	parts []mat.Matrix // none is empty
	ends  []int        // the row after each part
}

// NewStack returns the rows of all the parts as one matrix.
func NewStack(parts []mat.Matrix) *Stack {
	s, end := new(Stack), 0
	for _, part := range parts {
		if n, _ := dims(part); n > 0 {
			end += n
			s.parts, s.ends = append(s.parts, part), append(s.ends, end)
		}
	}
	return s
}

// Dims returns the number of rows in all, and the first part's columns.
func (m *Stack) Dims() (r, c int) {
	if len(m.parts) == 0 {
		return 0, 0
	}
	_, c = m.parts[0].Dims()
	return m.ends[len(m.ends)-1], c
}

// At returns the element at row i, column j.
func (m *Stack) At(i, j int) float64 {
	checkIndex(m, i, j)
	p, start := m.find(i)
	return m.parts[p].At(i-start, j)
}

// T returns the transpose.
func (m *Stack) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// find returns the part that holds a row, and that part's first row.
func (m *Stack) find(row int) (part, start int) {
	if part, _ = slices.BinarySearch(m.ends, row+1); part > 0 {
		start = m.ends[part-1]
	}
	return part, start
}

// IsNil reports whether x is nil or holds a nil pointer.
func IsNil(x any) bool {
	v := reflect.ValueOf(x)
	return x == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

// dims is x.Dims, with no rows for a nil matrix.
func dims(x mat.Matrix) (r, c int) {
	if IsNil(x) {
		return 0, 0
	}
	return x.Dims()
}

func checkIndex[M mat.Matrix](m M, i, j int) {
	r, c := m.Dims()
	if i < 0 || i >= r {
		panic(mat.ErrRowAccess)
	}
	if j < 0 || j >= c {
		panic(mat.ErrColAccess)
	}
}
