package nn

import (
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestARowsResultDoesNotDependOnItsBatch(t *testing.T) {
	for name, m := range map[string]*Model{"mlp": fashionMLP(), "cnn": fashionCNN(), "every layer": everyLayer()} {
		inputs := randomExamples(m, 37, 1).Inputs
		all := must(m.Run(inputs...))[0].Floats
		for _, rows := range [][2]int{{0, 1}, {36, 37}, {5, 7}, {3, 20}, {4, 4}} {
			if got := must(m.Run(rowsOf(inputs, rows[0], rows[1])...))[0].Floats; !slices.Equal(got, all[rows[0]*10:rows[1]*10]) {
				t.Errorf("%s: rows %v differ from the same rows in a batch of 37", name, rows)
			}
		}
	}
}

func TestConcurrentRunsOfMoreShapesThanAreCached(t *testing.T) {
	const rows = 270
	m := everyLayer()
	inputs := randomExamples(m, rows, 1).Inputs
	want := must(m.Run(inputs...))[0].Floats
	var group sync.WaitGroup
	for first := range 4 {
		group.Go(func() {
			for n := first; n <= rows; n += 3 {
				if got, err := m.Run(rowsOf(inputs, 0, n)...); err != nil || !slices.Equal(got[0].Floats, want[:n*10]) {
					t.Errorf("a batch of %d gave other results, and error %v", n, err)
				}
			}
		})
	}
	group.Wait()
}

func TestRunNamesTheWrongInput(t *testing.T) {
	m := everyLayer()
	for want, spoil := range map[string]func(in []Tensor) []Tensor{
		`takes 3 inputs, but got 2`:                                    func(in []Tensor) []Tensor { return in[:2] },
		`input "numbers": has shape [5 2], but the model takes [-1 5]`: func(in []Tensor) []Tensor { in[1].Shape = []int{5, 2}; return in },
		`input "numbers": has 3 elements`:                              func(in []Tensor) []Tensor { in[1].Floats = in[1].Floats[:3]; return in },
		`input "category": its elements must be int64`:                 func(in []Tensor) []Tensor { in[2].Ints, in[2].Floats = nil, []float32{0, 1}; return in },
		`"embedding1": index 50 is out of range`:                       func(in []Tensor) []Tensor { in[2].Ints[1] = levels; return in },
		`"concat1": cannot join`:                                       func(in []Tensor) []Tensor { return append(rowsOf(in[:1], 0, 1), in[1:]...) },
	} {
		if _, err := m.Run(spoil(randomExamples(m, 2, 1).Inputs)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

func TestWithWeightsHasPlansOfItsOwn(t *testing.T) {
	m := fashionMLP()
	inputs := randomExamples(m, 1, 1).Inputs
	must(m.Run(inputs...))
	zeros := make([]float32, len(m.Weights()))
	if got := must(m.WithWeights(zeros).Run(inputs...))[0].Floats; !slices.Equal(got, zeros[:10]) {
		t.Errorf("a model of zeros gave %v", got)
	}
}

func TestFLOPs(t *testing.T) {
	products := int64(2 * (28*28*9*32 + 14*14*9*32*64 + 3136*128 + 128*10))
	if got := fashionCNN().FLOPs(); got < products || got > products*102/100 {
		t.Errorf("got %d, want a little over %d", got, products)
	}
}
