package neural

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn"
)

// changes applies the workers' mean change through Nesterov momentum.
//
// For dense parameters a worker sends only its change. Inner momentum starts afresh in each
// round, and Adam's measure of the gradients' size is taken from one worker, as all have much the same.
// Of an embedding a worker sends the rows that it touched, with their optimiser state.
type changes struct {
	params    []nn.Param
	optimizer nn.Optimizer
	encoding  learn.Encoding
	workers   int
	// gain is by how much the inner rate was raised for so many workers.
	gain           float32
	rate, momentum float32
	// scratch, if not nil, holds each update in turn, for a worker that has sent the last before it makes the next.
	scratch []float32
}

// A piece is the part of a shard that has one [learn.Sum]: dense parameters, or rows of one embedding.
type piece struct {
	span // within the shard
	// width is that of the rows, or 0.
	width int
}

func (c changes) pieces(sp span) (pieces []piece) {
	for _, p := range c.params {
		from, to := max(p.Offset-sp.Offset, 0), min(p.Offset+p.Size()-sp.Offset, sp.Size)
		switch last := len(pieces) - 1; {
		case from >= to:
		case p.Kind == nn.Rows:
			pieces = append(pieces, piece{span{from, to - from}, p.Size() / p.Shape[0]})
		case last >= 0 && pieces[last].width == 0:
			pieces[last].Size += to - from
		default:
			pieces = append(pieces, piece{span: span{from, to - from}})
		}
	}
	return pieces
}

func (c changes) isAdam() bool { return c.optimizer.Kind == nn.AdamW }

func (c changes) contribute(w worker, sp span, before runfolder.Shard, portion float32) (u learn.Update) {
	now := w.local.vectors(sp)
	var squares []float32
	for _, p := range c.pieces(sp) {
		if p.width > 0 {
			u.Sums = append(u.Sums, c.touchedRows(p, now, before.Weights, portion))
			continue
		}
		change := c.room(p)
		kernels.Sub(change, p.of(now[0]), p.of(before.Weights))
		kernels.Affine(change, change, portion, 0)
		u.Sums = append(u.Sums, learn.NewSum(nil, change, c.encoding))
		if c.isAdam() && w.task.Worker == c.workers-1 { // the last worker always has examples
			squares = append(squares, p.of(now[2])...)
		}
	}
	// With nothing to be added to, these never meet the fixed point, which is too coarse for them.
	u.Sums = append(u.Sums, learn.NewSum(nil, squares, c.encoding))
	return u
}

func (c changes) room(p piece) []float32 {
	if c.scratch == nil {
		return make([]float32, p.Size)
	}
	return p.of(c.scratch)
}

// touchedRows gives, for each row that has changed, the portion, the change and the optimiser's
// state. Adam's mean squares go as their roots, since they are too small for a fixed point.
func (c changes) touchedRows(p piece, now [][]float32, before []float32, portion float32) learn.Sum {
	var rows []int32
	for row := range p.Size / p.width {
		if at := p.row(row); !slices.Equal(at.of(now[0]), at.of(before)) {
			rows = append(rows, int32(row))
		}
	}
	values := make([]float32, 0, len(rows)*(1+len(now)*p.width))
	for _, row := range rows {
		at := p.row(int(row))
		values = append(values, portion)
		for i, old := range at.of(before) {
			values = append(values, (now[0][at.Offset+i]-old)*portion)
		}
		for _, moment := range at.of(now[1]) {
			values = append(values, moment*portion)
		}
		for i := 0; c.isAdam() && i < p.width; i++ {
			values = append(values, float32(math.Sqrt(float64(now[2][at.Offset+i])))*portion)
		}
	}
	return learn.NewSum(rows, values, c.encoding)
}

func (p piece) row(i int) span { return span{p.Offset + i*p.width, p.width} }

func (c changes) apply(shard *runfolder.Shard, sp span, sum learn.Update, _ int64) {
	vectors := slices.Concat([][]float32{shard.Weights}, slices.Collect(slices.Chunk(shard.Optimizer, sp.Size)))
	squares := sum.Sums[len(sum.Sums)-1].Values()
	for i, p := range c.pieces(sp) {
		if p.width > 0 {
			c.applyRows(p, vectors, &sum.Sums[i])
			continue
		}
		change := slices.Clone(sum.Sums[i].Values())
		moveStatistics(c.params, span{sp.Offset + p.Offset, p.Size}, p.of(shard.Weights), change)
		if c.momentum > 0 {
			if len(shard.Momentum) != sp.Size {
				shard.Momentum = make([]float32, sp.Size)
			}
			c.addMomentum(change, p.of(shard.Momentum))
		}
		for j, d := range change {
			shard.Weights[p.Offset+j] += float32(c.rate * d)
		}
		clear(p.of(vectors[1]))
		if c.isAdam() {
			squares = squares[copy(p.of(vectors[2]), squares):]
		}
	}
}

func (c changes) addMomentum(change, velocity []float32) {
	for i, d := range change {
		velocity[i] = float32(c.momentum*velocity[i]) + d
		change[i] = d + float32(c.momentum*velocity[i])
	}
}

// applyRows takes each row's mean over the workers that touched it, with the gain in the
// rate that so many workers are due. A rare row then learns as it would from a lone worker.
func (c changes) applyRows(p piece, vectors [][]float32, sum *learn.Sum) {
	values := sum.Values()
	for _, row := range sum.Rows {
		at, portion := p.row(int(row)), values[0]
		step := c.rate * min(float32(math.Sqrt(float64(portion)*float64(c.workers)))/c.gain, 1)
		for i := range p.width {
			vectors[0][at.Offset+i] += float32(step * (values[1+i] / portion))
			vectors[1][at.Offset+i] = values[1+p.width+i] / portion
			if c.isAdam() {
				root := values[1+2*p.width+i] / portion
				vectors[2][at.Offset+i] = root * root
			}
		}
		values = values[1+len(vectors)*p.width:]
	}
}
