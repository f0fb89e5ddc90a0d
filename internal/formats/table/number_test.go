package table

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var decimalSyntax = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

func checkNumber(t *testing.T, text string) {
	t.Helper()
	got, ok := parseNumber([]byte(text), '.')
	if ok != decimalSyntax.MatchString(text) {
		t.Fatalf("%q is a number: %v", text, ok)
	}
	if !ok {
		return
	}
	want, _ := strconv.ParseFloat(text, 64)
	comma, _ := parseNumber([]byte(strings.Replace(text, ".", ",", 1)), ',')
	if math.Float64bits(got) != math.Float64bits(want) || math.Float64bits(comma) != math.Float64bits(want) {
		t.Fatalf("%q gives %v, and %v with a comma; want %v", text, got, comma, want)
	}
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		v := random.NormFloat64() * math.Pow(10, float64(random.IntN(50)-25))
		checkNumber(t, strconv.FormatFloat(v, "efg"[random.IntN(3)], random.IntN(22)-1, 64))

		// Halfway between two floats, and one in the last place to each side.
		k := random.IntN(4)
		half := (1<<53 + random.Uint64N(1<<49) | 1) * uint64(math.Pow(5, float64(k)))
		checkNumber(t, strconv.FormatUint(half+random.Uint64N(3)-1, 10)+"e-"+strconv.Itoa(k))
		checkNumber(t, strconv.FormatUint(random.Uint64N(1e19), 10)+"e-"+strconv.Itoa(random.IntN(24)))
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{
		"", "-", ".", "-0", "+.5", "5.", "1e", "1e+", "1e5", "0x10", "1_000", "inf", "1e999", "1e-999", "1e00000000000000000002",
		"9007199254740993", "18446744073709551617", "0.1234567:", "0.1234567/", "0.1234567\xb0", "4.9e-324",
	} {
		f.Add(seed)
	}
	f.Fuzz(checkNumber)
}
