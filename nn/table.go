package nn

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// A touchedRows is the gradient of those rows of an embedding that a batch has read.
// A step gathers them, so that its cost follows the batch and not the table.
type touchedRows struct {
	Param
	width int
	rows  []int32
	// places has, for each row of the table, one more than its place in rows.
	places []int32
	// These have a row for each of rows. state has one vector after another.
	grad, weights, state []float32
}

func newTouchedRows(p Param) *touchedRows {
	return &touchedRows{Param: p, width: p.rowSize(), places: make([]int32, p.Shape[0])}
}

// add takes a part of the gradient of the row that begins at start in the flat vector.
// One that is all zeros, as padding has, touches nothing.
func (t *touchedRows) add(start int, gradient []float32, scale float32) {
	row := (start - t.Offset) / t.width
	if t.places[row] == 0 {
		if !slices.ContainsFunc(gradient, func(g float32) bool { return g != 0 }) {
			return
		}
		t.rows, t.grad = append(t.rows, int32(row)), resized(t.grad, len(t.grad)+t.width)
		t.places[row] = int32(len(t.rows))
		clear(t.grad[len(t.grad)-t.width:])
	}
	ops.AddScaled(t.grad[int(t.places[row]-1)*t.width:][:t.width], gradient, scale)
}

// step has the optimiser step the touched rows in the model's flat vectors.
func (t *touchedRows) step(opt Optimizer, weights, state []float32, step int, rate, scale float32) {
	size := len(t.grad)
	t.weights, t.state = resized(t.weights, size), resized(t.state, opt.Slots()*size)
	t.gather(t.weights, weights)
	for slot := range opt.Slots() {
		t.gather(t.state[slot*size:], state[slot*len(weights):])
	}
	opt.stepSpan(span{0, size, opt.decayOf(t.Param)}, t.weights, t.grad, t.state, step, rate, scale)
	t.scatter(weights, t.weights)
	for slot := range opt.Slots() {
		t.scatter(state[slot*len(weights):], t.state[slot*size:])
	}
}

func (t *touchedRows) gather(gathered, flat []float32) {
	for i, row := range t.rows {
		copy(gathered[i*t.width:][:t.width], flat[t.Offset+int(row)*t.width:])
	}
}

func (t *touchedRows) scatter(flat, gathered []float32) {
	for i, row := range t.rows {
		copy(flat[t.Offset+int(row)*t.width:][:t.width], gathered[i*t.width:])
	}
}

func (t *touchedRows) reset() {
	for _, row := range t.rows {
		t.places[row] = 0
	}
	t.rows, t.grad = t.rows[:0], t.grad[:0]
}

// resized keeps the elements that s has.
func resized(s []float32, n int) []float32 { return slices.Grow(s, max(n-len(s), 0))[:n] }
