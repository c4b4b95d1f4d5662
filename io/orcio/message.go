package orcio

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// The decoders panic at damage, so that their inner loops need return no error. [guard] reports it.
func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

var errDamaged = errors.New("it is damaged")

// A message is a protocol buffer, by its fields' numbers in orc_proto.proto. Two dozen fields do not pay for generated code.
type message map[protowire.Number][]value

type value struct {
	number uint64
	bytes  []byte // not nil for a field that has a length
}

func parseMessage(data []byte) message {
	m := message{}
	for len(data) > 0 {
		id, kind, n := protowire.ConsumeTag(data)
		if n < 0 {
			panic(errDamaged)
		}
		data = data[n:]
		var v value
		switch kind {
		case protowire.VarintType:
			v.number, n = protowire.ConsumeVarint(data)
		case protowire.Fixed64Type:
			v.number, n = protowire.ConsumeFixed64(data)
		case protowire.BytesType:
			v.bytes, n = protowire.ConsumeBytes(data)
		default:
			n = protowire.ConsumeFieldValue(id, kind, data)
		}
		if n < 0 {
			panic(errDamaged)
		}
		m[id], data = append(m[id], v), data[n:]
	}
	return m
}

func (m message) has(id protowire.Number) bool { return len(m[id]) > 0 }

func (m message) last(id protowire.Number) value {
	if !m.has(id) {
		return value{}
	}
	return m[id][len(m[id])-1]
}

// count returns a number that is small enough to add up.
func (m message) count(id protowire.Number) int64 { return int64(min(m.last(id).number, 1<<56)) }

func (m message) signed(id protowire.Number) int64 { return protowire.DecodeZigZag(m.last(id).number) }

func (m message) text(id protowire.Number) string { return string(m.last(id).bytes) }

func (m message) child(id protowire.Number) message { return parseMessage(m.last(id).bytes) }

func (m message) children(id protowire.Number) (all []message) {
	for _, v := range m[id] {
		all = append(all, parseMessage(v.bytes))
	}
	return all
}

// numbers reads a repeated field, packed or not.
func (m message) numbers(id protowire.Number) (all []uint64) {
	for _, v := range m[id] {
		if v.bytes == nil {
			all = append(all, v.number)
		}
		for packed := v.bytes; len(packed) > 0; {
			number, n := protowire.ConsumeVarint(packed)
			if n < 0 {
				panic(errDamaged)
			}
			all, packed = append(all, number), packed[n:]
		}
	}
	return all
}

// The fields of the messages that are read.
const (
	// PostScript
	footerLengthField, compressionField, blockSizeField, versionField, metadataLengthField, writerVersionField = 1, 2, 3, 4, 5, 6
	// Footer
	stripesField, typesField, rowsField, statisticsField, writerField, encryptionField, calendarField = 3, 4, 6, 7, 9, 10, 11
	// StripeInformation
	offsetField, indexLengthField, dataLengthField, stripeFooterLengthField, stripeRowsField = 1, 2, 3, 4, 5
	// Type, and its attributes
	kindField, subtypesField, namesField, precisionField, scaleField, attributesField, keyField, valueField = 1, 2, 3, 5, 6, 7, 1, 2
	// StripeFooter, Stream and ColumnEncoding
	streamsField, encodingsField, zoneField, columnField, lengthField, dictionarySizeField = 1, 2, 3, 2, 3, 2
	// ColumnStatistics, the statistics of each type in it, and Metadata's lists of them
	valuesField, integersField, doublesField, stringsField, datesField, timesField, hasNullField = 1, 2, 3, 4, 7, 9, 10
	minimumField, maximumField, minimumUTCField, maximumUTCField, listField                      = 1, 2, 3, 4, 1
)
