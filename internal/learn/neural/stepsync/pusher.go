package stepsync

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/nn"
)

// pusher sends a worker's gradients to their owners.
type pusher struct {
	Config
	mesh          *mesh.Mesh
	buckets       []bucket
	weights, grad []float32
	// bucketAt gives a dense parameter's bucket by its offset.
	bucketAt map[int]int
	// unsent is, by a region's offset, what a threshold has held back so far.
	unsent map[int][]float32

	// The step in progress.
	portion float32
	// missing counts each bucket's gradients that are not final. It is negative once pushed.
	missing []int
	rows    []*rowSum
	sorted  [][]int
}

func newPusher(m *mesh.Mesh, c Config, buckets []bucket, weights, grad []float32) *pusher {
	p := &pusher{
		Config: c, mesh: m, buckets: buckets, weights: weights, grad: grad,
		bucketAt: map[int]int{}, unsent: map[int][]float32{}, missing: make([]int, len(buckets)),
	}
	for i, b := range buckets {
		for _, param := range b.params {
			p.bucketAt[param.Offset] = i
			if b.holdsRows() {
				p.rows, p.sorted = append(p.rows, newRowSum(widthOf(param))), append(p.sorted, nil)
			}
		}
	}
	return p
}

func (p *pusher) begin(portion float32) {
	p.portion = portion
	clear(p.missing)
	for i, b := range p.buckets {
		for _, param := range b.params {
			switch param.Kind {
			case nn.Dense:
				p.missing[i]++
			case nn.Statistic:
				// A statistic has no gradient, so its place there keeps it as it was before the step.
				copy(p.grad[param.Offset:][:param.Size()], p.weights[param.Offset:])
			}
		}
	}
}

func (p *pusher) ready(offset int) {
	i, ok := p.bucketAt[offset]
	if !ok || p.clipsAlone() {
		return
	}
	if p.missing[i]--; p.missing[i] == 0 {
		p.push(i)
	}
}

func (p *pusher) addRow(start int, gradient []float32) {
	sum := p.rows[p.buckets[len(p.buckets)-1].tableAt(start)].row(start)
	for i, g := range gradient {
		sum[i] += g
	}
}

func (p *pusher) end() {
	if p.clipsAlone() && p.portion > 0 {
		p.clip()
	}
	for table, sum := range p.rows {
		p.sorted[table] = append(p.sorted[table][:0], sum.starts...)
		slices.Sort(p.sorted[table])
	}
	for i, missing := range p.missing {
		if missing >= 0 {
			p.push(i)
		}
	}
	for _, sum := range p.rows {
		sum.reset()
	}
}

func (p *pusher) clip() {
	var gradients [][]float32
	for _, param := range p.Params {
		if param.Kind == nn.Dense {
			gradients = append(gradients, p.grad[param.Offset:][:param.Size()])
		}
	}
	for _, sum := range p.rows {
		gradients = append(gradients, sum.values)
	}
	var squares float64
	for _, g := range gradients {
		squares += sumOfSquares(g)
	}
	for _, g := range gradients {
		multiply(g, clipScale(p.Optimizer, squares))
	}
}

// push sends a bucket, beginning at the next worker so that owners are not all called on at once.
func (p *pusher) push(i int) {
	p.missing[i] = -1
	for turn := range p.mesh.Workers() {
		owner := (p.mesh.Worker() + 1 + turn) % p.mesh.Workers()
		regions, room := p.buckets[i].parts[owner], 0
		if p.portion == 0 {
			regions = nil
		}
		for j, r := range regions {
			if r.param.Kind == nn.Rows {
				room += 1 + len(r.among(p.sorted[j]))*(1+r.width())
			} else {
				room += r.size
			}
		}
		data := newMessage(push, i, p.portion, room)
		for j, r := range regions {
			data = p.appendGradient(data, j, r)
		}
		p.mesh.Send(owner, data)
	}
}

// appendGradient adds r, which is region j of its owner's part.
func (p *pusher) appendGradient(data []byte, j int, r region) []byte {
	codec, grad := p.codecFor(r), r.of(p.grad)
	switch {
	case r.param.Kind == nn.Rows:
		starts := r.among(p.sorted[j])
		data = r.appendRows(data, starts)
		for _, start := range starts {
			data = codec.Append(data, p.rows[j].row(start))
		}
		return data
	case r.param.Kind == nn.Statistic:
		for i, after := range r.of(p.weights) {
			grad[i] = after - grad[i]
		}
	case codec == compress.Threshold{}:
		return p.appendWithFeedback(data, r)
	}
	return codec.Append(data, grad)
}

// appendWithFeedback sends the largest of what is due, and keeps the rest for
// later steps.
func (p *pusher) appendWithFeedback(data []byte, r region) []byte {
	unsent, start := p.unsent[r.offset], len(data)
	if unsent == nil {
		unsent = make([]float32, r.size)
		p.unsent[r.offset] = unsent
	}
	// Both read what has just been written.
	_, _ = compress.Exact{}.Add(unsent, compress.Bytes(r.of(p.grad)), 1)
	data = compress.Threshold{}.Append(data, unsent)
	_, _ = compress.Threshold{}.Add(unsent, data[start:], -1)
	return data
}
