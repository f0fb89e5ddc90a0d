package main

import (
	"bytes"
	endian "encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// writeSample writes an FCS file with so many cells of two populations. The first
// is bright in CD3, and the second in CD19. Scatter tells nothing.
func (f *folder) writeSample(name, instrument string, first, second int) {
	text := fmt.Sprintf("/$BYTEORD/1,2,3,4/$DATATYPE/F/$MODE/L/$PAR/4/$TOT/%d/$CYT/%s/", first+second, instrument)
	for i, channel := range []string{"FSC-A", "CD3", "CD19", "CD8"} {
		text += fmt.Sprintf("$P%[1]dN/%[2]s/$P%[1]dB/32/$P%[1]dE/0,0/$P%[1]dR/262144/", i+1, channel)
	}
	var file bytes.Buffer
	start, rng := 58+len(text), rand.New(rand.NewPCG(1, uint64(first)))
	fmt.Fprintf(&file, "FCS3.1    %8d%8d%8d%8d%8d%8d%s", 58, start-1, start, start+16*(first+second)-1, 0, 0, text)
	for cell := range first + second {
		values := []float32{float32(1e5 * rng.Float64()), float32(150 * math.Sinh(5+0.4*rng.NormFloat64())), float32(60 * rng.NormFloat64()), 7}
		if cell >= first {
			values[1], values[2], values[3] = values[2], values[1], 9
		}
		if err := endian.Write(&file, endian.LittleEndian, values); err != nil {
			f.Fatal(err)
		}
	}
	f.write(name, file.String())
}

func TestCytometryFromFilesToFigures(t *testing.T) {
	f := newFolder(t)
	f.writeSample("a.fcs", "Aria", 300, 100)
	f.writeSample("b.fcs", "Aria", 50, 250)
	f.contains(f.ok("learn a.fcs b.fcs --columns CD3,CD19 -o cells.map"), "asinh(v/150) of all columns", "units:      158\n")
	for _, clusters := range []string{"", " --clusters auto", " --clusters 2"} {
		header, lines := f.parse(f.ok("groups cells.map a.fcs b.fcs" + clusters))
		slices.SortFunc(lines, func(a, b []float64) int { return int(b[2] - a[2]) })
		if header != "group,rows,rows_a.fcs,rows_b.fcs,median_CD3,median_CD19,median_FSC-A,median_CD8" || len(lines) != 2 ||
			!slices.Equal(lines[0][1:4], []float64{350, 300, 50}) || !slices.Equal(lines[1][1:4], []float64{350, 100, 250}) ||
			math.Abs(lines[0][4]/(150*math.Sinh(5))-1) > 0.1 || lines[0][7] != 7 || lines[1][7] != 9 {
			t.Errorf("%s\n%v", header, lines)
		}
	}
	f.ok("groups cells.map a.fcs b.fcs -o heat.svg")
	if f.contains(f.read("heat.svg"), ">CD8<", "50.0% (350)", "asinh(median / 150)"); strings.Contains(f.read("heat.svg"), "FSC") {
		t.Error("the heat map shows scatter")
	}
	f.ok("plot cells.map --data a.fcs --color CD3 -o cells.svg")
	f.contains(f.read("cells.svg"), "asinh(CD19 / 150)")
}

func TestAsinhFlag(t *testing.T) {
	f := withMap(t)
	f.writeSample("flow.fcs", "Aria", 20, 20)
	f.writeSample("mass.fcs", "CyTOF", 20, 20)
	for line, want := range map[string]string{
		"mass.fcs":                               `"asinh":[5,5,5]`,
		"flow.fcs --columns FSC-A,CD3":           `"asinh":[0,150]`,
		"flow.fcs --columns FSC-A,CD3 --asinh 9": `"asinh":[0,9]`,
		"flow.fcs --asinh cd19=0,CD8=3,20":       `"asinh":[20,0,3]`,
		"flow.fcs --asinh 0":                     `"graph":{"columns"`,
		"cells.csv":                              `"graph":{"columns"`,
		"cells.csv --asinh y=2":                  `"asinh":[0,2]`,
		"cells.csv --asinh 1 --standardize":      `"scale":[2.`,
	} {
		f.ok("learn -o a.map " + line)
		f.contains(f.ok("export a.map --format json"), want)
	}
	for _, bad := range []string{"-1", "five", "5,150", "z=5"} {
		if _, stderr, status := f.run("learn cells.csv -o a.map --asinh=" + bad); status == 0 || !strings.Contains(stderr, "--asinh") {
			t.Errorf("--asinh %s: status %d: %s", bad, status, stderr)
		}
	}
}

func TestNamesReachEveryCommand(t *testing.T) {
	f := withMap(t)
	f.write("names.csv", "group,name\n0,\"=low, <b>\"\n1,\"=LOW, <b>\"\n2,\"=low, <b>\"\n")
	const flags, cell = " --clusters 3 --names names.csv", `"'=low, <b>"`
	f.contains(f.ok("groups cells.map cells.csv"+flags), "group,name,rows,", "\n0,"+cell+",200,200,")
	f.contains(f.ok("export cells.map --format csv"+flags), ",group,group_name\n", ",0,"+cell+"\n")
	f.write("gap.csv", "x,y\n0,0\n,1\n")
	f.contains(f.okButNotes("assign cells.map gap.csv"+flags), "row,unit,distance,group,name\n", ",0,"+cell+"\n1,,,,\n")
	for _, line := range []string{"plot cells.map --data cells.csv", "groups cells.map cells.csv"} {
		f.ok(line + flags + " -o out.svg")
		f.contains(f.read("out.svg"), "=low, &lt;b&gt;")
	}
	for line, want := range map[string]string{
		"assign cells.map cells.csv --names names.csv":              "needs --clusters",
		"assign cells.map cells.csv --names names.csv --clusters 2": `names.csv, line 4: "2" is not one of the groups, 0 to 1`,
		"groups cells.map cells.csv --names names.csv":              "needs --clusters",
		"groups cells.map cells.csv --title Blood":                  "for a heat map",
		"groups cells.map cells.csv -o names.csv":                   "would overwrite",
		"groups cells.map cells.csv -o out.txt":                     "does not end in .csv",
		"groups cells.map cells.csv --clusters many":                "must be auto or a number",
	} {
		if _, stderr, status := f.run(line); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d: %s", line, status, stderr)
		}
	}
}

