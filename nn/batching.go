package nn

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

const (
	// mostRows bounds a batch. With more, the weights are no better used.
	mostRows = 256
	// batchBytes is about how much working memory a batch should take, to stay in the caches.
	// It may take up to mostBatchBytes if there are many weights to fetch for each batch.
	batchBytes, mostBatchBytes = 8 << 20, 32 << 20
	// enoughFLOPs for each weight hide the time that it takes to fetch.
	enoughFLOPs = 1400
	// engineFLOPs is about how much arithmetic another engine gets at once.
	engineFLOPs = 1 << 33
)

// A batching says how many rows go through a model at once.
type batching struct {
	least, most int
	// coarse is set where filling up a batch costs little.
	coarse bool
}

// cut returns the batches of so many rows. The last is filled up to one of a few sizes, as each needs a plan.
func (b batching) cut(rows int) (batches []batch) {
	for first := 0; first < rows; first += b.most {
		end := min(first+b.most, rows)
		grain := 1 << bits.Len(uint(end-first-1))
		if !b.coarse {
			grain = max(1, grain/8)
		}
		batches = append(batches, batch{first, end, max(b.least, min(b.most, (end-first+grain-1)/grain*grain))})
	}
	return batches
}

// batchingOf returns the batching for rows of the shapes that inputs have.
func (m *Model) batchingOf(inputs []Tensor) batching {
	if fixed := surgery.FixedBatch(m.graph); fixed > 0 {
		return batching{least: fixed, most: fixed}
	}
	var key []byte
	for _, x := range inputs {
		for _, size := range x.Shape[1:] {
			key = binary.AppendVarint(key, int64(size))
		}
	}
	if known, ok := m.batchings.Load(string(key)); ok {
		return known.(batching)
	}
	chosen := m.chooseBatching(inputs)
	m.batchings.Store(string(key), chosen)
	return chosen
}

// chooseBatching compares the plans for one row and for two.
func (m *Model) chooseBatching(inputs []Tensor) batching {
	oneAtATime := batching{least: 1, most: 1}
	if m.session != nil {
		return m.engineBatching(inputs)
	}
	two, err := m.outline(inputs, 2)
	if err != nil || slices.ContainsFunc(two.Outputs, func(shape []int) bool { return !hasRows(shape, 2) }) || slices.ContainsFunc(two.Steps, ops.ReducesAll) {
		return oneAtATime
	}
	if m.resident != nil {
		return m.deviceBatching(two)
	}
	b := batching{least: 1, most: m.bestBatch(two), coarse: slices.ContainsFunc(two.Steps, ops.SkipsPadding)}
	if b.most == 1 {
		return oneAtATime
	}
	if one, err := m.outline(inputs, 1); err != nil || !slices.Equal(ops.Arithmetic(one.Steps), ops.Arithmetic(two.Steps)) {
		b.least = 2
	}
	return b
}

// bestBatch weighs the working memory of two rows against the weights that each batch has to fetch.
func (m *Model) bestBatch(two plan.Outline) int {
	var weights, flops int64
	for _, p := range m.params {
		if p.Kind != Rows {
			weights += int64(p.Size())
		}
	}
	for _, step := range two.Steps {
		flops += step.FLOPs
	}
	fitting := func(bytes int64) int { return int(2 * bytes / int64(max(two.ArenaBytes, 1))) }
	fetched := weights * [...]int64{kernels.Float32: 4, kernels.BF16: 2, kernels.Int8: 1}[m.settings.Precision]
	enough := int(2 * enoughFLOPs * weights / max(flops, 1))
	return powerOfTwo(max(fitting(batchBytes), min(fitting(min(fetched/2, mostBatchBytes)), enough)))
}

// engineBatching gives every run the same size, since another engine's bits may depend on it.
func (m *Model) engineBatching(inputs []Tensor) batching {
	values := 1
	for _, x := range inputs {
		values += len(x.Floats)/x.Shape[0] + 1<<10*len(x.Ints)/x.Shape[0] // an id stands for a vector
	}
	size := powerOfTwo(min(int(engineFLOPs/max(m.FLOPs(), 1)), batchBytes/16/values))
	if size > 1 && !m.keepsRowsApart(inputs, size) {
		size = 1
	}
	return batching{least: size, most: size}
}

// keepsRowsApart reports whether the first row's results stay as they are when the others in its batch change.
func (m *Model) keepsRowsApart(inputs []Tensor, size int) bool {
	copies, err := m.take(inputs, batch{0, 1, size})
	if err != nil {
		return false
	}
	before, err := m.runBatch(copies, batch{0, size, size})
	for _, x := range copies {
		others := x.Rows(1, size)
		kernels.Affine(others.Floats, others.Floats, 7, 0.3)
		for i := range others.Ints {
			others.Ints[i] = int64(i % 2) // ids of 0 and 1 are in every table
		}
	}
	after, otherErr := m.runBatch(copies, batch{0, size, size})
	return err == nil && otherErr == nil && slices.EqualFunc(before, after, func(x, y Tensor) bool {
		return tensor.Tensor(x.Rows(0, 1)).Equal(tensor.Tensor(y.Rows(0, 1)))
	})
}

// powerOfTwo returns the largest that is at most n, from 1 to mostRows.
func powerOfTwo(n int) int { return 1 << (bits.Len(uint(min(max(n, 1), mostRows))) - 1) }

// outline describes the plan for so many copies of the first row.
func (m *Model) outline(inputs []Tensor, rows int) (plan.Outline, error) {
	part, err := m.take(inputs, batch{0, 1, rows})
	if err != nil {
		return plan.Outline{}, err
	}
	checked, err := m.appendInputs(nil, part, nil)
	if err != nil {
		return plan.Outline{}, err
	}
	if m.runner != nil {
		return m.runner.Outline(checked)
	}
	return m.plans.Outline(checked)
}
