package neural

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/nn"
)

// A workspace is the memory and the compiled plans that a running worker needs.
// Results never depend on what it did before, so workers share a few of them.
type workspace struct {
	// device is nil for our own kernels.
	device  nn.Device
	model   *nn.Model
	trainer *nn.Trainer
	feeder  *features.Feeder
	batch   blocks.Batch
	targets []float32
	// reader, if not nil, is open on this epoch.
	reader *blocks.Reader
	epoch  int64
	// peak is a lone worker's weights as they were at their best.
	weights, peak []float32
	// state is the inner optimiser's, for a worker that steps by itself. Others only give a gradient.
	state, gradient []float32
	// windowed is set if most of weights and gradient may never be written. They then lie in arenas.
	windowed bool
	arenas   []*learn.Arena
	// holds is set while weights and state are exactly these files, which then need no reading.
	holds []runfolder.ShardFile
}

func (t *training) takeWorkspace() (*workspace, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := len(t.idle) - 1; last >= 0 {
		ws := t.idle[last]
		t.idle = t.idle[:last]
		return ws, nil
	}
	if err := t.checkRoom(); err != nil {
		return nil, err
	}
	memory.Reclaim(t.weightBytes())
	device, err := backends.Device(t.settings.Backend(), t.workspaces)
	if err != nil {
		return nil, err
	}
	t.workspaces++
	ws := &workspace{device: device, feeder: t.start.Spec().NewFeeder(t.settings.Augment), windowed: t.windowed()}
	if device != nil {
		ws.feeder = t.start.Spec().NewByteFeeder(t.settings.Augment)
	}
	if ws.weights, err = ws.newVector(len(t.initial.Weights())); err != nil {
		return nil, err
	}
	t.copyInitial(ws.weights)
	return ws, t.newTrainer(ws)
}

func (t *training) newTrainer(ws *workspace) error {
	precision, err := nn.ParsePrecision(t.settings.Precision)
	if err == nil {
		ws.model = t.initial.WithWeights(ws.weights).WithPrecision(precision).On(ws.device)
		ws.trainer, err = nn.NewTrainer(ws.model, lossOf(t.start))
	}
	return err
}

// checkRoom counts only what a worker cannot do without: the first weights, and its own with their gradient
// and the optimiser's state. Under a window, that is what the whole model takes at the end.
func (t *training) checkRoom() error {
	vectors := 3 + t.optimizer.Slots()
	if t.windowed() {
		vectors = 2
	}
	parameters := len(t.initial.Weights())
	if err := memory.Check(fmt.Sprintf("training %d parameters", parameters), 4*int64(vectors*parameters)); err != nil {
		return fmt.Errorf("%w, or choose a smaller model (model.hidden, model.embedding)", err)
	}
	return nil
}

// allocate makes room for the state of an optimiser with so many slots or, for 0, for a gradient.
func (ws *workspace) allocate(slots int) (err error) {
	if len(ws.state) != slots*len(ws.weights) {
		ws.state = make([]float32, slots*len(ws.weights))
	}
	if slots == 0 && ws.gradient == nil {
		ws.gradient, err = ws.newVector(len(ws.weights))
	}
	return err
}

func (ws *workspace) newVector(size int) ([]float32, error) {
	if !ws.windowed {
		return make([]float32, size), nil
	}
	vector, arena, err := untouched(size)
	ws.arenas = append(ws.arenas, arena)
	return vector, err
}

func (t *training) windowed() bool { return t.settings.Sync == job.SyncServer && len(t.tables) > 0 }

func (ws *workspace) closeReader() {
	if ws.reader != nil {
		ws.reader.Close()
		ws.reader = nil
	}
}

func (t *training) returnWorkspace(ws *workspace) {
	ws.closeReader()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, ws)
}

// examples turns the batch that was last read into the network's input.
func (ws *workspace) examples() nn.Examples {
	b := &ws.batch
	ws.targets = ws.feeder.AppendTargets(ws.targets[:0], b.Features, b.Targets)
	inputs := ws.feeder.Feed(b.Features, b.Seeds)
	return nn.Examples{Inputs: inputs, Images: ws.feeder.Images(), Targets: ws.targets, Weights: b.Weights, Seeds: b.Seeds}
}

// vectors gives a shard's weights, and then each vector of its optimiser state.
func (ws *workspace) vectors(sp span) [][]float32 {
	vectors := [][]float32{sp.of(ws.weights)}
	for state := range slices.Chunk(ws.state, len(ws.weights)) {
		vectors = append(vectors, sp.of(state))
	}
	return vectors
}

// put copies a shard into its place.
func (ws *workspace) put(sp span, shard runfolder.Shard) {
	vectors := ws.vectors(sp)
	copy(vectors[0], shard.Weights)
	for slot, state := range vectors[1:] {
		copy(state, shard.Optimizer[slot*sp.Size:])
	}
}

// release frees all that only workers need.
func (t *training) release() {
	t.mu.Lock()
	for _, ws := range t.idle {
		ws.model.Release()
	}
	t.idle, t.workspaces = nil, 0
	t.mu.Unlock()
	t.loading.Lock()
	t.loaded = loadedCheckpoint{}
	t.loading.Unlock()
	memory.Reclaim(t.weightBytes())
}
