package rounds

import (
	"context"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

// These stand in for an engine, so that a test can choose where each worker of a run's first round runs.

// Work gives a worker's encoded updates.
func Work(ctx context.Context, folder runfolder.Folder, peers job.Peers, worker int) ([]byte, error) {
	s, err := loadSetup(ctx, folder)
	if err != nil {
		return nil, err
	}
	updates, err := (&workerFn{Folder: folder, Peers: peers}).work(ctx, task{worker, plan{Round: s.trainer.Next(runfolder.Checkpoint{})}})
	if err != nil {
		return nil, err
	}
	return coder.Marshal(updates)
}

// Combine writes the shards that follow from what the workers gave.
func Combine(ctx context.Context, folder runfolder.Folder, outputs [][]byte) (files []runfolder.ShardFile, err error) {
	var combiner sumFn
	byKey := map[int64]update{}
	for _, output := range outputs {
		held, err := coder.Unmarshal[[]update](output)
		if err != nil {
			return nil, err
		}
		for _, u := range held {
			byKey[u.key()] = combiner.AddInput(byKey[u.key()], u)
		}
	}
	byShard := map[int][]update{}
	for _, sum := range byKey {
		byShard[sum.Shard] = append(byShard[sum.Shard], combiner.ExtractOutput(sum))
	}
	files = make([]runfolder.ShardFile, len(byShard))
	for i := 0; err == nil && i < len(files); i++ {
		var r result
		var total update
		var held parameters
		for _, u := range byShard[i] {
			total.add(u)
		}
		if held, err = newShardFn(folder).load(ctx, total); err == nil {
			r, err = newShardFn(folder).apply(ctx, held, total)
		}
		files[i] = r.File
	}
	return files, err
}
