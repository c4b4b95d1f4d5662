package features

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
	"github.com/gradbeam/gradbeam/nn"
)

// Sparse describes a vector of which a record holds only the elements that are not 0.
//
// They follow the record's fixed part, each as an index and a number. The fixed part has, for each such
// column, their count and where they begin. Its last four bytes count the bytes that follow it.
type Sparse struct {
	Length int `json:"length"`
	// Filled is how many elements a row had on average.
	Filled float32 `json:"filled"`
	// An element is multiplied by Scale or, if it is among Apart, by its own of Scales. Nothing is
	// subtracted, so zeros stay zeros. A missing element is 0, and the result is held within MostSparse.
	Scale  float32   `json:"scale"`
	Apart  []int32   `json:"apart,omitempty"`
	Scales []float32 `json:"scales,omitempty"`
}

const (
	// MostSparse bounds a scaled element.
	MostSparse = 1000

	elementBytes = indexBytes + numberBytes
)

func (s *Sparse) valid() bool {
	return s.Length > 0 && s.Length <= cellparse.MaxSparse && s.Filled >= 0 && len(s.Apart) == len(s.Scales) && slices.IsSorted(s.Apart)
}

func (s *Sparse) scaled(index int32, x float32) float32 {
	scale := s.Scale
	if i, apart := slices.BinarySearch(s.Apart, index); apart {
		scale = s.Scales[i]
	}
	return min(max(x*scale, -MostSparse), MostSparse)
}

// A sparseProfile summarises a column that stores sparse vectors.
type sparseProfile struct {
	// Thin counts the cells that would cost far more as dense vectors.
	Thin, Cells, Filled int64
	Longest             int
	Open                bool
	Sample              sketch.Sample[cellparse.Sparse]
}

// add reports whether the cell is thin. Such a cell needs no other profile, since it makes its column sparse.
func (p *sparseProfile) add(key uint64, cell *cellparse.Sparse, stored bool) (thin bool) {
	const longestDense, thinness, sampledRows, sampledElements = 1024, 16, 1024, 1024
	thin = stored && (cell.Length > cellparse.MaxVector || cell.Length > longestDense && cell.Length > thinness*len(cell.Indices))
	p.Thin, p.Cells, p.Filled = p.Thin+int64(bit(thin)), p.Cells+1, p.Filled+int64(len(cell.Indices))
	p.Longest, p.Open = max(p.Longest, cell.Length), p.Open || cell.Open
	if p.Sample.Limit(sampledRows); p.Sample.Wants(key) {
		n := min(len(cell.Indices), sampledElements)
		p.Sample.Add(key, cellparse.Sparse{Indices: slices.Clone(cell.Indices[:n]), Values: slices.Clone(cell.Values[:n])})
	}
	return thin
}

func (p *sparseProfile) merge(q *sparseProfile) {
	p.Thin, p.Cells, p.Filled = p.Thin+q.Thin, p.Cells+q.Cells, p.Filled+q.Filled
	p.Longest, p.Open = max(p.Longest, q.Longest), p.Open || q.Open
	p.Sample.Merge(&q.Sample)
}

// decide scales a usual row to a length of about 1. An element whose numbers
// are far from the others' in size, such as a price among flags, has a scale of its own.
func (p *sparseProfile) decide() (Column, error) {
	const leastSeen, far = 5, 8
	var sizes []float64
	byIndex := map[int32][]float64{}
	for _, item := range p.Sample.Items() {
		for i, x := range item.Value.Values {
			if size := math.Abs(float64(x)); size <= math.MaxFloat32 {
				sizes, byIndex[item.Value.Indices[i]] = append(sizes, size), append(byIndex[item.Value.Indices[i]], size)
			}
		}
	}
	if p.Filled == 0 {
		return Column{}, errConstant
	}
	usual, filled := 1.0, float64(p.Filled)/float64(p.Cells)
	if slices.Sort(sizes); len(sizes) > 0 {
		usual = sizes[len(sizes)/2]
	}
	scaleFor := func(size float64) float32 { return cellparse.Narrow(1 / size / math.Sqrt(max(filled, 1))) }
	s := &Sparse{Length: p.Longest, Filled: float32(filled), Scale: scaleFor(usual)}
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		own := byIndex[index]
		slices.Sort(own)
		if size := own[len(own)*9/10]; size > far*usual || len(own) >= leastSeen && size < usual/far/far {
			s.Apart, s.Scales = append(s.Apart, index), append(s.Scales, scaleFor(size))
		}
	}
	return Column{Type: TypeVector, Open: p.Open, Sparse: s}, nil
}

