//go:build !linux

package memory

import "math"

func processLimit() int64 { return math.MaxInt64 }

func adviseHugePages([]byte) {}
