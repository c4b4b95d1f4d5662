// Package safetensors reads and writes named tensors in the safetensors format:
// the length of a JSON header, the header, then each tensor's elements.
//
// Tensors are written as F32, I64 or BOOL. On reading, F16, BF16 and F64 become
// float32, and every integer type becomes int64.
package safetensors

import "github.com/gradbeam/gradbeam/nn/internal/element"

const (
	// metadataKey is the one name in the header that is not a tensor's.
	metadataKey = "__metadata__"

	// prefixSize is the bytes in the header's length.
	prefixSize = 8

	// maxHeaderSize is the limit of the format's reference implementation.
	maxHeaderSize = 100_000_000
)

// An entry describes a tensor in the header.
type entry struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets []int  `json:"data_offsets"` // start and end, from the end of the header
}

var typeNames = map[element.Type]string{
	element.Bool: "BOOL", element.Float16: "F16", element.BFloat16: "BF16", element.Float: "F32", element.Double: "F64",
	element.Int8: "I8", element.Int16: "I16", element.Int32: "I32", element.Int64: "I64",
	element.Uint8: "U8", element.Uint16: "U16", element.Uint32: "U32", element.Uint64: "U64",
}
