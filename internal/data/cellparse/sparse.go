package cellparse

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// MaxSparse is the most elements that a sparse vector may have.
const MaxSparse = 1 << 24

// A Sparse is the elements of a vector that are not 0.
type Sparse struct {
	Indices []int32
	Values  []float32
	// Length counts all elements. If it is Open, the vector states none, and that is up to its last element.
	Length int
	Open   bool
}

func (s *Sparse) add(index int, x float32) {
	if x != 0 {
		s.Indices, s.Values = append(s.Indices, int32(index)), append(s.Values, x)
	}
}

// CanBeSparse reports whether a column of vectors is Spark's kind.
func CanBeSparse(column arrow.Array) bool { return storageOf(column).DataType().ID() == arrow.STRUCT }

// IsStoredSparse reports whether a cell lists only some of its vector's elements.
func IsStoredSparse(column arrow.Array, row int) bool {
	vectors, ok := storageOf(column).(*array.Struct)
	return ok && vectors.IsValid(row) && At(vectors.Field(sparkType), row).Number == 0
}

func storageOf(column arrow.Array) arrow.Array {
	if extension, ok := column.(array.ExtensionArray); ok {
		return extension.Storage()
	}
	return column
}

// Sparse is [Reader.Vector] in a time that follows what the cell stores. It reuses the memory of s.
func (r *Reader) Sparse(s *Sparse, column arrow.Array, row int) (present bool, err error) {
	*s = Sparse{Indices: s.Indices[:0], Values: s.Values[:0]}
	if IsStoredSparse(column, row) {
		return true, r.readSparse(s, storageOf(column).(*array.Struct), row)
	}
	vector, present, err := r.Vector(nil, column, row)
	for i, x := range vector {
		s.add(i, x)
	}
	s.Length = len(vector)
	return present, err
}

var errLongSparse = errors.New("a sparse vector of more than 16,777,216 numbers")

func (r *Reader) readSparse(s *Sparse, vectors *array.Struct, row int) error {
	indices, values := vectors.Field(sparkIndices).(array.ListLike), vectors.Field(sparkValues).(array.ListLike)
	start, end := indices.ValueOffsets(row)
	first, last := values.ValueOffsets(row)
	size := At(vectors.Field(sparkSize), row).Number
	if s.Open = vectors.Field(sparkSize).IsNull(row); s.Open {
		size = 0
	}
	if size < 0 || end-start != last-first {
		return ErrNotVector
	}
	for i := range end - start {
		index := At(indices.ListValues(), int(start+i))
		if index.Kind != Integer || index.Number < 0 || !s.Open && index.Number >= size {
			return ErrNotVector
		}
		size = max(size, index.Number+1)
		x, _ := r.element(At(values.ListValues(), int(first+i)), int(index.Number))
		s.add(int(index.Number), x)
	}
	if size > MaxSparse {
		return errLongSparse
	}
	s.Length = int(size)
	return nil
}
