package runfolder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/safetensors"
)

// keptRounds is how many of the latest checkpoints stay, beside the best.
const keptRounds = 3

// TypicalCheckpoints is how many a folder holds as a rule: those, the best, and one being written.
const TypicalCheckpoints = keptRounds + 2

// Checkpoint is a round's manifest: all that is needed to go on from there. The
// zero value is round 0, the untrained model.
type Checkpoint struct {
	Position
	Segment Segment `json:"segment"`
	// Unvalidated is set until the next round's workers have scored these weights.
	Unvalidated bool `json:"unvalidated,omitempty"`
	// Stopped is set when patience ran out.
	Stopped bool `json:"stopped,omitempty"`
	Best    Best `json:"best,omitzero"`
	// Baseline has the held-out figures of a guess, once any weights have been validated.
	Baseline map[string]float64 `json:"baseline,omitempty"`
	Shards   []ShardFile        `json:"shards"`
}

// Position counts what has been done since the run began.
type Position struct {
	Round    int   `json:"round"`
	Step     int64 `json:"step"`
	Examples int64 `json:"examples"`
}

// Segment is a stretch of a run with one schedule. More epochs or other workers begin a new one.
type Segment struct {
	Start Position `json:"start"`
	// Epochs is where the segment ends, counted from the run's beginning.
	Epochs  int `json:"epochs"`
	Workers int `json:"workers"`
	Rounds  int `json:"rounds"`
	// Growing is set if rounds of several epochs are short at first, not all alike.
	Growing bool `json:"growing,omitempty"`
}

// Best is the round whose weights scored best, or the latest without validation.
type Best struct {
	Position
	Figures map[string]float64 `json:"validation,omitempty"`
	// Shards is set for weights from before the round's end, which lie beside the round's own.
	Shards []ShardFile `json:"shards,omitempty"`
}

// ShardFile locates a stored part of the flat parameter vector.
type ShardFile struct {
	Name   string `json:"file"`
	Offset int    `json:"offset"`
	Size   int    `json:"size"`
}

// Shard is the contents of a ShardFile.
type Shard struct {
	Weights []float32
	// Optimizer is the inner optimiser's state, one vector like Weights after another.
	Optimizer []float32
	// Momentum is the outer optimiser's state, empty while it has not been used.
	Momentum []float32
	// Data takes the place of all three for a learner with a format of its own.
	Data []byte
}

func roundDir(round int) string { return fmt.Sprintf("round-%06d", round) }

// shardName holds a checksum, so a stale job cannot replace a shard with other bytes.
func shardName(offset int, data []byte) string {
	return fmt.Sprintf("shard-%010d-%016x.safetensors", offset, mix.Bytes(data))
}

// WriteShard stores the shard that begins at offset.
func (f Folder) WriteShard(ctx context.Context, round, offset int, s Shard) (ShardFile, error) {
	tensors := map[string]nn.Tensor{}
	for name, values := range map[string][]float32{"weights": s.Weights, "optimizer": s.Optimizer, "momentum": s.Momentum} {
		if len(values) > 0 {
			tensors[name] = nn.Tensor{Shape: []int{len(values)}, Floats: values}
		}
	}
	data, err := safetensors.Marshal(tensors, nil)
	if err != nil {
		return ShardFile{}, err
	}
	file := ShardFile{Name: shardName(offset, data), Offset: offset, Size: len(s.Weights)}
	return file, storage.WriteFile(ctx, f.path("checkpoints", roundDir(round), file.Name), data)
}

func dataName(data []byte) string { return fmt.Sprintf("state-%016x.bin", mix.Bytes(data)) }

// WriteData stores a shard that is only Data.
func (f Folder) WriteData(ctx context.Context, round int, data []byte) (ShardFile, error) {
	file := ShardFile{Name: dataName(data), Size: len(data)}
	return file, storage.WriteFile(ctx, f.path("checkpoints", roundDir(round), file.Name), data)
}

// ReadShard reads a shard and verifies its checksum.
func (f Folder) ReadShard(ctx context.Context, round int, file ShardFile) (Shard, error) {
	path := f.path("checkpoints", roundDir(round), storage.Base(file.Name))
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return Shard{}, err
	}
	if strings.HasSuffix(file.Name, ".bin") && dataName(data) == file.Name {
		return Shard{Data: data}, nil
	}
	if shardName(file.Offset, data) != file.Name {
		return Shard{}, fmt.Errorf("%s %w: its checksum is wrong", path, jsonfile.ErrDamaged)
	}
	tensors, _, err := safetensors.Unmarshal(data)
	if err != nil || len(tensors["weights"].Floats) != file.Size {
		return Shard{}, fmt.Errorf("%s %w: it does not match its manifest", path, jsonfile.ErrDamaged)
	}
	return Shard{Weights: tensors["weights"].Floats, Optimizer: tensors["optimizer"].Floats, Momentum: tensors["momentum"].Floats}, nil
}

