package kernels

import (
	"math"
	"slices"
	"testing"
)

func (x Heads) element(head, row, col int) float64 {
	if x.Data == nil {
		return 0
	}
	return float64(x.Data[head*x.Head+row*x.Row+col])
}

func TestAttentionMatchesItsDefinition(t *testing.T) {
	trials(t, 40, func(c *trial) {
		a := Attention{
			Heads: c.between(1, 3), Queries: c.oneOf(1, c.between(1, 70)), Keys: c.oneOf(c.between(1, 20), c.between(1, 300)),
			Size: c.oneOf(32, c.between(1, 20)), ValueSize: c.oneOf(32, c.between(1, 80)),
		}
		heads := func(rows, cols int) Heads {
			if c.coin() {
				return Heads{c.floats(a.Heads * rows * cols), cols, a.Heads * cols}
			}
			return Heads{c.floats(a.Heads * rows * cols), rows * cols, cols}
		}
		c.describe("%+v", a)
		a.Q, a.K, a.V, a.Out = heads(a.Queries, a.Size), heads(a.Keys, a.Size), heads(a.Keys, a.ValueSize), heads(a.Queries, a.ValueSize)
		a.Bias = []Heads{{}, {Data: c.floats(a.Keys)}, heads(a.Queries, a.Keys)}[c.IntN(3)]
		want := make([]float32, len(a.Out.Data))
		for i := range a.Heads * a.Queries {
			head, query := i/a.Queries, i%a.Queries
			sums, total := make([]float64, a.ValueSize), 0.0
			for key := range a.Keys {
				score := a.Bias.element(head, query, key)
				for j := range a.Size {
					score += a.Q.element(head, query, j) * a.K.element(head, key, j)
				}
				total += math.Exp(score)
				for j := range sums {
					sums[j] += math.Exp(score) * a.V.element(head, key, j)
				}
			}
			for j, sum := range sums {
				want[head*a.Out.Head+query*a.Out.Row+j] = float32(sum / total)
			}
		}
		a.Forward(0, 1)
		a.Forward(1, a.Heads)
		c.near("Out", a.Out.Data, want, 1e-5)
	})
}

func TestAQueryThatSeesNoKeyCanGetZeros(t *testing.T) {
	trials(t, 1, func(c *trial) {
		x := Heads{Data: c.floats(6), Row: 3}
		hidden := Heads{Data: slices.Repeat([]float32{float32(math.Inf(-1))}, 2)}
		a := Attention{1, 2, 2, 3, 3, Heads{Data: c.floats(6), Row: 3}, x, x, x, hidden, true}
		a.Forward(0, 1)
		c.near("Out", a.Out.Data, make([]float32, 6), 0)
	})
}
