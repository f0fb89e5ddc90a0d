package kernel

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestMacsHaveDotProdWithoutReportingIt(t *testing.T) {
	defer func(reported bool) { cpu.ARM64.HasASIMDDP = reported }(cpu.ARM64.HasASIMDDP)
	cpu.ARM64.HasASIMDDP = false
	for goos, want := range map[string]bool{"darwin": true, "ios": false, "linux": false} {
		if hasDotProd(goos) != want {
			t.Errorf("%s: got %v", goos, !want)
		}
	}
}
