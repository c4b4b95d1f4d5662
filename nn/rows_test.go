package nn

import (
	"math"
	"slices"
	"testing"
)

func TestRunRowsGivesARowTheSameBitsInAnyCompany(t *testing.T) {
	const rows = 300
	for name, m := range map[string]*Model{"mlp": fashionMLP(), "cnn": fashionCNN(), "every layer": everyLayer(), "text": textModel()} {
		inputs := randomExamples(m, rows, 1).Inputs
		for p := range Int8 + 1 {
			m := m.WithPrecision(p)
			all := must(m.RunRows(inputs...))[0].Floats
			for _, some := range [][2]int{{0, 1}, {rows - 1, rows}, {5, 7}, {3, 22}} {
				if got := must(m.RunRows(rowsOf(inputs, some[0], some[1])...))[0].Floats; !slices.Equal(got, all[some[0]*10:some[1]*10]) {
					t.Errorf("%s in %v: rows %v differ from the same rows among %d", name, p, some, rows)
				}
			}
		}
	}
}

func TestALoneRowIsNotPadded(t *testing.T) {
	m := fashionCNN()
	b := m.batchingOf(randomExamples(m, 1, 1).Inputs)
	if got := b.cut(1); !slices.Equal(got, []batch{{0, 1, 1}}) || b.most < 8 {
		t.Errorf("one row goes as %v, and a batch has up to %d", got, b.most)
	}
}

func TestBatchesHaveFewSizesAndLittlePadding(t *testing.T) {
	sizes := map[int]bool{}
	for rows := 1; rows < 3*mostRows; rows++ {
		next := 0
		for _, b := range (batching{least: 1, most: mostRows}).cut(rows) {
			if own := b.end - b.first; b.first != next || b.size < own || 4*b.size > 5*own {
				t.Fatalf("%d rows have the batch %v", rows, b)
			}
			next, sizes[b.size] = b.end, true
		}
		if next != rows {
			t.Fatalf("%d of %d rows are run", next, rows)
		}
	}
	if len(sizes) > 28 {
		t.Errorf("batches have %d sizes", len(sizes))
	}
}

func cosine(x, y []float32) float64 {
	var dot, xx, yy float64
	for i := range x {
		a, b := float64(x[i]), float64(y[i])
		dot, xx, yy = dot+a*b, xx+a*a, yy+b*b
	}
	return dot / math.Sqrt(xx*yy)
}

func TestLowerPrecisionsAreCloseButNotTheSame(t *testing.T) {
	for name, m := range map[string]*Model{"mlp": fashionMLP(), "cnn": fashionCNN(), "every layer": everyLayer()} {
		inputs := randomExamples(m, 16, 1).Inputs
		want := must(m.Run(inputs...))[0].Floats
		for p, least := range map[Precision]float64{BF16: 0.9999, Int8: 0.999} {
			got := must(m.WithPrecision(p).Run(inputs...))[0].Floats
			if c := cosine(got, want); !(c >= least) || slices.Equal(got, want) {
				t.Errorf("%s in %v has a cosine of %v with float32", name, p, c)
			}
		}
	}
}

func TestGradientsInBF16AreClose(t *testing.T) {
	for name, m := range map[string]*Model{"mlp": fashionMLP(), "cnn": fashionCNN()} {
		ex, got, want := randomExamples(m, 33, 1), make([]float32, len(m.Weights())), make([]float32, len(m.Weights()))
		must(must(NewTrainer(m, Loss{})).Gradient(ex, want))
		must(must(NewTrainer(m.WithPrecision(BF16), Loss{})).Gradient(ex, got))
		for _, p := range m.Params() {
			if c := cosine(got[p.Offset:][:p.Size()], want[p.Offset:][:p.Size()]); !(c >= 0.99) || slices.Equal(got, want) {
				t.Errorf("%s: the gradient of %s has a cosine of %v with that in float32", name, p.Name, c)
			}
		}
	}
	if _, err := NewTrainer(fashionMLP().WithPrecision(Int8), Loss{}); err == nil {
		t.Error("int8 was taken for training")
	}
}
