package onnxpb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A decoder keeps the first error, after which every message reads as empty.
type decoder struct {
	depth int // of the subgraph in progress
	err   error
	items int
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// add appends to a repeated field. An item of two bytes in the file can take
// two hundred in memory, hence the limit.
func add[T any](d *decoder, list *[]T, item T) {
	if d.items++; d.items > maxItems {
		d.fail(fmt.Errorf("more than %d nodes, attributes, tensors and names", maxItems))
		return
	}
	*list = append(*list, item)
}

// A field is one tagged value of a message.
type field struct {
	d       *decoder
	number  protowire.Number
	kind    protowire.Type
	payload []byte
}

func (d *decoder) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 && d.err == nil {
			number, kind, tagLength := protowire.ConsumeTag(message)
			if tagLength < 0 || kind == protowire.StartGroupType { // groups nest, and ONNX has none
				d.fail(errors.New("a field's tag is not valid"))
				return
			}
			length := protowire.ConsumeFieldValue(number, kind, message[tagLength:])
			if length < 0 {
				d.fail(fmt.Errorf("field %d: %w", number, protowire.ParseError(length)))
				return
			}
			if !yield(field{d, number, kind, message[tagLength : tagLength+length]}) {
				return
			}
			message = message[tagLength+length:]
		}
	}
}

// count is how often a message has a field.
func (d *decoder) count(message []byte, number protowire.Number) (n int) {
	for f := range d.fields(message) {
		if f.number == number {
			n++
		}
	}
	return n
}

func (f field) is(kind protowire.Type) bool {
	if f.kind != kind {
		f.d.fail(fmt.Errorf("field %d has the wrong encoding", f.number))
	}
	return f.kind == kind
}

func (f field) int() int64 {
	if !f.is(protowire.VarintType) {
		return 0
	}
	v, _ := protowire.ConsumeVarint(f.payload)
	return int64(v)
}

func (f field) float() float32 {
	if !f.is(protowire.Fixed32Type) {
		return 0
	}
	return math.Float32frombits(binary.LittleEndian.Uint32(f.payload))
}

func (f field) bytes() []byte {
	if !f.is(protowire.BytesType) {
		return nil
	}
	v, _ := protowire.ConsumeBytes(f.payload)
	return v
}

func (f field) string() string { return string(f.bytes()) }

// packed returns the encoded values of a repeated number, whether the field
// holds one or a packed run of them.
func (f field) packed(kind protowire.Type) []byte {
	if f.kind == kind {
		return f.payload
	}
	return f.bytes()
}

func (f field) appendInts(list []int64, limit int) []int64 {
	for run := f.packed(protowire.VarintType); len(run) > 0; {
		v, length := protowire.ConsumeVarint(run)
		if length < 0 {
			f.d.fail(fmt.Errorf("field %d: %w", f.number, protowire.ParseError(length)))
			break
		}
		if len(list) == limit {
			f.d.fail(fmt.Errorf("a list is longer than the limit of %d", limit))
			break
		}
		list, run = append(list, int64(v)), run[length:]
	}
	return list
}

func (f field) appendFloats(list []float32) []float32 {
	run := f.packed(protowire.Fixed32Type)
	if len(run)%4 != 0 {
		f.d.fail(fmt.Errorf("field %d ends inside a number", f.number))
	}
	for ; len(run) >= 4; run = run[4:] {
		list = append(list, math.Float32frombits(binary.LittleEndian.Uint32(run)))
	}
	return list
}
