package onnxpb

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxFileSize is the largest message that protocol buffer libraries read.
const maxFileSize = math.MaxInt32

// Marshal encodes m. Fields go in the order of their numbers, so equal models
// give equal bytes. Of a tensor's elements only Raw is written.
func Marshal(m *Model) ([]byte, error) {
	var b message
	b.int(1, m.IRVersion)
	b.text(2, m.Producer)
	b.nested(7, encodeGraph(m.Graph))
	repeat(&b, 8, m.Opsets, encodeOpset)
	repeat(&b, 14, m.Metadata, encodeEntry)
	if b.size() > maxFileSize {
		return nil, fmt.Errorf("the model takes %d bytes, and an ONNX file holds at most 2 GiB", b.size())
	}
	return b.joined(), nil
}

// MarshalTensor is the inverse of UnmarshalTensor.
func MarshalTensor(t Tensor) []byte {
	b := encodeTensor(t)
	return b.joined()
}

// A message refers to its long fields, such as weights, so that nesting does not copy them at each level.
type message struct {
	closed [][]byte
	open   []byte
}

func (b *message) size() int {
	size := len(b.open)
	for _, part := range b.closed {
		size += len(part)
	}
	return size
}

func (b *message) joined() []byte { return slices.Concat(append(b.closed, b.open)...) }

func (b *message) int(number protowire.Number, v int64) {
	b.open = protowire.AppendVarint(protowire.AppendTag(b.open, number, protowire.VarintType), uint64(v))
}

func (b *message) float(number protowire.Number, v float32) {
	b.open = protowire.AppendFixed32(protowire.AppendTag(b.open, number, protowire.Fixed32Type), math.Float32bits(v))
}

func (b *message) bytes(number protowire.Number, v []byte) { b.nested(number, message{open: v}) }

func (b *message) nested(number protowire.Number, m message) {
	const longestCopied = 4096
	b.open = protowire.AppendVarint(protowire.AppendTag(b.open, number, protowire.BytesType), uint64(m.size()))
	if m.size() <= longestCopied {
		b.open = append(b.open, m.open...)
		return
	}
	b.closed = append(append(append(b.closed, b.open), m.closed...), m.open)
	b.open = nil
}

// text writes an optional string, unless it is empty.
func (b *message) text(number protowire.Number, v string) {
	if v != "" {
		b.bytes(number, []byte(v))
	}
}

func repeat[T any](b *message, number protowire.Number, items []T, encode func(T) message) {
	for _, item := range items {
		b.nested(number, encode(item))
	}
}

func encodeString(s string) message { return message{open: []byte(s)} }

func encodeOpset(o Opset) (b message) {
	b.bytes(1, []byte(o.Domain))
	b.int(2, o.Version)
	return b
}

func encodeEntry(e Entry) (b message) {
	b.bytes(1, []byte(e.Key))
	b.bytes(2, []byte(e.Value))
	return b
}

func encodeGraph(g Graph) (b message) {
	repeat(&b, 1, g.Nodes, encodeNode)
	b.text(2, g.Name)
	repeat(&b, 5, g.Initializers, encodeTensor)
	repeat(&b, 11, g.Inputs, encodeValueInfo)
	repeat(&b, 12, g.Outputs, encodeValueInfo)
	return b
}

func encodeNode(n Node) (b message) {
	repeat(&b, 1, n.Inputs, encodeString)
	repeat(&b, 2, n.Outputs, encodeString)
	b.text(3, n.Name)
	b.text(4, n.Operator)
	repeat(&b, 5, n.Attributes, encodeAttribute)
	b.text(7, n.Domain)
	return b
}

func encodeAttribute(a Attribute) (b message) {
	b.text(1, a.Name)
	switch a.Kind {
	case FloatAttribute:
		b.float(2, a.Float)
	case IntAttribute:
		b.int(3, a.Int)
	case StringAttribute:
		b.bytes(4, []byte(a.String))
	case TensorAttribute:
		b.nested(5, encodeTensor(*a.Tensor))
	case GraphAttribute:
		b.nested(6, encodeGraph(*a.Graph))
	case FloatsAttribute:
		for _, v := range a.Floats {
			b.float(7, v)
		}
	case IntsAttribute:
		for _, v := range a.Ints {
			b.int(8, v)
		}
	case StringsAttribute:
		repeat(&b, 9, a.Strings, encodeString)
	}
	b.int(20, int64(a.Kind))
	return b
}

func encodeTensor(t Tensor) (b message) {
	for _, size := range t.Shape {
		b.int(1, size)
	}
	b.int(2, int64(t.Type))
	b.text(8, t.Name)
	if len(t.External) == 0 {
		b.bytes(9, t.Raw)
	} else {
		repeat(&b, 13, t.External, encodeEntry)
		b.int(14, 1) // data_location: EXTERNAL
	}
	repeat(&b, 16, t.Metadata, encodeEntry)
	return b
}

func encodeValueInfo(v ValueInfo) (b message) {
	var shape, tensorType, choice message
	tensorType.int(1, int64(v.Type))
	if v.Ranked {
		repeat(&shape, 1, v.Shape, encodeDimension)
		tensorType.nested(2, shape)
	}
	choice.nested(1, tensorType)
	b.text(1, v.Name)
	b.nested(2, choice)
	return b
}

func encodeDimension(dim Dimension) (b message) {
	if dim.Size >= 0 {
		b.int(1, dim.Size)
	} else {
		b.text(2, dim.Name)
	}
	return b
}
