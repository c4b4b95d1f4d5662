package learn

import (
	"maps"
	"math"
	"slices"
	"testing"
)

func TestRowsAddUpByTheirNumbers(t *testing.T) {
	terms := []Sum{NewSum([]int32{7, 2}, []float32{1, 2, 3, 4}, Float32), {}, NewSum([]int32{9, 7}, []float32{5, 6, 0.5, -2}, BF16)}
	for range 2 {
		var sum Sum
		for _, term := range terms {
			sum.Add(term)
		}
		got := map[int32][2]float32{}
		for i, row := range sum.Rows {
			got[row] = [2]float32(sum.Values()[2*i:])
		}
		if want := (map[int32][2]float32{2: {3, 4}, 7: {1.5, 0}, 9: {5, 6}}); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		slices.Reverse(terms)
	}
}

func TestANumberThatRanAwaySpoilsTheSum(t *testing.T) {
	for _, wild := range []float32{float32(math.NaN()), float32(math.Inf(-1)), 1e7} {
		var part, sum Sum
		part.Add(NewSum(nil, []float32{wild}, Float32))
		part.Add(NewSum(nil, []float32{1}, Float32))
		sum.Add(NewSum(nil, []float32{1}, Float32))
		sum.Add(part)
		if sum.Round(); !math.IsNaN(float64(sum.Values()[0])) {
			t.Errorf("%v gives %v", wild, sum.Values())
		}
	}
}
