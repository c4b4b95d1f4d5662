package stepsync

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/nn"
)

// owner serves a worker's slice. It runs on the goroutines that receive.
type owner struct {
	Config
	mesh *mesh.Mesh
	// pieces lie in arena.
	pieces []Piece
	arena  *learn.Arena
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

func newOwner(m *mesh.Mesh, c Config, buckets []bucket, load func(Piece) error) (*owner, error) {
	o := &owner{Config: c, mesh: m, finished: make(chan struct{}), unfinished: len(buckets), squares: map[int]float64{}}
	if err := o.makeRoom(buckets); err != nil {
		return nil, err
	}
	for i, b := range buckets {
		p := &part{bucket: i, arrived: make([]int, m.Workers()), answered: make([]int, m.Workers())}
		for _, r := range b.parts[m.Worker()] {
			piece := Piece{r.offset, learn.Take[float32](o.arena, r.size), learn.Take[float32](o.arena, c.Optimizer.Slots()*r.size)}
			if err := load(piece); err != nil {
				return nil, err
			}
			o.pieces = append(o.pieces, piece)
			if b.holdsRows() {
				table := &ownedRows{region: r, Piece: piece, codec: c.codecFor(r), sum: newRowSum(r.width()), broadcast: !c.Server}
				p.regions, o.tables = append(p.regions, table), append(o.tables, table)
			} else {
				p.regions, p.size = append(p.regions, o.newRange(r, piece)), p.size+r.size
			}
		}
		o.parts = append(o.parts, p)
	}
	return o, nil
}

func (o *owner) makeRoom(buckets []bucket) (err error) {
	var bytes, pieces int64
	for _, b := range buckets {
		for _, r := range b.parts[o.mesh.Worker()] {
			bytes, pieces = bytes+4*int64((1+o.Optimizer.Slots())*r.size), pieces+2
		}
	}
	memory.Reclaim(bytes) // the slice of the round before
	o.arena, err = learn.NewArena(bytes, pieces)
	return err
}

func (o *owner) newRange(r region, p Piece) *ownedRange {
	owned := &ownedRange{region: r, Piece: p, codec: o.codecFor(r), sum: make([]float32, r.size), shown: p.Weights}
	if owned.late = r.param.Kind == nn.Dense && (o.Staleness > 0 || owned.codec == compress.Threshold{}); owned.late {
		owned.shown = slices.Clone(p.Weights)
	}
	if owned.codec != (compress.Exact{}) {
		owned.change = make([]float32, r.size)
		for range o.audiences() {
			owned.known = append(owned.known, slices.Clone(p.Weights))
		}
	}
	return owned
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

// receivePush steps whenever it holds as many pushes as there are workers,
// whoever sent them, so a slow worker does not keep the others from learning.
// With a bound of 0, those are always the pushes of one step.
func (o *owner) receivePush(p *part, m message) error {
	p.held = append(p.held, heldPush{m, p.arrived[m.from]})
	p.arrived[m.from]++
	if n := len(p.held); n == o.mesh.Workers() || o.overdue(p) {
		if err := p.sum(); err != nil {
			return err
		}
		if o.clipsTogether() {
			o.shareNorm()
			return nil
		}
		o.step(p, n, 1)
	}
	o.answer(p)
	return nil
}

// overdue reports whether the pushes that are held keep back an answer or the round's end.
func (o *owner) overdue(p *part) bool {
	arrived, applied := slices.Min(p.arrived), p.appliedSteps()
	for worker := range p.arrived {
		if o.answerable(p, worker, arrived) > o.answerable(p, worker, applied) {
			return true
		}
	}
	return arrived == o.Steps
}

// appliedSteps counts the steps whose pushes have all been applied.
func (p *part) appliedSteps() int {
	steps := slices.Min(p.arrived)
	for _, h := range p.held {
		steps = min(steps, h.step)
	}
	return steps
}

// answerable is how many of a worker's pushes the bound lets be answered once so
// many steps are applied. The answer to the push of step s serves step s+1+lag.
func (o *owner) answerable(p *part, worker, applied int) int {
	return min(p.arrived[worker], o.answers(), applied+o.Staleness-o.lag())
}

// sum adds up the pushes that are held, in worker order.
func (p *part) sum() error {
	slices.SortStableFunc(p.held, func(a, b heldPush) int { return cmp.Compare(a.from, b.from) })
	for _, h := range p.held {
		for i := 0; h.scale != 0 && i < len(p.regions); i++ {
			var err error
			if h.body, err = p.regions[i].add(h.body, h.scale); err != nil {
				return err
			}
		}
		h.recycle()
	}
	p.held = slices.Delete(p.held, 0, len(p.held))
	return nil
}

// step applies the sum of n pushes. Fewer than a whole step's are scaled up to
// a whole step's noise, which Adam divides by, and the rate is scaled down to match.
func (o *owner) step(p *part, n int, clip float32) {
	workers := o.mesh.Workers()
	share := float32(n) / float32(workers)
	root := float32(math.Sqrt(float64(share)))
	p.steps++
	s := step{
		optimizer: o.Optimizer, number: int(o.FirstStep) + p.steps, scale: clip / root,
		rate: o.Rate(o.FirstStep+int64(p.applied/workers)) * root, ahead: o.lookahead() / share,
	}
	s.optimizer.ClipNorm, s.optimizer.WeightDecay = 0, o.Optimizer.WeightDecay*root
	for _, r := range p.regions {
		r.apply(s)
	}
	if p.applied += n; p.applied == o.Steps*workers {
		if o.unfinished--; o.unfinished == 0 {
			close(o.finished)
		}
	}
}

// answer sends the answers that the bound allows.
func (o *owner) answer(p *part) {
	applied := p.appliedSteps()
	var common []byte
	for worker := range p.answered {
		for ; p.answered[worker] < o.answerable(p, worker, applied); p.answered[worker]++ {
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
