package rounds

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/nn"
)

// setup is what stays the same through all rounds of an attempt.
type setup struct {
	folder runfolder.Folder
	run    runfolder.Run
	index  runfolder.Index
	// start is the untrained model. Its weights are round 0's, and are never changed.
	start *predictor.Predictor
	flops int64
	spans []span

	mu   sync.Mutex
	idle []*learner
}

// setups is shared by the process, since Beam keeps a DoFn for every slot and never tears one down.
var setups struct {
	sync.Mutex
	recent []*setup
}

const keptSetups = 4

func loadSetup(ctx context.Context, folder runfolder.Folder) (*setup, error) {
	setups.Lock()
	defer setups.Unlock()
	if i := slices.IndexFunc(setups.recent, func(s *setup) bool { return s.folder == folder }); i >= 0 {
		return setups.recent[i], nil
	}
	s := &setup{folder: folder}
	var err error
	if s.run, err = folder.ReadRun(ctx); err != nil {
		return nil, err
	}
	var found bool
	if s.index, found, err = folder.ReadIndex(ctx); err != nil {
		return nil, err
	}
	if !found && s.run.State != runfolder.Finished {
		return nil, fmt.Errorf("the decoded data in %s is gone: the same command will decode it again", folder.BlocksDir())
	}
	if s.start, err = predictor.Open(ctx, folder.StartPath()); err != nil {
		return nil, err
	}
	s.flops = s.start.Network.FLOPs()
	// Clipping needs the norm of the whole gradient, so one shard must hold it all.
	whole := s.train().Sync == job.SyncStep && s.train().ClipNorm > 0
	s.spans = cutShards(s.start.Network.Params(), len(s.start.Network.Weights()), whole)
	setups.recent = append(setups.recent[max(0, len(setups.recent)-keptSetups+1):], s)
	return s, nil
}

func (s *setup) train() job.Train { return s.run.Job.Train }

func (s *setup) schedule(c runfolder.Checkpoint) Schedule { return NewSchedule(s.run, c, s.flops) }

// spansOf gives the shards that follow c. A run keeps those that it began with.
func (s *setup) spansOf(c runfolder.Checkpoint) []span {
	if c.Round == 0 {
		return s.spans
	}
	spans := make([]span, len(c.Shards))
	for i, file := range c.Shards {
		spans[i] = span{file.Offset, file.Size}
	}
	return spans
}

// readShard gives shard i of c, in memory of its own.
func (s *setup) readShard(ctx context.Context, c runfolder.Checkpoint, i int) (runfolder.Shard, error) {
	sp, initial := s.spansOf(c)[i], s.start.Network.Weights()
	slots := s.train().InnerOptimizer().Slots()
	if c.Round == 0 {
		return runfolder.Shard{Weights: slices.Clone(sp.of(initial)), Optimizer: make([]float32, slots*sp.size)}, nil
	}
	shard, err := s.folder.ReadShard(ctx, c.Round, c.Shards[i])
	if err == nil && (sp.offset < 0 || sp.offset+sp.size > len(initial) || len(shard.Optimizer) != slots*sp.size) {
		err = fmt.Errorf("the checkpoint of round %d does not fit the model in %s", c.Round, s.folder.StartPath())
	}
	return shard, err
}

// restore puts c into flat vectors. state may be nil.
func (s *setup) restore(ctx context.Context, c runfolder.Checkpoint, weights, state []float32) error {
	for i, sp := range s.spansOf(c) {
		shard, err := s.readShard(ctx, c, i)
		if err != nil {
			return err
		}
		copy(sp.of(weights), shard.Weights)
		for slot := range len(state) / len(weights) {
			copy(sp.of(state[slot*len(weights):]), shard.Optimizer[slot*sp.size:])
		}
	}
	return nil
}

// predictorWith gives the model with these weights.
func (s *setup) predictorWith(weights []float32) *predictor.Predictor {
	return &predictor.Predictor{Network: s.start.Network.WithWeights(weights), Spec: s.start.Spec, ClassWeights: s.start.ClassWeights}
}

// span is a shard's place in the flat parameter vector.
type span struct{ offset, size int }

func (sp span) of(flat []float32) []float32 { return flat[sp.offset:][:sp.size] }

// cutShards cuts a vector of n parameters on row boundaries, whatever the number of workers.
func cutShards(params []nn.Param, n int, whole bool) []span {
	const leastSize, mostShards = 1 << 17, 64
	size := max(leastSize, n/mostShards)
	var spans []span
	start := 0
	for _, p := range params {
		row := max(1, p.Size())
		if len(p.Shape) > 1 && p.Shape[0] > 0 {
			row = max(1, p.Size()/p.Shape[0])
		}
		for !whole && n-start >= size*3/2 {
			cut := p.Offset + int(ceilDiv(int64(max(0, start+size-p.Offset)), int64(row)))*row
			if cut > p.Offset+p.Size() || cut >= n {
				break
			}
			spans, start = append(spans, span{start, cut - start}), cut
		}
	}
	return append(spans, span{start, n - start})
}