// encodeSparse gathers each row's elements in e.tails.
func (e *encoder) encodeSparse(s slot, column arrow.Array) {
	var cell cellparse.Sparse
	var unparsed int64
	if e.tails == nil {
		e.tails = make([][]byte, e.rows)
	}
	for row := range e.rows {
		_, err := e.reader.Sparse(&cell, column, row)
		switch {
		case errors.Is(err, cellparse.ErrNotVector):
			unparsed++
			continue
		case err == nil && cell.Open && !s.Open:
			err = cellparse.ErrOpenVector
		case err == nil && !cell.Open && !s.Open && cell.Length != 0 && cell.Length != s.Sparse.Length:
			err = fmt.Errorf("a list of %d numbers, where the model takes %d", cell.Length, s.Sparse.Length)
		}
		if err != nil {
			e.reject(row, s.Name, err)
			continue
		}
		start := len(e.tails[row])
		tail := slices.Grow(e.tails[row], elementBytes*len(cell.Indices))
		for i, index := range cell.Indices {
			// Elements past the end were all 0 in training.
			if x := cell.Values[i]; int(index) < s.Sparse.Length && !math.IsNaN(float64(x)) {
				tail = order.AppendUint32(order.AppendUint32(tail, uint32(index)), math.Float32bits(s.Sparse.scaled(index, x)))
			}
		}
		e.tails[row] = tail
		order.PutUint32(e.at(row, s), uint32((len(tail)-start)/elementBytes))
		order.PutUint32(e.at(row, s)[indexBytes:], uint32(e.size+start))
		order.PutUint32(e.records[(row+1)*e.size-indexBytes:], uint32(len(tail)))
	}
	count(&e.out.Unparsed, s.Name, unparsed)
}

// feedSparse fills rows up with zeros, to one of a few lengths, as each needs a plan.
func feedSparse(indices, values *nn.Tensor, s slot, records [][]byte) {
	const shortest = 16
	longest := uint32(shortest)
	for _, record := range records {
		longest = max(longest, order.Uint32(record[s.offset:]))
	}
	length := 1 << bits.Len32(longest-1)
	indices.Shape[1], values.Shape[1] = length, length
	indices.Ints, values.Floats = resize(indices.Ints, len(records)*length), resize(values.Floats, len(records)*length)
	clear(indices.Ints)
	clear(values.Floats)
	for i, record := range records {
		elements := record[order.Uint32(record[s.offset+indexBytes:]):]
		for k := range int(order.Uint32(record[s.offset:])) {
			indices.Ints[i*length+k] = int64(order.Uint32(elements[k*elementBytes:]))
			values.Floats[i*length+k] = math.Float32frombits(order.Uint32(elements[k*elementBytes+indexBytes:]))
		}
	}
}

// HasTails reports whether records go on past their fixed part.
func (s *Spec) HasTails() bool { return s.layout().tails }

// MeanRecordSize is [Spec.RecordSize] with a usual tail.
func (s *Spec) MeanRecordSize() int {
	size := s.RecordSize()
	for i := 0; s.HasTails() && i < len(s.Columns); i++ {
		if sparse := s.Columns[i].Sparse; sparse != nil {
			size += int(sparse.Filled * elementBytes)
		}
	}
	return size
}
