package learners_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// This file is a whole learner, and this is its line in the table.
func init() { learners.Table["means"] = means{} }

// means tells two classes apart by which one's column means lie nearer. Its state
// is a shard for each class, with a count and a sum for each column, all whole numbers.
type means struct{}

const (
	classes = 2
	// unit is 1 in the fixed point of the sums.
	unit = 256
)

func (means) Features(_ context.Context, j job.Job) (features.Options, *features.Spec, error) {
	return features.Options{Data: j.Data}, nil, nil
}

func (means) Resolve(_ context.Context, j job.Job, _ *features.Spec) (job.Job, error) {
	j.Train.Epochs, j.Train.BatchSize = cmp.Or(j.Train.Epochs, 1), 1
	return j, nil
}

func (means) Start(_ context.Context, _ job.Job, spec *features.Spec) (model.Scorer, error) {
	return nearest(spec, nil)
}

func (means) Open(run *learn.Run) (learn.Trainer, error) {
	return meansTrainer{run, len(run.Start.Spec().Columns)}, nil
}

// nearest writes the rule as a linear model, which it is.
func nearest(spec *features.Spec, sums map[int][]float32) (model.Scorer, error) {
	linear, err := architecture.Build(architecture.Design{Preset: "linear"}, spec.Inputs(), architecture.Head{Outputs: 1}, 0)
	if err != nil {
		return nil, err
	}
	clear(linear.Weights())
	slopes, bias := linear.Weights()[linear.Params()[0].Offset:], &linear.Weights()[linear.Params()[1].Offset]
	for class := range len(sums) {
		sign, count := float32(2*class-1), max(sums[class][0], 1)
		for i, sum := range sums[class][1:] {
			mean := sum / unit / count
			slopes[i] += sign * mean
			*bias -= sign * mean * mean / 2
		}
	}
	return network.New(linear, spec, nil), nil
}

// meansTrainer follows the schedule, so Advance is that of its Run.
type meansTrainer struct {
	*learn.Run
	columns int
}

func (m meansTrainer) Next(from runfolder.Checkpoint) learn.Round {
	return m.Schedule(from).Next(from, classes)
}

func (m meansTrainer) Describe() learn.Summary {
	return learn.Summary{Model: "column means", Method: "summed", Parameters: classes * m.columns, Trainable: classes * m.columns}
}

func (m meansTrainer) Work(ctx context.Context, task learn.Task) (updates []learn.Update, report learn.Report, err error) {
	var batch blocks.Batch
	if task.From.Unvalidated {
		scorer, err := m.Model(ctx, runfolder.Best{Position: task.From.Position})
		if err != nil {
			return nil, report, err
		}
		if report.Validation, err = m.Validate(ctx, task, scorer, &batch); err != nil || task.Round.Shards == 0 {
			return nil, report, err
		}
	}
	sums := [classes][]float32{make([]float32, 1+m.columns), make([]float32, 1+m.columns)}
	for _, share := range m.Schedule(task.From).Shares(task.From.Round+1, task.Worker) {
		reader := m.Epoch(share.Epoch)
		err := reader.Read(ctx, &batch, share.From, share.To, share.To)
		reader.Close()
		if err != nil {
			return nil, report, err
		}
		for row, record := range batch.Features {
			sum := sums[int(batch.Targets[row])]
			sum[0]++
			for i := range m.columns {
				sum[1+i] += float32(int(unit * math.Float32frombits(binary.LittleEndian.Uint32(record[4*i:]))))
			}
		}
		report.Examples += share.Size()
	}
	for _, sum := range sums {
		updates = append(updates, learn.Update{Sums: []learn.Sum{learn.NewSum(nil, sum, learn.Float32)}})
	}
	return updates, report, nil
}

func (m meansTrainer) Load(ctx context.Context, from runfolder.Checkpoint, class int) (runfolder.Shard, error) {
	if from.Round == 0 {
		return runfolder.Shard{Weights: make([]float32, 1+m.columns)}, nil
	}
	return m.Folder.ReadShard(ctx, from.Round, from.Shards[class])
}

func (m meansTrainer) Apply(ctx context.Context, from runfolder.Checkpoint, class int, shard runfolder.Shard, sum learn.Update, _ *trace.Timer) (runfolder.ShardFile, error) {
	for i, n := range sum.Sums[0].Values() {
		shard.Weights[i] += n
	}
	return m.Folder.WriteShard(ctx, from.Round+1, class, shard)
}

func (m meansTrainer) Model(ctx context.Context, best runfolder.Best) (model.Scorer, error) {
	sums := map[int][]float32{}
	err := m.Folder.ReadBest(ctx, best, func(class int, weights []float32) error {
		sums[class] = weights
		return nil
	})
	if err != nil {
		return nil, err
	}
	return nearest(m.Start.Spec(), sums)
}