func (f Folder) manifestPath(round int) string {
	return f.path("checkpoints", roundDir(round), "manifest.json")
}

// ReadCheckpoint reads the manifest of a round.
func (f Folder) ReadCheckpoint(ctx context.Context, round int) (Checkpoint, error) {
	c, err := jsonfile.Read[Checkpoint](ctx, f.manifestPath(round))
	if err == nil && (c.Round != round || len(c.Shards) == 0) {
		err = fmt.Errorf("%s %w: it does not describe round %d", f.manifestPath(round), jsonfile.ErrDamaged, round)
	}
	return c, err
}

// Commit writes c's manifest and removes the checkpoints that are no longer needed.
func (f Folder) Commit(ctx context.Context, c Checkpoint) error {
	if err := f.WriteJSON(ctx, f.manifestPath(c.Round), c); err != nil {
		return err
	}
	// Each kept round keeps its best round too, in case the run falls back on it.
	oldest, bests := c.Round-keptRounds+1, []int{c.Best.Round}
	for round := max(oldest, 1); round < c.Round; round++ {
		if earlier, err := f.ReadCheckpoint(ctx, round); err == nil {
			bests = append(bests, earlier.Best.Round)
		}
	}
	return f.removeIf(ctx, func(name string) bool {
		round := roundOf(name)
		return round > 0 && round < oldest && !slices.Contains(bests, round)
	}, "checkpoints")
}

// roundOf gives the round that a file of ours belongs to, else 0.
func roundOf(name string) (round int) {
	if checkpointFiles.MatchString(name) {
		_, _ = fmt.Sscanf(name, "checkpoints/round-%d/", &round)
	}
	return round
}

func (f Folder) committedRounds(ctx context.Context) ([]int, error) {
	names, err := f.Names(ctx, "checkpoints")
	var rounds []int
	for _, name := range names {
		if round := roundOf(name); round > 0 && strings.HasSuffix(name, "/manifest.json") {
			rounds = append(rounds, round)
		}
	}
	slices.Sort(rounds)
	return rounds, err
}

// Latest finds the newest checkpoint that is whole, along with the weights that
// it counts as best. It also lists what was wrong with any newer one.
func (f Folder) Latest(ctx context.Context) (c Checkpoint, damaged []error, err error) {
	rounds, err := f.committedRounds(ctx)
	if err != nil {
		return c, nil, err
	}
	for _, round := range slices.Backward(rounds) {
		c, err = f.verify(ctx, round)
		if best := c.Best; err == nil && best.Round != 0 && best.Position != c.Position {
			_, err = f.ReadBest(ctx, best)
		}
		if !missing(err) && !errors.Is(err, jsonfile.ErrDamaged) {
			return c, damaged, err
		}
		damaged = append(damaged, err)
	}
	return Checkpoint{}, damaged, nil
}

// ReadBest reads the weights that scored best, by the offset of each shard.
func (f Folder) ReadBest(ctx context.Context, best Best) (map[int][]float32, error) {
	c, err := f.ReadCheckpoint(ctx, best.Round)
	if best.Shards != nil {
		c.Shards = best.Shards
	}
	shards := map[int][]float32{}
	for i := 0; err == nil && i < len(c.Shards); i++ {
		var shard Shard
		shard, err = f.ReadShard(ctx, best.Round, c.Shards[i])
		shards[c.Shards[i].Offset] = shard.Weights
	}
	return shards, err
}

func (f Folder) verify(ctx context.Context, round int) (Checkpoint, error) {
	c, err := f.ReadCheckpoint(ctx, round)
	for i := 0; err == nil && i < len(c.Shards); i++ {
		_, err = f.ReadShard(ctx, round, c.Shards[i])
	}
	return c, err
}

// Rewind removes all that comes after round, damaged or never committed.
func (f Folder) Rewind(ctx context.Context, round int) error {
	if err := f.CheckClaim(ctx); err != nil {
		return err
	}
	return f.removeIf(ctx, func(name string) bool { return roundOf(name) > round }, "checkpoints")
}
