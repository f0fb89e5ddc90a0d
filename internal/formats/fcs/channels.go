package fcs

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// A channel is what the standard calls a parameter, or a measurement.
type channel struct {
	formats.Field
	name, marker string // $PnN and $PnS
	isMarker     bool
}

// channels returns them all, and the size of an event in bytes.
func (k keywords) channels() (channels []channel, size int, err error) {
	if mode := strings.ToUpper(k["$MODE"]); mode != "" && mode != "L" {
		return nil, 0, errors.New("the file holds histograms, not events; export it in list mode")
	}
	order := strings.ReplaceAll(k["$BYTEORD"], " ", "")
	bigEndian := order != "" && strings.HasSuffix("8,7,6,5,4,3,2,1", order)
	if order == "" || !bigEndian && !strings.HasPrefix("1,2,3,4,5,6,7,8", order) {
		return nil, 0, k.damaged("$BYTEORD")
	}
	n, _ := strconv.Atoi(k["$PAR"])
	if n < 1 || n > formats.MaxColumns {
		return nil, 0, k.damaged("$PAR")
	}
	for i := range n {
		p := "$P" + strconv.Itoa(i+1)
		width, _ := strconv.Atoi(k[p+"B"])
		c := channel{name: k[p+"N"], marker: k[p+"S"]}
		c.Type, c.Offset = formats.Type{Size: width / 8, BigEndian: bigEndian}, size
		switch strings.ToUpper(cmp.Or(k[p+"DATATYPE"], k["$DATATYPE"])) {
		case "I":
			c.Class = 'u'
		case "F", "D":
			c.Class = 'f'
		case "A":
			return nil, 0, errors.New("the events are written as ASCII, which FCS 3.1 gave up; save the file again with flowCore's write.FCS")
		default:
			return nil, 0, k.damaged("$DATATYPE")
		}
		if width%8 != 0 || !c.Valid() {
			return nil, 0, k.damaged(p + "B")
		}
		c.isMarker = !notMarker.MatchString(cmp.Or(c.name, c.marker)) && !notMarkerType.MatchString(k[p+"TYPE"])
		c.Convert = k.scale(p, c)
		channels, size = append(channels, c), size+c.Size
	}
	return channels, size, nil
}

var (
	// notMarker matches what instruments and analysis programs call time, counters,
	// scatter and the shape of a pulse.
	notMarker = regexp.MustCompile(`(?i)^(` +
		`(computed )?time(stamp| [lm]sw)?|hdr-.*|events?([ _.-]?(#|count|no|num|number|id|index|length))?|cell[ _]?length|` +
		`(file|sample)[ _]?(id|no|num|number|index)|(trigger )?(pulse )?width|doublet|tof|center|offset|residual|amplitude|beaddist|` +
		`(v|b|r|y|uv|violet |blue )?([fs]sc?|forward scatter|side scatter)([^a-z].*|lin|log)?)$`)
	notMarkerType = regexp.MustCompile(`(?i)scatter|time|index|classification|electronic volume`) // $PnTYPE of version 3.2

	massCytometer = regexp.MustCompile(`(?i)cytof|dvs|helios|fluidigm`)
	isotope       = regexp.MustCompile(`^[A-Z][a-z]?\d{2,3}D[id]$|\([A-Z][a-z]?\d{2,3}\)D[id]?$`)
)

func (k keywords) isMass(channels []channel) bool {
	return massCytometer.MatchString(k["$CYT"]) || slices.ContainsFunc(channels, func(c channel) bool { return isotope.MatchString(c.name) })
}

// scale returns what turns a channel's stored values into linear ones, or nil.
// An integer loses the bits above its range $PnR, and may be a logarithm: for
// $PnE of d,f it stands for f × 10^(d × value / range). Other values are divided
// by the gain $PnG, and time is given in seconds.
func (k keywords) scale(p string, c channel) func([]float64) {
	factor := 1 / cmp.Or(k.number(p+"G", 1), 1)
	if strings.EqualFold(c.name, "time") {
		factor = cmp.Or(k.number("$TIMESTEP", 1), 1)
	}
	var linear func([]float64)
	if factor != 1 {
		linear = formats.Linear(factor, 0)
	}
	span := k.number(p+"R", 0)
	if c.Class == 'f' || span < 2 {
		return linear
	}
	used := min(int(math.Ceil(math.Log2(span))), 8*c.Size)
	d, f, _ := strings.Cut(k[p+"E"], ",")
	if decades := parseNumber(d, 0); decades > 0 {
		linear = exponential(cmp.Or(parseNumber(f, 1), 1), decades/span, used)
	}
	mask := formats.Bits(0, used)
	return func(values []float64) {
		if used < 8*c.Size {
			mask(values)
		}
		if linear != nil {
			linear(values)
		}
	}
}

// exponential turns an integer v of the given bits into first × 10^(slope × v).
func exponential(first, slope float64, bits int) func([]float64) {
	power := func(v float64) float64 { return first * math.Pow(10, slope*v) }
	table := sync.OnceValue(func() []float64 {
		powers := make([]float64, 1<<min(bits, 16))
		for v := range powers {
			powers[v] = power(float64(v))
		}
		return powers
	})
	return func(values []float64) {
		powers := table()
		for i, v := range values {
			if v < float64(len(powers)) {
				values[i] = powers[int(v)]
			} else {
				values[i] = power(v)
			}
		}
	}
}

// columnsOf calls each channel by its marker, if it has one.
func columnsOf(channels []channel) *formats.Columns {
	var names, aliases []string
	for _, c := range channels {
		names, aliases = append(names, cmp.Or(c.marker, c.name)), append(aliases, c.name)
	}
	columns := &formats.Columns{Names: label.Unique(names), Aliases: aliases, Kinds: slices.Repeat([]formats.Kind{formats.Extra}, len(names)), Named: true}
	for i, c := range channels {
		if c.isMarker {
			columns.Kinds[i] = formats.Number
		}
	}
	columns.EnsureNumbers()
	return columns
}
