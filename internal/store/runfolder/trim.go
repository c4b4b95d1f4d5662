package runfolder

import (
	"context"
	"path"
	"slices"
)

// mostSpareWeights is the size of a model up to which a finished run keeps its
// spare checkpoints. They guard against damage, and then cost little.
const mostSpareWeights = 1 << 20

// Trim leaves of a run's checkpoints only what more epochs would need: the last, and the best one's weights.
func (f Folder) Trim(ctx context.Context, last Checkpoint) error {
	weights := 0
	for _, file := range last.Shards {
		weights += file.Size
	}
	if weights <= mostSpareWeights || last.Shards[0].holdsData() {
		return nil
	}
	kept := map[int][]ShardFile{last.Round: slices.Concat(last.Shards, last.Best.Shards)}
	if best := last.Best; best.Round != last.Round {
		files, err := f.keepWeights(ctx, best)
		if err != nil {
			return err
		}
		kept[best.Round] = files
	}
	return f.removeIf(ctx, func(name string) bool {
		files, needed := kept[roundOf(name)]
		listed := slices.ContainsFunc(files, func(file ShardFile) bool { return file.Name == path.Base(name) })
		return roundOf(name) > 0 && !listed && (!needed || path.Base(name) != manifestName)
	}, "checkpoints")
}

// keepWeights has the best round's manifest list its weights without the optimiser's state, and gives those files.
func (f Folder) keepWeights(ctx context.Context, best Best) (files []ShardFile, err error) {
	err = f.ReadBest(ctx, best, func(offset int, weights []float32) error {
		file, err := f.WriteShard(ctx, best.Round, offset, Shard{Weights: weights})
		files = append(files, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, f.WriteJSON(ctx, f.manifestPath(best.Round), Checkpoint{Position: best.Position, Shards: files, Trimmed: true})
}
