package stepsync

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/compress"
	"github.com/gradbeam/gradbeam/internal/mesh"
	"github.com/gradbeam/gradbeam/nn"
)

// owner serves a worker's slice. It runs on the goroutines that receive.
type owner struct {
	Config
	mesh   *mesh.Mesh
	pieces []Piece
	// finished is closed when every push of the round has been applied.
	finished chan struct{}

	mu     sync.Mutex
	parts  []*part
	tables []*ownedRows
	// unfinished counts the parts that still expect pushes.
	unfinished int
	// With clipping, summed counts the parts that wait for the step's norm, and
	// squares has what each owner has told of it.
	summed  int
	squares map[int]float64
}

// part is the owner's share of one bucket.
type part struct {
	bucket  int
	regions []owned
	size    int
	// held are the pushes that have not been applied.
	held []heldPush
	// applied counts pushes, and steps the optimiser's steps that they went into.
	applied, steps int
	// arrived and answered count each worker's pushes.
	arrived, answered []int
}

type heldPush struct {
	message
	step int
}

func newOwner(m *mesh.Mesh, c Config, buckets []bucket, load func(Piece)) *owner {
	o := &owner{Config: c, mesh: m, finished: make(chan struct{}), unfinished: len(buckets), squares: map[int]float64{}}
	for i, b := range buckets {
		p := &part{bucket: i, arrived: make([]int, m.Workers()), answered: make([]int, m.Workers())}
		for _, r := range b.parts[m.Worker()] {
			piece := Piece{r.offset, make([]float32, r.size), make([]float32, c.Optimizer.Slots()*r.size)}
			load(piece)
			o.pieces = append(o.pieces, piece)
			if b.holdsRows() {
				table := &ownedRows{region: r, Piece: piece, codec: c.codecFor(r), sum: newRowSum(r.width()), broadcast: !c.Server}
				p.regions, o.tables = append(p.regions, table), append(o.tables, table)
			} else {
				p.regions, p.size = append(p.regions, newOwnedRange(r, piece, c.codecFor(r), o.audiences())), p.size+r.size
			}
		}
		o.parts = append(o.parts, p)
	}
	return o
}

// audiences is how many different answers there are. Workers in step all get the same.
func (o *owner) audiences() int {
	if o.Staleness == 0 {
		return 1
	}
	return o.mesh.Workers()
}

func (o *owner) handle(m message) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case m.kind == push && m.index < len(o.parts):
		return o.receivePush(o.parts[m.index], m)
	case m.kind == fetch && m.index < len(o.tables):
		return o.serveRows(o.tables[m.index], m)
	case m.kind == norm:
		var squares [1]float64
		if err := addFloat64s(squares[:], m.body); err != nil {
			return err
		}
		o.receiveNorm(m.from, squares[0])
		return nil
	}
	return compress.ErrMalformed
}

// receivePush applies a step as soon as all its pushes are there. So that a slow
// worker does not keep the others from learning, it also applies the oldest
// pushes once two steps' worth are waiting.
func (o *owner) receivePush(p *part, m message) error {
	workers := o.mesh.Workers()
	p.held = append(p.held, heldPush{m, p.arrived[m.from]})
	p.arrived[m.from]++
	slices.SortFunc(p.held, func(a, b heldPush) int { return cmp.Or(cmp.Compare(a.step, b.step), cmp.Compare(a.from, b.from)) })
	due, _ := slices.BinarySearchFunc(p.held, slices.Min(p.arrived), func(h heldPush, step int) int { return cmp.Compare(h.step, step) })
	if len(p.held) >= 2*workers {
		due = max(due, workers)
	}
	if err := p.sum(due); err != nil {
		return err
	}
	switch {
	case due > 0 && o.clipsTogether():
		o.shareNorm()
	case due > 0:
		o.step(p, due, 1)
		fallthrough
	case o.Staleness > 0:
		o.answer(p)
	}
	return nil
}

// sum adds up the first n pushes.
func (p *part) sum(n int) error {
	for _, h := range p.held[:n] {
		for i := 0; h.scale != 0 && i < len(p.regions); i++ {
			var err error
			if h.body, err = p.regions[i].add(h.body, h.scale); err != nil {
				return err
			}
		}
		h.recycle()
	}
	p.held = slices.Delete(p.held, 0, n)
	return nil
}

// step applies the sum of n pushes. Fewer than a whole step's get their mean
// applied at a lower rate, so that every push counts alike.
func (o *owner) step(p *part, n int, scale float32) {
	workers, opt := o.mesh.Workers(), o.Optimizer
	opt.ClipNorm = 0
	share := float32(n) / float32(workers)
	rate := o.Rate(o.FirstStep+int64(p.applied/workers)) * share
	p.applied, p.steps = p.applied+n, p.steps+1
	for _, r := range p.regions {
		r.step(opt, scale/share, int(o.FirstStep)+p.steps, rate)
	}
	if p.applied == o.Steps*workers {
		if o.unfinished--; o.unfinished == 0 {
			close(o.finished)
		}
	}
}

// answer sends the answers that the bound allows. All pushes of the steps that
// every worker has finished have been applied.
func (o *owner) answer(p *part) {
	complete := slices.Min(p.arrived)
	var common []byte
	for worker, arrived := range p.arrived {
		// The answer to the push of step s serves step s+1+lag.
		for ; p.answered[worker] < min(arrived, o.answers(), complete+o.Staleness-o.lag()); p.answered[worker]++ {
			if o.Staleness > 0 {
				o.mesh.Send(worker, p.newAnswer(worker))
				continue
			}
			if common == nil {
				common = p.newAnswer(0)
			}
			o.mesh.Send(worker, copyOf(common))
		}
	}
	mesh.Recycle(common)
}

func (p *part) newAnswer(audience int) []byte {
	data := newMessage(answer, p.bucket, 1, p.size)
	for _, r := range p.regions {
		data = r.appendAnswer(data, audience)
	}
	return data
}

// shareNorm tells all owners this one's part of the norm, once its whole slice is summed.
func (o *owner) shareNorm() {
	if o.summed++; o.summed < len(o.parts) {
		return
	}
	var squares float64
	for _, p := range o.parts {
		for _, r := range p.regions {
			squares += sumOfSquares(r.gradient())
		}
	}
	for worker := range o.mesh.Workers() {
		o.mesh.Send(worker, appendFloat64s(newMessage(norm, 0, 1, 2), squares))
	}
}

func (o *owner) receiveNorm(from int, squares float64) {
	if o.squares[from] = squares; len(o.squares) < o.mesh.Workers() {
		return
	}
	var total float64
	for worker := range o.mesh.Workers() {
		total += o.squares[worker]
	}
	o.summed = 0
	clear(o.squares)
	for _, p := range o.parts {
		o.step(p, o.mesh.Workers(), clipScale(o.Optimizer, total))
		o.answer(p)
	}
}

func clipScale(opt nn.Optimizer, squares float64) float32 {
	return float32(min(1, float64(opt.ClipNorm)/math.Sqrt(squares)))
}

// serveRows need not wait: the asker has had the answers that its step needs.
func (o *owner) serveRows(table *ownedRows, m message) (err error) {
	defer m.recycle()
	if table.listed, _, err = table.readRows(table.listed, m.body); err == nil {
		room := 1 + len(table.listed)*(1+table.sum.width)
		o.mesh.Send(m.from, table.appendWeights(newMessage(fetched, m.index, 1, room), table.listed))
	}
	return err
}
