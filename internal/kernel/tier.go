// Package kernel holds the inner loops. Each has a portable Go twin that says
// what it computes, and assembly for AVX-512, AVX2 and NEON that is generated from
// one description in gen. Only the kernels of a Format that a tier does not use
// are left out: Int7 is for AVX2 alone, and NEON has no Int16. The best tier is chosen at start-up. The build tag
// purego leaves the assembly out.
//
// The exported functions check lengths, so that a slip panics as in Go.
package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C gen .

type instructionSet int

const (
	portable instructionSet = iota
	neon
	avx2
	avx512
)

// A Tier is a set of kernels.
type Tier struct {
	Name string
	set  instructionSet
	dot  bool // it has dot products of int8
}

var active = Tiers()[0]

// Tiers returns the tiers that this processor can run, the best first.
func Tiers() []Tier {
	x86, arm := assembly && runtime.GOARCH == "amd64", assembly && runtime.GOARCH == "arm64"
	hasAVX2 := x86 && cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2
	hasAVX512 := hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512BW
	var tiers []Tier
	offer := func(present bool, t Tier) {
		if present {
			tiers = append(tiers, t)
		}
	}
	offer(hasAVX512 && cpu.X86.HasAVX512VNNI, Tier{"AVX-512 VNNI", avx512, true})
	offer(hasAVX512, Tier{"AVX-512", avx512, false})
	offer(hasAVX2 && cpu.X86.HasAVXVNNI, Tier{"AVX-VNNI", avx2, true})
	offer(hasAVX2, Tier{"AVX2", avx2, false})
	offer(arm && hasDotProd(runtime.GOOS), Tier{"NEON DotProd", neon, true})
	offer(arm, Tier{"NEON", neon, false})
	offer(true, Tier{"portable", portable, false})
	return tiers
}

// hasDotProd reports whether an arm64 processor has dot products of int8. On
// macOS x/sys v0.41 detects no features, and every Mac since the M1 has this one.
func hasDotProd(goos string) bool { return cpu.ARM64.HasASIMDDP || goos == "darwin" }

// Active returns the tier in use.
func Active() Tier { return active }

// Use switches to one of Tiers, for tests, and returns a function that switches
// back. No kernel may be running.
func Use(t Tier) (restore func()) {
	before := active
	active = t
	return func() { active = before }
}

// Vectors reports whether the tier has vector instructions.
func (t Tier) Vectors() bool { return t.set != portable }

// Lanes returns how many float64 the tier works on at once.
func (t Tier) Lanes() int { return 1 << t.set }
