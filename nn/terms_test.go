package nn

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTermsHaveTheirDefinitionsAndGradients(t *testing.T) {
	ln3, unknown := float32(math.Log(3)), float32(math.NaN())
	for name, c := range map[string]struct {
		term            Term
		scores, targets []float32
		want            float64
	}{
		"classes first":  {Term{Kind: CrossEntropy, Size: 2, Classes: 2}, []float32{0, 0, ln3, 0}, []float32{0, 1}, (math.Log(4) + math.Log(2)) / 2},
		"classes last":   {Term{Kind: CrossEntropy, Size: 2, Classes: 2, ClassesLast: true}, []float32{0, ln3, 0, 0}, []float32{0, 1}, (math.Log(4) + math.Log(2)) / 2},
		"binary":         {Term{Kind: BinaryCrossEntropy, Size: 2}, []float32{ln3, ln3}, []float32{0, 1}, (math.Log(4) + math.Log(4.0/3)) / 2},
		"one is unknown": {Term{Kind: Squared, Size: 2}, []float32{1, 5}, []float32{4, unknown}, 4.5},
		"absolute":       {Term{Kind: Absolute, Size: 2}, []float32{1, 5}, []float32{4, 4}, 2},
		"huber":          {Term{Kind: Huber, Size: 2}, []float32{0.5, -3}, []float32{0, 0}, (0.125 + 2.5) / 2},
		"poisson":        {Term{Kind: Poisson, Size: 1}, []float32{ln3}, []float32{2}, 3 - 2*math.Log(3)},
		"pinball":        {Term{Kind: Pinball, Size: 2, Quantile: 0.9}, []float32{0, 3}, []float32{1, 1}, (0.9 + 0.2) / 2},
		"given":          {Term{Kind: Given, Score: 1, Size: 1, Weight: 2}, []float32{9, 4}, nil, 8},
	} {
		loss, grad := Loss{Terms: []Term{c.term}}, make([]float32, len(c.scores))
		if got := loss.Of(c.scores, c.targets, grad, 1); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%s: the loss is %v, want %v", name, got, c.want)
		}
		for i, z := range c.scores {
			const step = 1.0 / 128
			at := func(x float32) float64 { c.scores[i] = x; return loss.Of(c.scores, c.targets, nil, 0) }
			if slope := (at(z+step) - at(z-step)) / (2 * step); math.Abs(slope-float64(grad[i])) > 1e-3 {
				t.Errorf("%s: gradient %d is %v, want %v", name, i, grad[i], slope)
			}
			c.scores[i] = z
		}
	}
}

func TestTheMeanOverArraysOfClassesLeavesOutWhatIsIgnored(t *testing.T) {
	ln3, unknown := float32(math.Log(3)), float32(math.NaN())
	loss := Loss{Terms: []Term{{Kind: CrossEntropy, Size: 2, Classes: 2, ClassesLast: true}}}
	scores, grad := []float32{0, ln3, 5, 1, 0, 0, 0, 0}, make([]float32, 8)
	sum := must(loss.applyTerms(scores, Examples{Targets: []float32{0, unknown, 0, 1}}, 2, grad))
	if want := (math.Log(4) + 2*math.Log(2)) / 3; math.Abs(sum/2-want) > 1e-6 {
		t.Errorf("the mean is %v, want %v", sum/2, want)
	}
	if math.Abs(float64(grad[0])+0.25) > 1e-6 || grad[2] != 0 {
		t.Errorf("the gradient is %v", grad)
	}
}

func TestFillingChangesNothingOfASequence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	steps := []float32{random.Float32(), 1, random.Float32(), 1}
	var outputs []float32
	for _, length := range []int{2, 5} {
		b := NewBuilder()
		x := b.Steps(b.Input("x", Float32, length, 2))
		m := must(b.Model("y", b.Dense(b.Recurrent(b.SequenceConv(x, 3, 3), Recurrence{Cell: GRU, Units: 4, Bidirectional: true}), 1), 7))
		filled := append(steps[:4:4], make([]float32, 2*length-4)...)
		outputs = append(outputs, must(m.Run(Tensor{Shape: []int{1, length, 2}, Floats: filled}))[0].Floats[0])
	}
	if math.Abs(float64(outputs[0]-outputs[1])) > 1e-6 || outputs[0] == 0 {
		t.Errorf("got %v with no filling and with some", outputs)
	}
}
