// Package memory tells how much memory the process may use. A Go program that
// asks for more is ended, so work that grows with its input looks here first.
package memory

import (
	"fmt"
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Limit returns the most bytes that the heap can grow to: the least of the
// machine's memory, the container's, and what the process's own limits leave.
func Limit() int64 {
	limit := min(math.MaxInt, processLimit())
	for _, from := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if n, err := from(); err == nil && n > 0 && n < uint64(limit) {
			limit = int64(n)
		}
	}
	return limit
}

// A Budget says whether data can be kept in memory. Its zero value is ready.
type Budget struct{ limit int64 }

// Check refuses a total that would leave no room to work on it.
func (b *Budget) Check(bytes int64) error {
	const small = 32 << 20 // not worth asking the system about
	if bytes <= small {
		return nil
	}
	if b.limit == 0 {
		b.limit = Limit()
	}
	if bytes > b.limit-b.limit/8-4*small {
		return fmt.Errorf("the rows do not fit in the %d MB of memory that this process may use; "+
			"take fewer rows or columns, or save them as a plain .npy file of floats, which is not loaded", b.limit/1e6)
	}
	return nil
}
