package ensemble

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/kernels"
)

// Forest is the learner of a random forest or, with Single, of one tree on all rows and fields.
type Forest struct {
	learner
	Single bool
}

// Resolve implements [learn.Learner].
func (f Forest) Resolve(_ context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	const trees, mostLeaves, mostSingleLeaves = 100, 1 << 13, 1 << 10
	m := &j.Model
	if f.Single && m.Trees > 1 {
		return j, errors.New("the model tree is one tree: leave out `model.trees`, or choose forest")
	}
	if err := check(j, spec, "model.from", "train.learning_rate", "train.patience"); err != nil {
		return j, err
	}
	leaves := int(min(max(spec.Rows, 2), mostLeaves))
	if f.Single {
		m.Trees = 1
	}
	if f.Single && m.Depth == 0 {
		// Nothing averages out the noise that a lone tree learns.
		leaves = min(int(math.Sqrt(float64(spec.Rows)*float64(spec.Label.Scores())))+2, mostSingleLeaves)
	}
	m.Trees, m.Leaves = cmp.Or(m.Trees, trees), cmp.Or(m.Leaves, leaves)
	return j, nil
}

// Start implements [learn.Learner].
func (Forest) Start(_ context.Context, _ job.Job, spec *features.Spec) (model.Scorer, error) {
	// doubt is added to each class's share, so that no class is ever ruled out.
	const doubt = 1e-4
	if classes := len(spec.Label.Classes); classes > 0 {
		return untrained(spec, trees.Shares, slices.Repeat([]float32{doubt / float32(classes)}, classes))
	}
	return untrained(spec, trees.Plain, []float32{0})
}

type forestry struct {
	*training
	single bool

	loading sync.Mutex
	// table has all examples, for all workers of the process.
	table *table
}

// Open implements [learn.Learner].
func (f Forest) Open(run *learn.Run) (learn.Trainer, error) {
	t, err := newTraining(run)
	if err != nil {
		return nil, err
	}
	t.PassFLOPs = float64(10_000 + 500*len(t.fields))
	return &forestry{training: t, single: f.Single}, nil
}

func (f *forestry) Describe() learn.Summary {
	if f.single {
		return f.describe("one tree", "on all rows", 1, len(f.start.Base))
	}
	return f.describe("trees", "each on a sample of the rows", f.Record.Job.Model.Trees, len(f.start.Base))
}

func (f *forestry) Model(ctx context.Context, best runfolder.Best) (model.Scorer, error) {
	grown, err := f.grown(ctx, best.Round)
	if err != nil {
		return nil, err
	}
	for i := range grown {
		grown[i].Scale(1 / float64(len(grown)))
	}
	return trees.New(f.ensemble(grown), f.start.Link, f.start.Spec())
}

func (f *forestry) Work(ctx context.Context, task learn.Task) (_ []learn.Update, r learn.Report, err error) {
	if task.Round.Shards == 0 {
		r, err = f.ValidateLast(ctx, f, task)
		return nil, r, err
	}
	r.Passes = f.End(task.From)
	count, workers := int(r.Passes-task.From.Step), task.Round.Workers
	first := count * task.Worker / workers
	grown := make([]trees.Tree, count*(task.Worker+1)/workers-first)
	if len(grown) == 0 {
		return nil, r, nil
	}
	tb, err := f.load(ctx, task)
	if err != nil {
		return nil, r, err
	}
	var reporting sync.Mutex
	report := func(examples int, loss float64) error {
		reporting.Lock()
		defer reporting.Unlock()
		r.Examples, r.LossSum = r.Examples+int64(examples), r.LossSum+loss*float64(examples)
		return task.Progress(ctx, r)
	}
	var group errgroup.Group
	group.SetLimit(kernels.Threads())
	for i := range grown {
		group.Go(func() error {
			c := f.newCART(tb, task.From.Step+int64(first+i))
			if err := c.grow(func() error { return report(0, 0) }); err != nil {
				return err
			}
			grown[i] = c.tree
			return report(tb.rows, c.loss())
		})
	}
	err = group.Wait()
	runtime.KeepAlive(tb)
	return []learn.Update{task.Part(trees.AppendTrees(nil, grown))}, r, err
}

func (f *forestry) load(ctx context.Context, task learn.Task) (*table, error) {
	f.loading.Lock()
	defer f.loading.Unlock()
	if f.table != nil {
		return f.table, nil
	}
	tb, err := f.newTable(ctx, 0, f.Index.Training.Rows(), 0)
	if err == nil {
		err = f.fill(ctx, task, tb, nil)
	}
	if err == nil {
		f.table = tb
	}
	return tb, err
}

// newCART readies the tree of that number.
func (f *forestry) newCART(tb *table, number int64) *cart {
	// mostDraws bounds a tree's time and memory, and is hundreds of rows for each leaf.
	const mostDraws = 1 << 22
	m, width := f.Record.Job.Model, len(f.start.Base)
	c := &cart{
		table: tb, classWeights: f.classWeights, width: width, leaves: m.Leaves, depth: mostDepth(m), tried: len(tb.bins),
		random: rand.New(rand.NewPCG(f.seed, uint64(number))), sums: make([]float64, 256*width), left: make([]float64, width),
	}
	for field := range tb.bins {
		c.fields = append(c.fields, field)
	}
	if !f.single && len(f.classWeights) > 0 {
		c.tried = max(1, int(math.Round(math.Sqrt(float64(c.tried)))))
	}
	// The rows are in no order, so any stretch of them is a fair sample.
	rows := min(tb.rows, mostDraws)
	first, times := c.random.IntN(tb.rows-rows+1), make([]uint8, rows)
	for i := range times {
		if !f.single {
			i = c.random.IntN(rows)
		}
		times[i]++
	}
	for i, n := range times {
		slab, row := &tb.slabs[(first+i)/slabRows], (first+i)%slabRows
		d := draw{cells: &slab.cells[row*tb.stride+gradientBytes], weight: float32(n) * slab.weight(row), value: slab.targets[row]}
		if len(f.classWeights) > 0 {
			d.class, d.value = int32(d.value), 1
		}
		if d.weight > 0 {
			c.draws = append(c.draws, d)
		}
	}
	return c
}
