package table

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/topomap/topomap/internal/formats"
)

// FuzzTable holds the quick reading of rows to the careful one.
func FuzzTable(f *testing.F) {
	for _, seed := range []string{
		"x,y\n1,2\n3,NA\n", "a;b\r\n\"1,5\";2\r\n", "# x y\n1 2 # c\n3\t4\n", ",0,1\n0,1.5,2\n", "\"a\"\n\"1\" 2\n",
		"T,,\n\nk,x,\n\"a\nb\",1,\n#7,2\nTotal,3\n", "\xff\xfe1\x00\n\x00", "a 1 b\nc 2 d\n",
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(checkQuickRows)
}

func TestSoupOfTokens(t *testing.T) {
	tokens := strings.Split("1/2/0/3.5/4,5/-7/x/y/NA/Total/\"/\"\"/\"1\"/#/# /1e/inf/ /\t/;/,/\n/\r/\u00a0", "/")
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		var text strings.Builder
		separator, cols := Separators[random.IntN(len(Separators))], 1+random.IntN(4)
		for cell := range cols * random.IntN(7) {
			text.WriteString(tokens[random.IntN(9)])
			for random.IntN(6) == 0 {
				text.WriteString(tokens[random.IntN(len(tokens))])
			}
			text.WriteByte(map[bool]byte{false: separator, true: '\n'}[(cell+1)%cols == 0])
		}
		checkQuickRows(t, text.String(), uint8(random.Uint32()))
	}
}

func checkQuickRows(t *testing.T, text string, flags uint8) {
	read := func(careful bool) string {
		f := formats.NewFile("t", strings.NewReader(text))
		f.Chunk = 8 << (flags >> 4)
		src, err := open(f, &formats.Request{HasHeader: flags%3 == 1, NoHeader: flags%3 == 2, Skip: int(flags >> 2 & 1)})
		if err != nil {
			return err.Error()
		}
		src.careful = src.careful || careful
		var got strings.Builder
		err = (&formats.Source{Next: src.next, Decode: src.decode}).Each(t.Context(), func(b *formats.Block) error {
			for run := range b.Runs {
				fmt.Fprint(&got, formats.View[float64](run.Data))
			}
			fmt.Fprint(&got, b.Missing, b.Marks)
			return nil
		})
		return fmt.Sprint(got.String(), err)
	}
	if quick, careful := read(false), read(true); quick != careful {
		t.Fatalf("%q\nquick:   %s\ncareful: %s", text, quick, careful)
	}
}
