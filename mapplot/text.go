package mapplot

import (
	"image/color"
	"math"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var titleText, labelText, smallText = sans(11), sans(9), sans(8)

// sans returns a style for text that starts at a point and is centred on its height.
func sans(size vg.Length) text.Style {
	return text.Style{
		Color:   color.Black,
		Font:    font.Font{Typeface: plot.DefaultFont.Typeface, Variant: "Sans", Size: size},
		YAlign:  text.YCenter,
		Handler: text.Plain{Fonts: font.DefaultCache},
	}
}

func aligned(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

// printable returns the start of s, with spaces for what XML forbids or no font draws.
func printable(s string) string {
	const maxRunes = 200
	runes := []rune(s)
	if len(runes) > maxRunes {
		runes = append(runes[:maxRunes], '…')
	}
	for i, r := range runes {
		if unicode.IsControl(r) && r != '\n' || r == 0xFFFE || r == 0xFFFF {
			runes[i] = ' '
		}
	}
	return string(runes)
}

// wrap breaks s into lines no wider than width, at spaces where it can.
func wrap(style text.Style, s string, width vg.Length) string {
	var lines []string
	for line := range strings.SplitSeq(s, "\n") {
		for rest := []rune(line); ; {
			n := fitting(style, rest, width)
			lines = append(lines, strings.TrimSpace(string(rest[:n])))
			if rest = rest[n:]; len(rest) == 0 {
				break
			}
		}
	}
	return strings.Join(lines, "\n")
}

// fitting returns how many runes go on the first line.
func fitting(style text.Style, runes []rune, width vg.Length) int {
	if style.Width(string(runes)) <= width {
		return len(runes)
	}
	n, afterSpace := min(1, len(runes)), 0
	for ; n < len(runes) && style.Width(string(runes[:n+1])) <= width; n++ {
		if runes[n] == ' ' {
			afterSpace = n + 1
		}
	}
	if afterSpace > 0 {
		return afterSpace
	}
	return n
}

// thousands writes a count with commas.
func thousands(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// counted returns "1 row" or "2,000 rows".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return thousands(n) + " " + noun + "s"
}

// write draws text. It makes up for the gap that gonum leaves below a line,
// so that digits are centred where they are asked to be.
func write(c draw.Canvas, style text.Style, at vg.Point, s string) {
	sin, cos := math.Sincos(style.Rotation)
	lift := vg.Point{X: vg.Length(-sin), Y: vg.Length(cos)}.Scale(style.Font.Size * 0.12)
	c.FillText(style, at.Add(lift), s)
}
