package mapio_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

// inFiles writes each text to a file of its own: 0.csv, 1.csv and so on.
func inFiles(t *testing.T, texts ...string) (paths []string) {
	dir := t.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".csv")))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func TestTabulate(t *testing.T) {
	for name, c := range map[string]struct {
		columns []string
		cosine  bool
		opts    mapio.Options
		files   []string
		want    string
	}{
		"gaps count only in the map's columns": {
			columns: []string{"x", "y"}, opts: mapio.Options{Missing: []string{"-9"}},
			files: []string{"age,kind,y,x\n30,a,0,10\n,a,0,12\n-9,b,1,0\n,b,,0\n", "x,age,y,more\n11,50,3,1\n,,,1\n"},
			want:  "group,rows,rows_0.csv,rows_1.csv,median_x,median_y,median_age\n0,3,2,1,11,0,40\n2,1,1,0,0,1,NaN\n",
		},
		"chosen columns, without names": {
			opts:  mapio.Options{Columns: []string{"3", "1"}},
			files: []string{"0,5,10\n9,6,0\n", "0,7,12\n"},
			want:  "group,rows,rows_0.csv,rows_1.csv,median_V3,median_V1,median_V2\n0,2,1,1,11,0,6\n2,1,1,0,0,9,6\n",
		},
		"an excluded column, zeros under cosine, and an empty group": {
			columns: []string{"x", "y"}, cosine: true, opts: mapio.Options{Exclude: []string{"z"}},
			files: []string{"x,y,z\n0,0,5\n4,1,5\n"},
			want:  "group,rows,rows_0.csv,median_x,median_y\n0,1,1,4,1\n2,0,0,NaN,NaN\n",
		},
	} {
		codebook, err := topomap.NewCodebookIn(topomap.Space{Cosine: c.cosine}, topomap.Rows([][]float64{{10, 0}, {12, 1}, {0, 1}}))
		if err == nil {
			codebook, err = codebook.WithColumns(c.columns)
		}
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		table, err := mapio.Tabulate(t.Context(), codebook, []int{0, 0, 2}, &c.opts, inFiles(t, c.files...)...)
		if err = errors.Join(err, table.WriteCSV(&got, nil)); err != nil || got.String() != c.want {
			t.Errorf("%s: %v\n%s", name, err, &got)
		}
		_, err = mapio.Tabulate(t.Context(), codebook, []int{0, 0, 2}, nil, inFiles(t, "x,y\n1,\n2,3\n1,1e200\n")...)
		if err == nil || !strings.Contains(err.Error(), "line 4, column y") {
			t.Errorf("%s: a value out of range gives %v", name, err)
		}
	}
}

func TestNameGroups(t *testing.T) {
	groups := []int{0, 1, 2, 3, 3}
	for _, text := range []string{
		"group,name\n1,γδ T\n3,ΓΔ t\n0,\"B, naïve\"\n",
		"\ufeffNames of 4 June\r\n\r\nRows;Name;Group\r\n5;B, naïve;0\r\n6; γδ T ;1\r\n7;;2\r\n;;\r\n8;γδ T;3",
		"0\tB, naïve\r1\tγδ T\r3\tγδ T\r",
		"# checked\ncluster,population\n0, \"B, naïve\"\n1,γδ T\n2\n3.0,γδ T\n",
	} {
		merged, names, err := mapio.NameGroups(inFiles(t, text)[0], groups)
		if err != nil || !slices.Equal(merged, []int{0, 1, 2, 1, 1}) || !slices.Equal(names[:3], []string{"B, naïve", "γδ T", "2"}) {
			t.Errorf("%q gives %v, %q and %v", text, merged, names, err)
		}
	}
	for text, want := range map[string]string{
		"":                               "no names",
		"group,rows,x\n0,5,1\n":          "no names",
		"group,rows,name\n0,5,B\n1,5,\n": "no line for group 2 of the 4",
		"group,rows\n0,5\n":              "no names",
		"group,name\n#N/A,B\n":           `line 2: "#N/A" is not one`,
		"group,name\n4,B\n":              `line 2: "4" is not one of the groups, 0 to 3`,
		"group,name\n0,B, naive\n":       "line 2: 3 fields",
		"group,name\n0,B\n\n0,T\n":       "line 4: group 0 is already called B",
		"group,name\n0,\"B\n1,T\n2,":     "quote left open",
	} {
		if _, _, err := mapio.NameGroups(inFiles(t, text)[0], groups); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestNameGroupsUndoesTheGuardAgainstFormulas(t *testing.T) {
	_, names, err := mapio.NameGroups(inFiles(t, "0,'-ve\n1,'t Hart\n2,=x\n")[0], []int{0, 1, 2})
	if err != nil || !slices.Equal(names, []string{"-ve", "'t Hart", "=x"}) {
		t.Errorf("got %q and %v", names, err)
	}
}

func FuzzNameGroups(f *testing.F) {
	f.Add("group,name\n0,\"a\"\n1,A\n")
	f.Add("title\n2;b\n")
	f.Fuzz(func(t *testing.T, text string) {
		merged, names, err := mapio.NameGroups(inFiles(t, text)[0], []int{0, 1, 2})
		for group, into := range merged {
			if err != nil || into > group || names[into] == "" || strings.ToLower(names[into]) != strings.ToLower(names[group]) { //nolint:staticcheck // as NameGroups compares
				t.Errorf("got %v, %q and %v", merged, names, err)
			}
		}
	})
}

func ExampleTabulate() {
	c, err := topomap.NewCodebook(topomap.Rows([][]float64{{0}, {1000}}))
	if err == nil {
		c, err = c.WithColumns([]string{"CD3"})
	}
	if err != nil {
		log.Fatal(err)
	}
	groups, names, err := mapio.NameGroups("testdata/groups/names.csv", []int{0, 1})
	if err != nil {
		log.Fatal(err)
	}
	table, err := mapio.Tabulate(context.Background(), c, groups, nil, "testdata/groups/cells.csv")
	if err == nil {
		err = table.WriteCSV(os.Stdout, names)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// group,name,rows,rows_cells.csv,median_CD3,median_CD19
	// 0,B cells,2,2,7.5,850
	// 1,T cells,3,3,1000,4
}
