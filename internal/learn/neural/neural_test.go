package neural

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/nn"
)

func TestOuterMomentumSparesStatistics(t *testing.T) {
	params := []nn.Param{{Shape: []int{1}}, {Shape: []int{1}, Offset: 1, Kind: nn.Statistic}}
	outer, sp := changes{params: params, rate: 1, momentum: 0.5}, span{0, 2}
	shard := runfolder.Shard{Weights: []float32{10, 10}, Optimizer: []float32{0, 0}}
	for range 2 {
		// One worker with a quarter of the examples moves both values by 4; the others stand still.
		w := worker{local: &workspace{weights: []float32{shard.Weights[0] + 4, shard.Weights[1] + 4}, state: []float32{8, 0}}}
		outer.apply(&shard, sp, outer.contribute(w, sp, shard, 0.25), 0)
	}
	// Nesterov steps by 1 + 0.5×1, then by 1 + 0.5×1.5.
	if !slices.Equal(shard.Weights, []float32{13.25, 12}) || !slices.Equal(shard.Optimizer, []float32{0, 0}) {
		t.Errorf("got %+v", shard)
	}
}

func TestOnlyTouchedRowsTravelAndEachIsTheMeanOfItsWorkers(t *testing.T) {
	params := []nn.Param{{Shape: []int{3, 1}, Kind: nn.Rows}}
	outer, sp := changes{params: params, optimizer: nn.Optimizer{Kind: nn.AdamW}, workers: 4, gain: 1, rate: 1}, span{0, 3}
	shard := runfolder.Shard{Weights: []float32{1, 2, 3}, Optimizer: []float32{5, 5, 5, 1, 1, 1}}
	var sum learn.Update
	for _, ws := range []workspace{
		{weights: []float32{2, 2, 5}, state: []float32{1, 5, 2, 4, 1, 4}},
		{weights: []float32{1, 2, 7}, state: []float32{5, 5, 4, 1, 1, 16}},
	} {
		sum.Add(outer.contribute(worker{local: &ws}, sp, shard, 0.25))
	}
	outer.apply(&shard, sp, sum, 0)
	if !slices.Equal(sum.Sums[0].Rows, []int32{0, 2}) ||
		!slices.Equal(shard.Weights, []float32{2, 2, 6}) || !slices.Equal(shard.Optimizer, []float32{1, 5, 3, 4, 1, 9}) {
		t.Errorf("rows %v give %+v", sum.Sums[0].Rows, shard)
	}
}

func TestShardsTileTheParametersOnRowBoundaries(t *testing.T) {
	params := []nn.Param{
		{Shape: []int{100_003, 7}, Kind: nn.Rows},
		{Shape: []int{300}, Offset: 700_021},
		{Shape: []int{300, 1000}, Offset: 700_321},
	}
	const n = 1_000_321
	spans, end := cutShards(params, false), 0
	for _, sp := range spans {
		if sp.Offset != end || sp.Size <= 0 || end < 700_021 && end%7 != 0 || end > 700_321 && (end-700_321)%1000 != 0 {
			t.Fatalf("shard %+v follows offset %d", sp, end)
		}
		end += sp.Size
	}
	if end != n || len(spans) < 6 {
		t.Errorf("%d shards end at %d", len(spans), end)
	}
	if whole := cutShards(params, true); len(whole) != 1 {
		t.Errorf("a whole vector has %d shards", len(whole))
	}
}

func TestFrozenTensorsAreInNoShard(t *testing.T) {
	params := []nn.Param{
		{Shape: []int{1000, 1000}, Kind: nn.Frozen},
		{Shape: []int{4, 5}, Offset: 1_000_000},
		{Shape: []int{7}, Offset: 1_000_020, Kind: nn.Frozen},
		{Shape: []int{3}, Offset: 1_000_027, Kind: nn.Statistic},
		{Offset: 1_000_030},
	}
	if got, want := cutShards(params, false), []span{{1_000_000, 20}, {1_000_027, 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheRateGrowsWithWorkersUnlessWeightsArePretrained(t *testing.T) {
	for _, c := range []struct {
		workers    int
		sync, from string
		want       float32
	}{{1, job.SyncRounds, "", 1}, {4, job.SyncRounds, "", 2}, {100, job.SyncRounds, "", 4}, {4, job.SyncAverage, "", 1}, {4, job.SyncRounds, "base.onnx", 1}} {
		train := job.Train{Epochs: 1, BatchSize: 1, LearningRate: 1, Warmup: new(0), Workers: c.workers, Sync: c.sync}
		run := runfolder.Run{Job: job.Job{Model: job.Model{From: c.from}, Train: train}, Counts: runfolder.Counts{Training: 1000}}
		if got := (schedule{learn.NewSchedule(run, runfolder.Checkpoint{}, 1, 0), train, c.from != ""}).rateAt(0); got != c.want {
			t.Errorf("%+v: the rate is %v", c, got)
		}
	}
}

func TestBalancedClassesWeighTheSame(t *testing.T) {
	label := features.Label{Classes: []string{"no", "yes"}, Shares: []float64{0.9, 0.1}}
	weights, err := learn.ClassWeights(job.ClassWeights{Balanced: true}, label)
	if err != nil || math.Abs(float64(weights[0])-0.5/0.9) > 1e-6 || math.Abs(float64(weights[1])-5) > 1e-6 {
		t.Errorf("got %v, %v", weights, err)
	}
	if _, err := learn.ClassWeights(job.ClassWeights{Classes: map[string]float32{"yess": 2}}, label); err == nil || !strings.Contains(err.Error(), `"yes"?`) {
		t.Errorf("an unknown class gave %v", err)
	}
}

func TestWorkersThatMeetInRoundsHaveALoneWorkersDecay(t *testing.T) {
	for sync, want := range map[string]float32{job.SyncRounds: 0.01, job.SyncAllReduce: 0.2} {
		train := job.Train{Epochs: 1, BatchSize: 10, Workers: 20, Sync: sync}
		if (workload{rows: 1_000_000}).resolveOptimizer(&train); *train.WeightDecay != want {
			t.Errorf("%s: the decay is %v", sync, *train.WeightDecay)
		}
	}
}

func TestDecayDoesNotHoldBackLinearModelsOrHighRates(t *testing.T) {
	for _, c := range []struct {
		linear     bool
		rate, want float32
	}{{false, 0, 0.5}, {false, 0.04, 0.05}, {true, 0, 0.01}} {
		train := job.Train{Epochs: 30, BatchSize: 32, Workers: 1, LearningRate: c.rate}
		workload{rows: 300, linear: c.linear}.resolveOptimizer(&train)
		if *train.WeightDecay != c.want {
			t.Errorf("%+v: the decay is %v", c, *train.WeightDecay)
		}
	}
}
