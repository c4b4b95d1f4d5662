package runfolder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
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
	// Trimmed is set once only the best weights are left of it, so that no run can go on from here.
	Trimmed bool `json:"trimmed,omitempty"`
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
	// Rounds counts the times that the workers merge. Under sync: periodic most are within a round:
	// Merged counts those so far, and Apart is set once the workers could not meet, and each takes a round.
	Rounds int  `json:"rounds"`
	Merged int  `json:"merged,omitempty"`
	Apart  bool `json:"apart,omitempty"`
	// Growing is set if rounds of several epochs are short at first, not all alike.
	Growing bool `json:"growing,omitempty"`
	// Lanes is set if each worker keeps to its own part of an epoch, and so of the blocks.
	Lanes bool `json:"lanes,omitempty"`
}

// Best is the round whose weights scored best, or the latest without validation.
type Best struct {
	Position
	Figures map[string]float64 `json:"validation,omitempty"`
	// Shards is set for weights from before the round's end, which lie beside the round's own.
	Shards []ShardFile `json:"shards,omitempty"`
}

func roundDir(round int) string { return fmt.Sprintf("round-%06d", round) }

const manifestName = "manifest.json"

func (f Folder) manifestPath(round int) string {
	return f.path("checkpoints", roundDir(round), manifestName)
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
		if round := roundOf(name); round > 0 && strings.HasSuffix(name, "/"+manifestName) {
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
		if c, err = f.verify(ctx, round); c.Trimmed {
			continue
		}
		if best := c.Best; err == nil && best.Round != 0 && best.Position != c.Position {
			err = f.ReadBest(ctx, best, func(int, []float32) error { return nil })
		}
		if !missing(err) && !errors.Is(err, jsonfile.ErrDamaged) {
			return c, damaged, err
		}
		damaged = append(damaged, err)
	}
	return Checkpoint{}, damaged, nil
}

// ReadBest reads the weights that scored best, one shard after another.
func (f Folder) ReadBest(ctx context.Context, best Best, visit func(offset int, weights []float32) error) error {
	c, err := f.ReadCheckpoint(ctx, best.Round)
	if best.Shards != nil {
		c.Shards = best.Shards
	}
	for i := 0; err == nil && i < len(c.Shards); i++ {
		var shard Shard
		if shard, err = f.ReadShard(ctx, best.Round, c.Shards[i]); err == nil {
			err = visit(c.Shards[i].Offset, shard.Weights)
		}
	}
	return err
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
