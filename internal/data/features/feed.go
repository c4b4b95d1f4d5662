package features

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// A Feeder turns records into a model's inputs. It serves one goroutine.
type Feeder struct {
	*layout
	spec    *Spec
	augment job.Augment
	oneHots []oneHot
	inputs  []ownInput // the tensors after the feature vector
	sparse  []slot     // each has two tensors, after those
	tensors []nn.Tensor
	images  []nn.Images // set if they stay bytes
}

// A oneHot is a small category's place in a record and in the feature vector.
type oneHot struct{ offset, first int }

// An ownInput is a column with a tensor to itself: an image, an array, or else indices.
type ownInput struct {
	slot
	normaliser *pixels.Normaliser
	length     int // the number of indices
}

// NewFeeder returns a feeder of s's records.
func (s *Spec) NewFeeder(a job.Augment) *Feeder {
	f := &Feeder{layout: s.layout(), spec: s, augment: a}
	first := f.numbers
	for i, slot := range f.slots {
		switch _, isArray := s.arrayInput(i); {
		case isArray:
			f.inputs = append(f.inputs, ownInput{slot: slot})
		case slot.Type == TypeImage:
			f.inputs = append(f.inputs, ownInput{slot: slot, normaliser: slot.Image.Recipe().Normaliser()})
		case slot.Type == TypeText:
			f.inputs = append(f.inputs, ownInput{slot: slot, length: slot.Text.Length})
		case slot.Sparse != nil:
			f.sparse = append(f.sparse, slot)
		case slot.Embedded:
			f.inputs = append(f.inputs, ownInput{slot: slot, length: 1})
		case slot.Type == TypeCategory:
			f.oneHots = append(f.oneHots, oneHot{slot.offset, first})
			first += slot.oneHotWidth()
		}
	}
	for _, input := range s.Inputs() {
		f.tensors = append(f.tensors, nn.Tensor{Shape: append([]int{0}, input.Shape...)})
	}
	return f
}

// Feed returns the inputs for records, in the order of Spec.Inputs. They are
// overwritten by the next call. Each example's seed alone decides how it is
// augmented; without seeds, none is. Feed allocates only when a batch is the
// largest so far.
func (f *Feeder) Feed(records [][]byte, seeds []uint64) []nn.Tensor {
	for i := range f.tensors {
		f.tensors[i].Shape[0] = len(records)
	}
	if f.width > 0 {
		f.feedVector(&f.tensors[0], records)
	}
	own := f.tensors[bit(f.width > 0):]
	for i, input := range f.inputs {
		if input.normaliser != nil {
			if f.images == nil {
				f.feedImages(&own[i], input, records, seeds)
			}
			continue
		}
		if input.floats() > 0 {
			f.feedArrays(&own[i], input, records)
			continue
		}
		own[i].Ints = resize(own[i].Ints, len(records)*input.length)
		for j, record := range records {
			for k := range input.length {
				own[i].Ints[j*input.length+k] = int64(order.Uint32(record[input.offset+k*indexBytes:]))
			}
		}
	}
	own = own[len(f.inputs):]
	for i, slot := range f.sparse {
		feedSparse(&own[2*i], &own[2*i+1], slot, records)
	}
	f.feedBytes(records, seeds)
	return f.tensors
}

// AppendTargets appends those that the loss takes for records. firsts are the truths that go beside them.
func (f *Feeder) AppendTargets(dst []float32, records [][]byte, firsts []float32) []float32 {
	if f.spec.IsPlain() {
		return append(dst, firsts...)
	}
	for i, record := range records {
		dst = f.spec.AppendLossTargets(dst, record, firsts[i])
	}
	return dst
}

func (f *Feeder) feedVector(t *nn.Tensor, records [][]byte) {
	t.Floats = resize(t.Floats, len(records)*f.width)
	for i, record := range records {
		vector := t.Floats[i*f.width:][:f.width]
		for j := range vector[:f.numbers] {
			vector[j] = math.Float32frombits(order.Uint32(record[j*numberBytes : (j+1)*numberBytes]))
		}
		clear(vector[f.numbers:])
		for _, hot := range f.oneHots {
			if index := int(order.Uint32(record[hot.offset:])); index > 0 {
				vector[hot.first+index-1] = 1
			}
		}
	}
}

func (f *Feeder) feedImages(t *nn.Tensor, input ownInput, records [][]byte, seeds []uint64) {
	size := input.Image.Size()
	t.Floats = resize(t.Floats, len(records)*size)
	for i, record := range records {
		input.normaliser.Planes(t.Floats[i*size:], record[input.offset:], f.view(seeds, i))
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Input is one input of a model.
type Input struct {
	Name string
	// Shape is that of one example: [features], [steps, features] or [C, H, W].
	// With Levels it is empty for a category and [length] for text, where -1 is
	// any length.
	Shape   []int
	Levels  int      // if above 0, the input is int64 indices that get an embedding
	Padding int      // the index that fills the end of a text
	Words   []string // of a text whose vocabulary was fitted, from FirstWord on
	// Numbers counts the elements at the start of a vector that are no categories, unless some come from lists.
	Numbers int
	// Steps is set for a [Sequence], and AsItIs for the input of a kept network, which has this DType.
	Steps, AsItIs bool
	DType         nn.DType
	// Sparse is the length of a sparse vector. That is two inputs of any length: its indices, and then its values.
	Sparse int
	// Column is the place in the Spec of a category.
	Column int
}

// IsImage reports whether an example is [C, H, W].
func (in Input) IsImage() bool { return len(in.Shape) == 3 && !in.AsItIs }

// IsText reports whether an example is a sequence of indices.
func (in Input) IsText() bool { return in.Levels > 0 && len(in.Shape) == 1 }

// Inputs describes the tensors that a Feeder makes: one vector of all numbers
// and small categories, if there are any, then each large category, text, array and image, and last the sparse vectors.
func (s *Spec) Inputs() []Input {
	var inputs []Input
	if width := s.layout().width; width > 0 {
		lists := slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Type == TypeVector && c.Sparse == nil })
		inputs = append(inputs, Input{Name: "features", Shape: []int{width}, Numbers: s.layout().numbers * bit(!lists)})
	}
	for i := range s.Columns {
		array, isArray := s.arrayInput(i)
		switch c := &s.Columns[i]; {
		case isArray:
			inputs = append(inputs, array)
		case c.Embedded:
			inputs = append(inputs, Input{Name: c.Name + ".index", Levels: c.Levels(), Column: i})
		case c.Type == TypeText:
			t := c.Text
			inputs = append(inputs, Input{Name: c.Name + ".tokens", Shape: []int{t.Length}, Levels: t.Levels, Padding: int(t.Padding), Words: c.Vocabulary})
		case c.Type == TypeImage:
			shape := []int{c.Image.Channels, c.Image.Height, c.Image.Width}
			inputs = append(inputs, Input{Name: c.Name + ".pixels", Shape: shape})
		}
	}
	for i := range s.Columns {
		if c := &s.Columns[i]; c.Sparse != nil {
			for _, part := range []string{".indices", ".values"} {
				inputs = append(inputs, Input{Name: c.Name + part, Shape: []int{-1}, Sparse: c.Sparse.Length})
			}
		}
	}
	return inputs
}
