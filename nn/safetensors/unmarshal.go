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

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/element"
)

// Unmarshal returns copies of the tensors in a file, and its metadata.
func Unmarshal(data []byte) (map[string]nn.Tensor, map[string]string, error) {
	f, err := parse(data)
	if err != nil {
		return nil, nil, fmt.Errorf("not a safetensors file, or damaged or cut short: %w", err)
	}
	tensors := make(map[string]nn.Tensor, len(f.entries))
	for _, name := range slices.Sorted(maps.Keys(f.entries)) {
		if tensors[name], err = f.entries[name].decode(f.body); err != nil {
			return nil, nil, fmt.Errorf("safetensors: tensor %q: %w", name, err)
		}
	}
	return tensors, f.metadata, nil
}

type file struct {
	entries  map[string]entry
	metadata map[string]string
	body     []byte
}

func parse(data []byte) (*file, error) {
	if len(data) < prefixSize {
		return nil, fmt.Errorf("it has only %d bytes", len(data))
	}
	size, rest := binary.LittleEndian.Uint64(data), data[prefixSize:]
	if limit := min(len(rest), maxHeaderSize); size > uint64(limit) {
		return nil, fmt.Errorf("its header claims %d bytes, but can have at most %d", size, limit)
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(rest[:size], &header); err != nil {
		return nil, fmt.Errorf("its header: %w", err)
	}
	f := &file{entries: map[string]entry{}, body: rest[size:]}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if err := f.add(name, header[name]); err != nil {
			return nil, fmt.Errorf("%q in its header: %w", name, err)
		}
	}
	return f, f.checkOffsets()
}

func (f *file) add(name string, text json.RawMessage) error {
	if name == metadataKey {
		return json.Unmarshal(text, &f.metadata)
	}
	var e entry
	if err := json.Unmarshal(text, &e); err != nil {
		return err
	}
	if len(e.Offsets) != 2 || e.Offsets[0] > e.Offsets[1] {
		return errors.New("data_offsets is not a start and an end")
	}
	f.entries[name] = e
	return nil
}

// checkOffsets makes sure that the tensors tile the body. As none overlap, the
// memory that they take is bounded by the size of the file.
func (f *file) checkOffsets() error {
	names := slices.SortedFunc(maps.Keys(f.entries), func(a, b string) int {
		return cmp.Or(slices.Compare(f.entries[a].Offsets, f.entries[b].Offsets), strings.Compare(a, b))
	})
	end := 0
	for _, name := range names {
		offsets := f.entries[name].Offsets
		if offsets[0] != end {
			return fmt.Errorf("tensor %q starts at byte %d, not %d", name, offsets[0], end)
		}
		end = offsets[1]
	}
	if end != len(f.body) {
		return fmt.Errorf("its tensors take %d bytes, but it has %d", end, len(f.body))
	}
	return nil
}

func (e entry) decode(body []byte) (nn.Tensor, error) {
	for stored, name := range typeNames {
		if name == e.Type {
			x, err := element.Decode(stored, e.Shape, body[e.Offsets[0]:e.Offsets[1]])
			return nn.Tensor(x), err
		}
	}
	return nn.Tensor{}, fmt.Errorf("unsupported type %q", e.Type)
}
