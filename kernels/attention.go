package kernels

import "math"

// Attention is softmax(Q·Kᵀ + Bias)·V for each head of one sequence. A head's
// scores never leave the cache.
type Attention struct {
	Heads, Queries, Keys int
	// Size is that of a head's queries and keys, and ValueSize that of its values.
	Size, ValueSize int

	Out, Q, K, V Heads
	// Bias is optional. A Row of 0 gives every query the same.
	Bias Heads
	// ZeroNaN gives zeros, not NaN, to a query whose scores are all -Inf.
	ZeroNaN bool
}

// Heads is a matrix for each head. Row i of head h starts at Data[h*Head+i*Row].
type Heads struct {
	Data      []float32
	Head, Row int
}

func (x Heads) check(heads, rows, cols int) {
	checkMatrix("Attention", x.Data[min(len(x.Data), (heads-1)*x.Head):], rows, cols, x.Row)
}

// Forward sets Out for the heads from first up to end. It runs on the caller's thread.
func (a *Attention) Forward(first, end int) {
	a.Out.check(a.Heads, a.Queries, a.ValueSize)
	a.Q.check(a.Heads, a.Queries, a.Size)
	a.K.check(a.Heads, a.Keys, a.Size)
	a.V.check(a.Heads, a.Keys, a.ValueSize)
	stride := roundUp(a.Keys, cpu.lanes)
	if a.Bias.Data != nil {
		a.Bias.check(a.Heads, a.Queries, a.Keys)
	}
	if a.Bias.Row > 0 { // the scores must be laid out like what is added to them
		stride = max(a.Bias.Row, a.Keys)
	}
	each := evenSize(a.Queries, max(attentionRows, attentionScores/stride), attentionRows)
	keys, values := panelsOf(a.Keys), panelsOf(a.ValueSize)
	memory, whole := floats.borrow(keys.size(a.Size)+values.size(a.Keys)+each*stride), ints.borrow(1)
	toScores, toOut := listRows(evenly(a.Q.Row), evenly(stride), 0, each), listRows(evenly(stride), evenly(a.Out.Row), 0, each)
	defer memory.release()
	defer whole.release()
	defer toScores.release()
	defer toOut.release()
	whole.data[0] = 0
	packedKeys, packedValues := memory.data, memory.data[keys.size(a.Size):]
	scores := packedValues[values.size(a.Keys):]

	for head := first; head < min(end, a.Heads); head++ {
		k, v := stackOf(Matrix{a.K.Data[head*a.K.Head:], a.K.Row, true}, a.Size), stackOf(Matrix{a.V.Data[head*a.V.Head:], a.V.Row, false}, a.Keys)
		k.packSome(packedKeys, 0, a.Size, a.Size, keys)
		v.packSome(packedValues, 0, a.Keys, a.Keys, values)
		for row := 0; row < a.Queries; row += each {
			rows := min(each, a.Queries-row)
			t := tile{a: a.Q.Data[head*a.Q.Head+row*a.Q.Row:], segments: whole.data, length: a.Size, aStep: 1}
			toScores.multiplyPanels(t, rows, packedKeys, keys, scores, a.biasAt(head, row))
			a.normalize(scores, rows, stride)
			t.a, t.length = scores, a.Keys
			toOut.multiplyPanels(t, rows, packedValues, values, a.Out.Data[head*a.Out.Head+row*a.Out.Row:], Epilogue{})
		}
	}
}

const (
	// attentionScores is about how many scores are in hand at once.
	attentionScores = 6144
	// attentionRows is a multiple of every tile's height.
	attentionRows = 24
)

func (a *Attention) biasAt(head, row int) Epilogue {
	switch {
	case a.Bias.Data == nil:
		return Epilogue{}
	case a.Bias.Row == 0:
		return Epilogue{Bias: a.Bias.Data[head*a.Bias.Head:]}
	}
	return Epilogue{Add: a.Bias.Data[head*a.Bias.Head+row*a.Bias.Row:]}
}

func (a *Attention) normalize(scores []float32, rows, stride int) {
	cpu.softmax(scores, scores, rows, a.Keys, stride)
	for i := 0; a.ZeroNaN && i < rows; i++ {
		if row := scores[i*stride:][:a.Keys]; math.IsNaN(float64(row[0])) {
			clear(row)
		}
	}
}

// multiplyPanels computes t for the table's first rows and every panel of a packed b.
func (r rowTable) multiplyPanels(t tile, rows int, b []float32, columns panels, c []float32, ep Epilogue) {
	var kept [2 * maxHeight]int
	after := r.data[2*rows:][:len(kept)]
	copy(kept[:], after)
	r.rows = rows
	r.repeatLast(len(kept))
	for panel := range columns.count() {
		col, cols, stride := columns.at(panel)
		t.b, t.bStride, t.c, t.cols, t.ep = b[col*t.length:], stride, c[col:], cols, ep.from(col, col)
		r.multiply(&t, nil)
	}
	copy(after, kept[:])
}
