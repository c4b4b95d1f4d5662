package predictor

import (
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	// costlyFLOPs a row take far longer than reading and writing it.
	costlyFLOPs = 1 << 23
	// A slice of a batch is bounded in its arithmetic and in its output.
	sliceFLOPs  = 1 << 37
	sliceValues = 1 << 22
	// usualLength stands for a free length, which only the data tells.
	usualLength = 64
)

// cost returns about how much arithmetic a row takes, and how many values it gives.
func (p *Predictor) cost(h head) (flops int64, values int) {
	values = len(h.labels)
	for _, out := range h.tensors {
		values += out.width * (1 + bit(out.varies)*usualLength/probeLength)
	}
	for _, part := range h.targets {
		values += part.target.Scores()
	}
	if p.Spec != nil {
		return p.Scorer.FLOPs() * int64(1+explainCost*bit(h.Explain > 0)), values
	}
	probe, _ := p.foreign.probed() // making the head has shown any error
	if p.foreign.varies() {
		return probe.flops * usualLength, values
	}
	return probe.flops, values
}

// Costly reports whether the model, and not reading, is most of the work. Its
// input is then worth dividing finely.
func (p *Predictor) Costly() bool {
	flops, _ := p.cost(head{})
	return flops >= costlyFLOPs
}

// RowBytes returns about how large one row of the model's input is.
func (p *Predictor) RowBytes() (bytes int64) {
	if p.Spec != nil {
		return int64(p.Spec.RecordSize())
	}
	for _, in := range p.foreign.inputs {
		bytes += 4 * int64(in.values(usualLength))
	}
	return bytes
}

// InSlices visits b in slices that take Predict seconds and megabytes at most.
// The first has b's rejects.
func (p *Predictor) InSlices(b table.Batch, o Options, visit func(table.Batch) error) error {
	most, err := p.sliceRows(o)
	if err != nil {
		return err
	}
	if b.Len() <= most {
		return visit(b)
	}
	for first := 0; first < b.Len(); first += most {
		if err := visit(rowsOf(b, first, min(first+most, b.Len()))); err != nil {
			return err
		}
		b.Rejects = nil
	}
	return nil
}

func (p *Predictor) sliceRows(o Options) (int, error) {
	h, err := p.headFor(o)
	if err != nil {
		return 0, err
	}
	flops, values := p.cost(h)
	if p.Spec == nil && p.foreign.varies() {
		flops /= 16 // rows of one length fill a run only if there are many to choose from
	}
	rows := int(min(sliceFLOPs/max(flops, 1), int64(sliceValues/max(values, 1))))
	if run := p.worthRunning(); run < variedRows {
		return max(run, rows/run*run), nil
	}
	return max(1, rows), nil
}

// Columns returns the names of the columns that the model reads, or nil if that
// depends on the data.
func (p *Predictor) Columns() []string {
	if p.Spec == nil || p.imported != nil {
		return nil
	}
	var names []string
	for _, c := range p.Spec.Columns {
		if !c.IsForLoss() {
			names = append(names, c.Name)
		}
	}
	return names
}
