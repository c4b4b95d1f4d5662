package predictor

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn"
)

// A model with a free length is tried at this one, and then at half as much again.
const probeLength = 16

// soundLengths are tried next: a model of sound needs a window's worth of samples.
var soundLengths = []int{64, 256, 1024, 4096, 16384}

// A probe is what running a foreign model on made-up rows has shown.
type probe struct {
	// network skips the padding of texts.
	network *nn.Model
	rows    int  // that keep all threads busy
	fixed   bool // the model takes no other number of rows
	// alone is set if rows go through one at a time. Nothing is then gained by
	// padding them, and a model that is quantised as it runs would notice it.
	alone   bool
	flops   int64
	outputs []Output // with no values
}

func (f *foreign) probe() (probe, error) {
	if f.unusable != nil {
		return probe{}, f.unusable
	}
	fixedRows, rowValues := 0, 0
	for _, in := range f.inputs {
		fixedRows, rowValues = max(fixedRows, in.Shape[0]), rowValues+in.values(probeLength)
	}
	if fixedRows > 1 && fixedRows > maxRowValues/rowValues {
		return probe{}, fmt.Errorf("the model takes a fixed %d rows at once, which is too many (export it with a free first axis)", fixedRows)
	}
	p := probe{network: f.network, fixed: fixedRows > 0, flops: f.network.FLOPs()}
	if f.tokenizer != nil {
		p.network = f.network.WithMask(maskInput)
	}
	found, err := f.try(p, probeLength)
	if err == nil || !f.varies() {
		return found, err
	}
	lengths := []int{probeLength / 4} // for a model with few positions
	if slices.ContainsFunc(f.inputs, func(in foreignInput) bool { return in.varies && in.DType == nn.Float32 }) {
		lengths = append(lengths, soundLengths...)
	}
	for _, length := range lengths {
		if found, err := f.try(p, length); err == nil {
			return found, nil
		}
	}
	return found, err
}

// try runs two rows, and fills in p's outputs.
func (f *foreign) try(p probe, length int) (probe, error) {
	const rows = 2
	results, err := p.network.RunRows(f.madeUp(rows, length)...)
	longer := results
	if err == nil && f.varies() {
		longer, err = p.network.RunRows(f.madeUp(rows, length*3/2)...)
	}
	if err != nil {
		return probe{}, fmt.Errorf("the model does not run: %w", err)
	}
	best := p.network.BestBatch(f.madeUp(1, length)...)
	p.rows, p.alone = best*nn.Threads(), best == 1
	for i, info := range f.network.Outputs() {
		out := Output{Name: info.Name, dtype: info.DType, width: size(results[i]) / rows}
		out.varies = size(longer[i]) != size(results[i])
		out.byStep = out.varies && len(results[i].Shape) > 1 && results[i].Shape[1] == length
		out.distribution = !out.varies && isDistribution(results[i].Floats, out.width)
		p.outputs = append(p.outputs, out)
	}
	return p, nil
}

// madeUp returns rows of ones and of zeros in turn.
func (f *foreign) madeUp(rows, length int) []nn.Tensor {
	inputs := f.newInputs(rows, length, otherLengths{})
	for i, in := range f.inputs {
		for at := range size(inputs[i]) {
			// An id of 1 might be out of range, and a mask of zeros hides everything.
			if in.Name == maskInput || in.DType == nn.Float32 && at/in.values(length)%2 == 0 {
				_ = store(inputs[i], at, 1) // every type holds 1
			}
		}
	}
	return inputs
}

// isDistribution reports whether every row is as a softmax leaves it.
func isDistribution(values []float32, width int) bool {
	if width < 2 || len(values) == 0 {
		return false
	}
	for row := range slices.Chunk(values, width) {
		sum := 0.0
		for _, p := range row {
			sum += float64(p)
		}
		if !(math.Abs(sum-1) < 1e-3 && slices.Min(row) >= 0) {
			return false
		}
	}
	return true
}

func size(t nn.Tensor) int { return cmp.Or(len(t.Floats), len(t.Ints), len(t.Bools)) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
