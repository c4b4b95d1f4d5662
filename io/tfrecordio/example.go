package tfrecordio

import (
	"encoding/binary"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxValues bounds the memory that one example's features and values take.
const maxValues = 1 << 22

// The kinds of feature are the field numbers in tf.Feature. 0 is an unset one.
const (
	bytesKind protowire.Number = 1 + iota
	floatKind
	intKind
)

// A feature's values are a range of the example's values of its kind.
type feature struct {
	name     []byte
	kind     protowire.Number
	from, to int
}

// An example is a parsed tf.Example. It refers to the record's bytes.
type example struct {
	features []feature
	bytes    [][]byte
	floats   []float32
	ints     []int64
	size     int
}

// parse returns what is wrong with a record, or "".
func (e *example) parse(record []byte) (fault string) {
	*e = example{e.features[:0], e.bytes[:0], e.floats[:0], e.ints[:0], len(record)}
	sequence := false
	ok := eachField(record, func(number protowire.Number, wire protowire.Type, features []byte) bool {
		sequence = sequence || number == 2
		return number == 1 && wire == protowire.BytesType && eachField(features, func(number protowire.Number, wire protowire.Type, entry []byte) bool {
			return number == 1 && wire == protowire.BytesType && e.addEntry(entry)
		})
	})
	switch {
	case !e.hasRoom():
		return fmt.Sprintf("the example has more values than the limit of %d", maxValues)
	case sequence:
		return "the record is no tf.Example (a tf.SequenceExample cannot be read)"
	case !ok:
		return "the record is no tf.Example"
	}
	return ""
}

func (e *example) hasRoom() bool {
	return len(e.features)+len(e.bytes)+len(e.floats)+len(e.ints) <= maxValues
}

func (e *example) count(kind protowire.Number) int {
	return [...]int{bytesKind: len(e.bytes), floatKind: len(e.floats), intKind: len(e.ints)}[kind]
}

func (e *example) addEntry(entry []byte) bool {
	var f feature
	ok := eachField(entry, func(number protowire.Number, wire protowire.Type, value []byte) bool {
		if number == 1 {
			f.name = value
			return wire == protowire.BytesType
		}
		return number == 2 && wire == protowire.BytesType && eachField(value, func(kind protowire.Number, wire protowire.Type, list []byte) bool {
			if kind > intKind || wire != protowire.BytesType {
				return false
			}
			if kind != f.kind {
				f.kind, f.from = kind, e.count(kind)
			}
			return eachField(list, func(number protowire.Number, wire protowire.Type, values []byte) bool {
				return number == 1 && e.addValues(kind, wire, values)
			})
		})
	})
	f.to = e.count(f.kind)
	e.features = append(e.features, f)
	return ok && e.hasRoom()
}

// addValues takes numbers packed or one at a time.
func (e *example) addValues(kind protowire.Number, wire protowire.Type, data []byte) bool {
	switch packed := wire == protowire.BytesType; {
	case kind == bytesKind && packed:
		e.bytes, data = append(e.bytes, data), nil
	case kind == floatKind && (packed || wire == protowire.Fixed32Type):
		for ; len(data) >= 4 && e.hasRoom(); data = data[4:] {
			e.floats = append(e.floats, math.Float32frombits(binary.LittleEndian.Uint32(data)))
		}
	case kind == intKind && (packed || wire == protowire.VarintType):
		for len(data) > 0 && e.hasRoom() {
			v, n := protowire.ConsumeVarint(data)
			if n < 0 {
				return false
			}
			e.ints, data = append(e.ints, int64(v)), data[n:]
		}
	default:
		return false
	}
	return len(data) == 0 && e.hasRoom()
}

// eachField gives use the bytes of each field's value, without any length. It
// reports whether the message is sound and use took every field.
func eachField(message []byte, use func(protowire.Number, protowire.Type, []byte) bool) bool {
	for len(message) > 0 {
		number, wire, n := protowire.ConsumeTag(message)
		if n < 0 || wire == protowire.StartGroupType {
			return false
		}
		message = message[n:]
		if n = protowire.ConsumeFieldValue(number, wire, message); n < 0 {
			return false
		}
		value := message[:n]
		if wire == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if !use(number, wire, value) {
			return false
		}
		message = message[n:]
	}
	return true
}
