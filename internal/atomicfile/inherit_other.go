//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// inherit does nothing: here a new file takes its rights from its folder.
func inherit(*os.File, fs.FileInfo) error { return nil }
