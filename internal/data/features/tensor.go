package features

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/nn"
)

// Tensor says that a column's numbers go as they are into an input of a kept network.
// Neighbouring columns of single numbers may fill one input together.
type Tensor struct {
	Input string   `json:"input"`
	DType nn.DType `json:"dtype,omitempty"`
	// Shape is that of a row of the input, and Size counts the column's numbers in it.
	Shape []int `json:"shape"`
	Size  int   `json:"size"`
	// Padded fills a shorter list up with zeros, for a network that takes a mask.
	Padded bool `json:"padded,omitempty"`
	// ForLoss is set if only the network's own loss reads it, so that predicting does without.
	ForLoss bool `json:"for_loss,omitempty"`
}

func (t *Tensor) valid() bool {
	return t != nil && t.Size > 0 && t.Size <= cellparse.MaxArray && t.DType <= nn.Bool && (t.Size == 1 || t.Size == sizeOf(t.Shape))
}

// IsForLoss reports whether predicting does without the column.
func (c *Column) IsForLoss() bool { return c.Tensor != nil && c.Tensor.ForLoss }

// floats is how many float32s a sequence or a tensor puts in a record.
func (c *Column) floats() int {
	switch c.Type {
	case TypeSequence:
		return sizeOf(c.Sequence.shape())
	case TypeTensor:
		return c.Tensor.Size
	}
	return 0
}

// BeginsInput is false for a tensor's column that goes on filling the input of the one before.
func (s *Spec) BeginsInput(column int) bool {
	return column == 0 || s.Columns[column-1].Tensor == nil || s.Columns[column-1].Tensor.Input != s.Columns[column].Tensor.Input
}

// arrayInput describes the input that a sequence or a tensor begins.
func (s *Spec) arrayInput(column int) (Input, bool) {
	switch c := &s.Columns[column]; {
	case c.Type == TypeSequence:
		return Input{Name: c.Name + ".steps", Shape: c.Sequence.shape(), Steps: true}, true
	case c.Type != TypeTensor || !s.BeginsInput(column):
		return Input{}, false
	default:
		return Input{Name: c.Tensor.Input, Shape: c.Tensor.Shape, AsItIs: true, DType: c.Tensor.DType}, true
	}
}

func (f *Feeder) feedArrays(t *nn.Tensor, input ownInput, records [][]byte) {
	size := sizeOf(t.Shape[1:])
	at := func(i int) float32 {
		return math.Float32frombits(order.Uint32(records[i/size][input.offset+i%size*numberBytes:]))
	}
	switch n := len(records) * size; {
	case input.Tensor == nil || input.Tensor.DType == nn.Float32:
		t.Floats = resize(t.Floats, n)
		for i, record := range records {
			copy(arrow.Float32Traits.CastToBytes(t.Floats[i*size:][:size]), record[input.offset:])
		}
	case input.Tensor.DType == nn.Int64:
		t.Ints = resize(t.Ints, n)
		for i := range t.Ints {
			t.Ints[i] = int64(at(i))
		}
	default:
		t.Bools = resize(t.Bools, n)
		for i := range t.Bools {
			t.Bools[i] = at(i) != 0
		}
	}
}

func (e *encoder) encodeTensors(s slot, column arrow.Array) {
	var a cellparse.Array
	for row := range e.rows {
		present, err := e.reader.ReadArray(&a, column, row)
		if err == nil {
			err = s.Tensor.check(a, present)
		}
		if err != nil {
			e.reject(row, s.Name, err)
			continue
		}
		copy(e.at(row, s), arrow.Float32Traits.CastToBytes(a.Values))
	}
}

func (t *Tensor) check(a cellparse.Array, present bool) error {
	// A float32 has every whole number up to this.
	const exact = 1 << 24
	isNoInteger := func(x float32) bool { return x != float32(int64(x)) || max(x, -x) >= exact }
	switch {
	case !present || hasNaN(a.Values):
		return errors.New("a value is missing, and a network that is taken as it is has none to put in its place")
	case len(a.Values) != t.Size && (!t.Padded || len(a.Values) > t.Size), len(a.Shape) > 1 && !t.Padded && !sameAxes(a.Shape, t.Shape):
		return fmt.Errorf("it has shape %v, where the network's input %q takes %v", a.Shape, t.Input, t.Shape)
	case t.DType != nn.Float32 && slices.ContainsFunc(a.Values, isNoInteger):
		return fmt.Errorf("the network's input %q takes whole numbers below %d", t.Input, exact)
	}
	return nil
}

func hasNaN(values []float32) bool {
	var most uint32
	for _, x := range values {
		most = max(most, math.Float32bits(x)<<1)
	}
	return most > 0xff<<24
}

// sameAxes compares shapes without their axes of 1.
func sameAxes(a, b []int) bool { return slices.Equal(squeezed(a), squeezed(b)) }

func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}
