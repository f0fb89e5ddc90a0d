package memory

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"syscall"
)

// processLimit returns the heap that ulimit -v and -d allow. They also count what
// the runtime has only reserved, and -v counts mapped files.
func processLimit() int64 {
	var all, data, other int64 // pages
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &all, &other, &other, &other, &other, &data) // without /proc they stay 0
	limit := int64(math.MaxInt64)
	for resource, pages := range map[int]int64{syscall.RLIMIT_AS: all, syscall.RLIMIT_DATA: data} {
		var r syscall.Rlimit
		if syscall.Getrlimit(resource, &r) == nil && r.Cur < math.MaxInt64 {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			limit = min(limit, int64(r.Cur)-max(pages*int64(os.Getpagesize())-int64(stats.HeapSys), 0))
		}
	}
	return max(limit, 1)
}

func adviseHugePages(memory []byte) {
	if len(memory) >= 4<<20 { // a piece this large starts at a page
		_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // without them it is only slower
	}
}
