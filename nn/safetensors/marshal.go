package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Marshal returns the file that holds tensors and metadata, which may be nil.
// The same arguments give the same bytes.
func Marshal(tensors map[string]nn.Tensor, metadata map[string]string) ([]byte, error) {
	// With the widest elements first, every tensor is aligned.
	names := slices.SortedFunc(maps.Keys(tensors), func(a, b string) int {
		return cmp.Or(storedAs(tensors[b]).Size()-storedAs(tensors[a]).Size(), strings.Compare(a, b))
	})
	entries, size := map[string]any{}, 0
	for _, name := range names {
		x := tensors[name]
		length, err := storedLength(name, x)
		if err != nil {
			return nil, fmt.Errorf("safetensors: tensor %q: %w", name, err)
		}
		entries[name] = entry{typeNames[storedAs(x)], append([]int{}, x.Shape...), []int{size, size + length}}
		size += length
	}
	header, err := encodeHeader(entries, metadata)
	if err != nil {
		return nil, fmt.Errorf("safetensors: %w", err)
	}
	data := make([]byte, 0, prefixSize+len(header)+size)
	data = append(binary.LittleEndian.AppendUint64(data, uint64(len(header))), header...)
	for _, name := range names {
		data = element.Append(data, tensor.Tensor(tensors[name]))
	}
	return data, nil
}

func storedAs(x nn.Tensor) element.Type { return element.Of(tensor.Tensor(x).DType()) }

func storedLength(name string, x nn.Tensor) (int, error) {
	if name == metadataKey || !utf8.ValidString(name) {
		return 0, errors.New("the name is reserved, or is not UTF-8")
	}
	length, err := storedAs(x).Length(x.Shape)
	if err != nil {
		return 0, err
	}
	count := tensor.Tensor(x).Len()
	if count != tensor.Size(x.Shape) || length != 4*len(x.Floats)+8*len(x.Ints)+len(x.Bools) {
		return 0, fmt.Errorf("shape %v needs %d elements of one type, not %d", x.Shape, tensor.Size(x.Shape), count)
	}
	return length, nil
}

func encodeHeader(entries map[string]any, metadata map[string]string) ([]byte, error) {
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) { // JSON would change it silently
			return nil, fmt.Errorf("metadata %q is not UTF-8", key)
		}
	}
	if len(metadata) > 0 {
		entries[metadataKey] = metadata
	}
	header, err := json.Marshal(entries) // sorts the keys
	if err != nil {
		return nil, err
	}
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	if len(header) > maxHeaderSize {
		return nil, fmt.Errorf("a header of %d bytes is over the limit of %d", len(header), maxHeaderSize)
	}
	return header, nil
}
