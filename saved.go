package topomap

import "github.com/topomap/topomap/internal/container"

// Every UnmarshalBinary method refuses data with an error that wraps one of these.
var (
	// ErrFormat reports data that is damaged, cut short, or of another kind.
	ErrFormat = container.ErrFormat
	// ErrVersion reports intact data that only a later release can read.
	ErrVersion = container.ErrVersion
)