func TestGroupsKeepsATableThatWasAddedTo(t *testing.T) {
	f := withMap(t)
	const line = "groups cells.map cells.csv -o groups.csv"
	f.ok(line)
	f.ok(line) // an untouched table is replaced
	table := f.read("groups.csv")
	for _, edited := range []string{
		strings.ReplaceAll(table, "\n", ",name\n"),
		strings.Replace(table, ",median_x", ",notes,median_x", 1),
		strings.Replace(table, "group,", "group,name,", 1),
	} {
		f.write("groups.csv", edited)
		if _, stderr, status := f.run(line); status == 0 || !strings.Contains(stderr, "your column") || f.read("groups.csv") != edited {
			t.Errorf("%s\nstatus %d: %s", edited, status, stderr)
		}
	}
}

// okButNotes is ok for a command that may print notes.
func (f *folder) okButNotes(line string) string {
	f.Helper()
	stdout, stderr, status := f.run(line)
	if status != 0 {
		f.Fatalf("topomap %s: status %d: %s", line, status, stderr)
	}
	return stdout
}

func TestFarRowsAreReported(t *testing.T) {
	f := withMap(t)
	f.write("raw.csv", "x,y\n3000,5000\n10,9000\n")
	for _, command := range []string{"assign", "groups"} {
		if _, stderr, status := f.run(command + " cells.map raw.csv"); status != 0 || !strings.Contains(stderr, "the rows lie far from the map") {
			t.Errorf("%s: status %d: %s", command, status, stderr)
		}
	}
}

func TestExportLayoutAndMerges(t *testing.T) {
	f := withMap(t)
	if header, units := f.parse(f.ok("export cells.map --layout --format csv")); header != "unit,x,y,layout_x,layout_y" || units[0][3] == units[1][3] {
		t.Errorf("%s\n%v", header, units)
	}
	f.ok("export cells.map -o tree.merges.csv")
	if header, merges := f.parse(f.read("tree.merges.csv")); header != "a,b,score,units" || len(merges) != 7 || merges[6][3] != 8 {
		t.Errorf("%s\n%v", header, merges)
	}
}
