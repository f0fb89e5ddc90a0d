package main

import (
	"bufio"
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// parse returns a CSV table's header and its numbers, with NaN for all else.
func (f *folder) parse(text string) (header string, rows [][]float64) {
	f.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		f.Fatal(err)
	}
	for _, record := range records[1:] {
		row := make([]float64, len(record))
		for i, cell := range record {
			if row[i], err = strconv.ParseFloat(cell, 64); err != nil {
				row[i] = math.NaN()
			}
		}
		rows = append(rows, row)
	}
	return strings.Join(records[0], ","), rows
}

func TestAssignMatchesAPlainLoop(t *testing.T) {
	f := withMap(t)
	_, units := f.parse(f.ok("export cells.map --format csv"))
	_, cells := f.parse(f.read("cells.csv"))
	header, got := f.parse(f.ok("assign cells.map cells.csv cells.csv --clusters 2"))
	if header != "row,unit,distance,group" || len(got) != 2*len(cells) || got[0][3] == got[1][3] {
		t.Fatalf("%d lines under %s, from %v", len(got), header, got[:2])
	}
	for row, line := range got {
		cell := cells[row%len(cells)]
		var distances []float64
		for _, unit := range units {
			distances = append(distances, math.Hypot(cell[1]-unit[1], cell[2]-unit[2]))
		}
		least := slices.Min(distances)
		if int(line[0]) != row || int(line[1]) != slices.Index(distances, least) || math.Abs(line[2]-least) > 1e-12 || line[3] != got[row%2][3] {
			t.Fatalf("row %d gives %v, but its distances are %v", row, line, distances)
		}
	}
}

func TestAssignKeepsALineForEveryRow(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", "x,y\n1,0\n0,1\n")
	f.ok("learn a.csv --units 2 --cosine -o a.map")
	_, labels := f.parse(f.ok("assign a.map a.csv"))
	x, y := strconv.Itoa(int(labels[0][1])), strconv.Itoa(int(labels[1][1]))

	f.stdin = "Y,other,X\nNA,1,1\n0,,5\n\n0,1,0\n7,1,0\n1,1,\n"
	stdout, stderr, status := f.run("assign a.map - --clusters 1")
	if want := "row,unit,distance,group\n0,,,\n1," + x + ",0,0\n2,,,\n3," + y + ",0,0\n4,,,\n"; stdout != want || status != 0 {
		t.Errorf("status %d, output\n%swant\n%s", status, stdout, want)
	}
	f.contains(stderr, "left 3 of 5 rows empty")

	f.stdin = "x,y\nNA,1\n"
	if stdout, _, status = f.run("assign a.map -"); stdout != "row,unit,distance\n0,,\n" || status != 0 {
		t.Errorf("status %d, output\n%s", status, stdout)
	}
}

func TestAssignAnswersBeforeItsInputEnds(t *testing.T) {
	f := withMap(t)
	cmd := f.command("assign cells.map - --workers 1")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		rows := []byte(strings.Repeat("0.12345678901234,0.12345678901234\n", 1000))
		_, err := stdin.Write([]byte("x,y\n"))
		for sent := 0; err == nil && sent < 1000; sent++ {
			_, err = stdin.Write(rows)
		}
		_ = cmd.Process.Kill() // its input never ends
	}()
	first, _ := bufio.NewReader(stdout).ReadString('\n')
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	f.contains(first, "row,unit,distance")
}

func TestTwoPilesAreTwoGroups(t *testing.T) {
	f := newFolder(t)
	f.write("piles.csv", "a,b\n"+strings.Repeat("1,1\n", 20)+strings.Repeat("900,900\n", 20))
	f.contains(f.ok("learn piles.csv --units 4 -o piles.map"), "only 2 rows differ")
	if out := f.ok("assign piles.map piles.csv --clusters 2"); strings.Count(out, ",0\n") != 20 || strings.Count(out, ",1\n") != 20 {
		t.Errorf("want 20 rows in each group:\n%s", out)
	}
}
