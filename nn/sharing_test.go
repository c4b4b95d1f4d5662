package nn

import (
	"math"
	"slices"
	"sync"
	"testing"
)

func largestGap(a, b []float32) (gap float64) {
	for i := range a {
		gap = max(gap, math.Abs(float64(a[i]-b[i])))
	}
	return gap
}

func TestSharedGradientHandsOverEachPartOnceItIsFinal(t *testing.T) {
	for name, model := range map[string]func() *Model{"cnn": fashionCNN, "every layer": everyLayer, "text": textModel} {
		m := model()
		ex, want := randomExamples(m, 6, 1), make([]float32, len(m.Weights()))
		must(must(NewTrainer(m, Loss{})).Gradient(ex, want))

		// Only fetched rows of the embeddings are numbers.
		m = model()
		truth, params, width := slices.Clone(m.Weights()), map[int]Param{}, map[int]int{}
		for _, p := range m.Params() {
			params[p.Offset] = p
			for i := p.Offset; p.Kind == Rows && i < p.Offset+p.Size(); i++ {
				m.Weights()[i], width[i] = float32(math.NaN()), p.rowSize()
			}
		}
		grad, got := make([]float32, len(want)), make([]float32, len(want))
		var order []int
		must(must(NewTrainer(m, Loss{})).SharedGradient(ex, grad, Sharing{
			Fetch: func(starts []int) error {
				for _, start := range starts {
					copy(m.Weights()[start:][:width[start]], truth[start:])
				}
				return nil
			},
			Ready: func(offset int) {
				order = append(order, offset)
				copy(got[offset:][:params[offset].Size()], grad[offset:])
			},
			Row: func(start int, row []float32) {
				for i, g := range row {
					got[start+i] += g
				}
			},
		}))
		if !slices.Equal(got, want) {
			t.Errorf("%s: the parts differ from the gradient by %v", name, largestGap(got, want))
		}
		if order[0] < order[len(order)-1] {
			t.Errorf("%s: the last layer's gradient was not announced before the first's: %v", name, order)
		}
	}
}

// partOf cuts out some of the examples.
func partOf(ex Examples, from, to int) Examples {
	part := Examples{Targets: ex.Targets[from:to], Seeds: ex.Seeds[from:to]}
	for _, in := range ex.Inputs {
		size, shape := in.Shape[1:], append([]int{to - from}, in.Shape[1:]...)
		n := Param{Shape: size}.Size()
		if in.Floats != nil {
			part.Inputs = append(part.Inputs, Tensor{Shape: shape, Floats: in.Floats[from*n : to*n]})
		} else {
			part.Inputs = append(part.Inputs, Tensor{Shape: shape, Ints: in.Ints[from*n : to*n]})
		}
	}
	return part
}

func TestWorkersThatSumTheirStatisticsEqualOneBatch(t *testing.T) {
	const n = 9
	whole := everyLayer()
	ex, want := randomExamples(whole, n, 2), make([]float32, len(whole.Weights()))
	must(must(NewTrainer(whole, Loss{})).Gradient(ex, want))

	for _, cut := range []int{1, 4} {
		models, grads := [2]*Model{everyLayer(), everyLayer()}, [2][]float32{}
		mail := [2]chan []float64{make(chan []float64, 2), make(chan []float64, 2)}
		var workers sync.WaitGroup
		for w, part := range []Examples{partOf(ex, 0, cut), partOf(ex, cut, n)} {
			grads[w] = make([]float32, len(want))
			workers.Go(func() {
				must(must(NewTrainer(models[w], Loss{})).SharedGradient(part, grads[w], Sharing{Sum: func(values []float64) error {
					mail[1-w] <- slices.Clone(values)
					for i, v := range <-mail[w] {
						values[i] += v
					}
					return nil
				}}))
			})
		}
		workers.Wait()
		got := make([]float32, len(want))
		for i := range got {
			got[i] = (grads[0][i]*float32(cut) + grads[1][i]*float32(n-cut)) / n
		}
		if gap := largestGap(got, want); !(gap < 1e-5) {
			t.Errorf("cut at %d: the mean gradient is off by %v", cut, gap)
		}
		if gap := largestGap(models[0].Weights(), whole.Weights()); !(gap < 1e-6) {
			t.Errorf("cut at %d: the running statistics are off by %v", cut, gap)
		}
	}
}
