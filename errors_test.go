package topomap_test

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// goodValues returns a usable value of each type that the calls take or belong to.
func goodValues(t *testing.T) []any {
	x, gas := gaussianCloud(12, 2, 1), topomap.NeuralGas{Units: 3}
	g := orFail(topomap.Learn(t.Context(), x, nil, gas))(t)
	c := g.Codebook()
	return []any{
		g, c, gas, emptySums(t, c, 1), orFail(topomap.NewCompetitiveHebb(c, nil))(t), orFail(c.Assign(t.Context(), x))(t),
		x, vector(1, 2), g.Links(), make([]topomap.Match, 2), []int{1}, []mat.Matrix{nil, x}, 2, int64(1),
		func([]float64) bool { return true },
	}
}

// argumentsFor returns the zero value of a type, nil pointers and empty values
// that fit it, and the good values that do.
func argumentsFor(t *testing.T, in reflect.Type, good []any) []reflect.Value {
	if in == reflect.TypeFor[context.Context]() {
		return []reflect.Value{reflect.ValueOf(t.Context())}
	}
	choices := []reflect.Value{reflect.Zero(in)}
	if in.Kind() == reflect.Pointer {
		choices = append(choices, reflect.New(in.Elem()))
	}
	empty := []any{(*mat.Dense)(nil), new(mat.Dense), (*mat.VecDense)(nil), new(mat.VecDense), (*simple.UndirectedGraph)(nil), new(topomap.Graph)}
	for _, v := range append(empty, good...) {
		if reflect.TypeOf(v).AssignableTo(in) {
			choices = append(choices, reflect.ValueOf(v))
		}
	}
	return choices
}

// callEveryWay calls f with every combination of arguments after those given.
func callEveryWay(t *testing.T, name string, f reflect.Value, good []any, args ...reflect.Value) {
	if len(args) < f.Type().NumIn() {
		for _, arg := range argumentsFor(t, f.Type().In(len(args)), good) {
			callEveryWay(t, name, f, good, append(args, arg)...)
		}
		return
	}
	defer func() {
		if p := recover(); p != nil {
			t.Errorf("%s%.200v panics: %v", name, args, p)
		}
	}()
	if f.Type().IsVariadic() {
		f.CallSlice(args)
	} else {
		f.Call(args)
	}
}

func TestNilAndZeroValuesDoNotPanic(t *testing.T) {
	good := goodValues(t)
	for _, f := range []any{
		topomap.Learn, topomap.NewCodebook, topomap.NewCodebookIn, topomap.NewCompetitiveHebb, topomap.NewGasSums, topomap.NewGraph,
		topomap.LearnCoder, topomap.LearnSurface, topomap.NewGrowingGas, topomap.NewOnlineGas, topomap.NewWinningCoder,
		topomap.Rows[float32], topomap.Stack, topomap.StandardScale, topomap.WithProgress, topomap.WithWorkers,
	} {
		callEveryWay(t, runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name(), reflect.ValueOf(f), good)
	}
	for _, receiver := range append([]any{
		new(topomap.Graph), new(topomap.Graph).Codebook(), new(topomap.Codebook), new(topomap.Cells), new(topomap.CompetitiveHebb),
		new(topomap.GasSums), new(topomap.NeuralGas), new(topomap.Density), new(topomap.Topology), new(topomap.Surface),
		new(topomap.OnlineGas), new(topomap.GrowingGas), new(topomap.WinningCoder), new(topomap.Code),
		new(topomap.ValueError), new(topomap.WeightError), new(topomap.DimensionError), new(topomap.SettingError),
	}, good[:6]...) {
		v := reflect.ValueOf(receiver)
		for m := range v.NumMethod() {
			if name := v.Type().Method(m).Name; name != "UnitID" { // It is documented to panic, as an index does.
				callEveryWay(t, v.Type().String()+"."+name, v.Method(m), good)
			}
		}
	}
}

func TestNoSuchUnit(t *testing.T) {
	c := orFail(topomap.NewCodebook(column(0, 1, 2)))(t)
	for _, unit := range []int{-1, 3} {
		var bad *topomap.SettingError
		if _, err := c.InCell(vector(0), 0, unit); !errors.As(err, &bad) || bad.Field != "units[1]" || bad.Value != unit {
			t.Errorf("InCell of unit %d: got %v", unit, err)
		}
		if rows := orFail(c.Assign(t.Context(), column(0)))(t).Rows(unit); rows != nil {
			t.Errorf("unit %d has the rows %v", unit, rows)
		}
	}
}
