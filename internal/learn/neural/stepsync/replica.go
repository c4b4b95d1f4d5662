package stepsync

import (
	"context"
	"slices"

	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/nn"
)

// Replica is a worker's end of the exchange. It belongs to one goroutine, which
// calls Await, Begin and End for each step, and then Finish.
type Replica struct {
	config  Config
	mesh    *mesh.Mesh
	buckets []bucket
	owner   *owner
	weights []float32
	pusher  *pusher
	step    int

	// The channels have room for all that the protocol lets be under way.
	answers, fetched chan message
	statistics       []chan message
	// answered counts the answers for each bucket and owner.
	answered []int
	listed   []int
}

// Start begins a round from weights, which the replica keeps up to date from
// then on. Trainers are to put their gradient into grad. load fills in a piece of
// this worker's slice as the round finds it.
func Start(m *mesh.Mesh, c Config, weights, grad []float32, load func(Piece) error) (*Replica, error) {
	buckets, workers := cutBuckets(c.Params, m.Workers()), m.Workers()
	own, err := newOwner(m, c, buckets, load)
	if err != nil {
		return nil, err
	}
	r := &Replica{
		config: c, mesh: m, buckets: buckets, weights: weights,
		owner: own, pusher: newPusher(m, c, buckets, weights, grad),
		answers: make(chan message, (c.lag()+1)*len(buckets)*workers), fetched: make(chan message, workers),
		answered: make([]int, len(buckets)*workers),
	}
	for range workers {
		r.statistics = append(r.statistics, make(chan message, 2))
	}
	m.Serve(r.route)
	return r, nil
}

func (r *Replica) route(from int, data []byte) error {
	m, err := parse(from, data)
	if err != nil {
		return err
	}
	var inbox chan message
	switch m.kind {
	case answer:
		inbox = r.answers
	case fetched:
		inbox = r.fetched
	case statistics:
		inbox = r.statistics[from]
	default:
		return r.owner.handle(m)
	}
	select {
	case inbox <- m:
		return nil
	default:
		return compress.ErrMalformed
	}
}

func (r *Replica) receive(inbox chan message) (message, error) {
	select {
	case m := <-inbox:
		return m, nil
	case <-r.mesh.Context().Done():
		return message{}, context.Cause(r.mesh.Context())
	}
}

// Await waits until the weights are as fresh as the next step needs. They change
// only here and in fetching, so never under a pass that reads them.
func (r *Replica) Await() error {
	for len(r.answers) > 0 || slices.Min(r.answered) < r.step-r.config.lag() {
		m, err := r.receive(r.answers)
		if err != nil {
			return err
		}
		if err := r.install(m); err != nil {
			return err
		}
	}
	return nil
}

func (r *Replica) install(m message) (err error) {
	defer m.recycle()
	if m.index >= len(r.buckets) {
		return compress.ErrMalformed
	}
	r.answered[m.index*r.mesh.Workers()+m.from]++
	for _, region := range r.buckets[m.index].parts[m.from] {
		switch codec := r.config.codecFor(region); {
		case region.param.Kind == nn.Rows:
			m.body, err = r.installRows(region, m.body)
		case codec == compress.Exact{}:
			m.body, err = compress.Exact{}.Read(region.of(r.weights), m.body)
		default:
			m.body, err = codec.Add(region.of(r.weights), m.body, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Replica) installRows(table region, body []byte) (rest []byte, err error) {
	r.listed, body, err = table.readRows(r.listed, body)
	for i, width := 0, table.width(); err == nil && i < len(r.listed); i++ {
		start := r.listed[i]
		if r.config.Place != nil {
			start = r.config.Place(start)
		}
		body, err = compress.Exact{}.Read(r.weights[start:][:width], body)
	}
	return body, err
}

// Begin starts a step in which this worker has that portion of the examples, and
// returns what its trainer must be given. If the portion is 0, End follows at once.
// BatchNorm uses the examples of the workers in together, if there are several.
func (r *Replica) Begin(portion float32, together []int) nn.Sharing {
	r.pusher.begin(portion)
	s := nn.Sharing{Ready: r.pusher.ready, Row: r.pusher.addRow}
	if r.config.Server {
		s.Fetch = r.fetch
	}
	if len(together) > 1 {
		s.Sum = func(values []float64) error { return r.sum(values, together) }
	}
	return s
}

// End pushes what is left of the step's gradient.
func (r *Replica) End() {
	r.pusher.end()
	r.step++
}

// Finish waits for the others' last pushes, and returns this worker's slice,
// which lasts only as long as r can be reached.
func (r *Replica) Finish() ([]Piece, error) {
	select {
	case <-r.owner.finished:
		return r.owner.pieces, nil
	case <-r.mesh.Context().Done():
		return nil, context.Cause(r.mesh.Context())
	}
}

func (r *Replica) fetch(starts []int) error {
	if len(starts) == 0 {
		return nil
	}
	tables, asked := r.buckets[len(r.buckets)-1], 0
	table := tables.tableAt(starts[0])
	for owner, regions := range tables.parts {
		if rows := regions[table].among(starts); len(rows) > 0 {
			r.mesh.Send(owner, regions[table].appendRows(newMessage(fetch, table, 1, 1+len(rows)), rows))
			asked++
		}
	}
	for range asked {
		m, err := r.receive(r.fetched)
		if err != nil {
			return err
		}
		if _, err := r.installRows(tables.parts[m.from][table], m.body); err != nil {
			return err
		}
		m.recycle()
	}
	return nil
}

// sum adds in worker order, so that all get the same bits.
func (r *Replica) sum(values []float64, workers []int) error {
	for _, worker := range workers {
		r.mesh.Send(worker, appendFloat64s(newMessage(statistics, 0, 1, 2*len(values)), values...))
	}
	clear(values)
	for _, worker := range workers {
		m, err := r.receive(r.statistics[worker])
		if err != nil {
			return err
		}
		if err := addFloat64s(values, m.body); err != nil {
			return err
		}
		m.recycle()
	}
	return nil
}
