package atomicfile

import (
	"bytes"

	"github.com/natefinch/atomic"
)

// replace uses another library than elsewhere, because renameio has no Windows port.
func replace(path string, data []byte) error {
	return atomic.WriteFile(path, bytes.NewReader(data))
}
