package onnxpb

import (
	"bytes"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestEveryFieldComesBack(t *testing.T) {
	weights := NewTensor("w", tensor.Vector[float32](1, 2))
	weights.Metadata = []Entry{{"kind", "dense"}}
	m := &Model{IRVersion: 10, Producer: "p", Opsets: []Opset{{"", 20}, {"other", 1}}, Metadata: []Entry{{"k", ""}}, Graph: Graph{
		Name:         "g",
		Initializers: []Tensor{weights, {Name: "e", Type: element.Int8, External: []Entry{{"location", "data"}}}},
		Inputs:       []ValueInfo{{"x", element.Float, true, []Dimension{{-1, "batch"}, {-1, ""}, {0, ""}, {3, ""}}}},
		Outputs:      []ValueInfo{{"scalar", element.Bool, true, nil}, {"unranked", element.Int64, false, nil}},
		Nodes: []Node{{"n", "other", "Op", []string{"x", "", "w"}, []string{"y"}, []Attribute{
			{Name: "f", Kind: FloatAttribute, Float: -1.5},
			{Name: "i", Kind: IntAttribute, Int: -1},
			{Name: "s", Kind: StringAttribute, String: "text"},
			{Name: "t", Kind: TensorAttribute, Tensor: &weights},
			{Name: "fs", Kind: FloatsAttribute, Floats: []float32{1, 2}},
			{Name: "is", Kind: IntsAttribute, Ints: []int64{-1 << 63, 0}},
			{Name: "ss", Kind: StringsAttribute, Strings: []string{"a", ""}},
		}}},
	}}
	data, err := Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	if back, err := Unmarshal(data); err != nil || !reflect.DeepEqual(back, m) {
		t.Errorf("got  %+v, %v\nwant %+v", back, err, m)
	}
}

// nest wraps a message in fields, from the outermost in.
func nest(inner []byte, numbers ...protowire.Number) []byte {
	for _, number := range slices.Backward(numbers) {
		var outer message
		outer.bytes(number, inner)
		inner = outer.joined()
	}
	return inner
}

func TestUnmarshalRefuses(t *testing.T) {
	for want, data := range map[string][]byte{
		"no graph":              nil,
		"tag is not valid":      bytes.Repeat([]byte{0x1b}, 1e5), // groups, nested
		"unexpected EOF":        {0x3a, 0xff, 0xff, 0xff, 0xff, 0x7f},
		"wrong encoding":        {0x38, 1},
		"more than 1048576":     nest(bytes.Repeat([]byte{0x0a, 0}, maxItems+1), 7, 1),
		"longer than the limit": nest(make([]byte, element.MaxRank+1), 7, 5, 1),
		"more than 16 axes":     nest(bytes.Repeat([]byte{0x0a, 0}, element.MaxRank+1), 7, 11, 2, 1, 2),
		"ends inside a number":  nest([]byte{1, 2, 3}, 7, 1, 5, 7),
		"not an ONNX model":     []byte("version https://git-lfs.github.com/spec/v1\n"),
	} {
		_, err := Unmarshal(data)
		wantError(t, err, want)
	}
}

// A model of ours lists the ids that it knows in one attribute.
func TestAnAttributeMayListMillionsOfWords(t *testing.T) {
	const words = 2 * maxItems
	graph := slices.Concat(nest(bytes.Repeat([]byte{0x4a, 0}, words), 1, 5), nest(nil, 12))
	m, err := Unmarshal(slices.Concat(nest(graph, 7), nest(nil, 8)))
	if err != nil || len(m.Graph.Nodes[0].Attributes[0].Strings) != words {
		t.Errorf("got %v", err)
	}
}

func TestSubgraphsHaveALimitedDepth(t *testing.T) {
	path := slices.Repeat([]protowire.Number{1, 5, 6}, 100) // a node's attribute's graph
	graph := slices.Concat(nest([]byte{0xff}, path...), nest(nil, 12))
	if _, err := Unmarshal(slices.Concat(nest(graph, 7), nest(nil, 8))); err == nil || !strings.Contains(err.Error(), "nested more than 8 deep") {
		t.Errorf("got %v", err)
	}
}

func TestTypedFieldsAreRead(t *testing.T) {
	minusTwo := protowire.AppendVarint(nil, 1<<64-2)
	for _, c := range []struct {
		stored element.Type
		data   []byte
		want   tensor.Tensor
	}{
		{element.Float, nest([]byte{0, 0, 0xc0, 0x3f}, 4), tensor.Vector[float32](1.5)},
		{element.Float, []byte{0x25, 0, 0, 0xc0, 0x3f}, tensor.Vector[float32](1.5)}, // not packed
		{element.Double, nest([]byte{0, 0, 0, 0, 0, 0, 0xf8, 0x3f}, 10), tensor.Vector[float32](1.5)},
		{element.Float16, nest(protowire.AppendVarint(nil, 0x3e00), 5), tensor.Vector[float32](1.5)},
		{element.BFloat16, nest(protowire.AppendVarint(nil, 0x3fc0), 5), tensor.Vector[float32](1.5)},
		{element.Int8, nest(minusTwo, 5), tensor.Vector[int64](-2)},
		{element.Int64, nest(minusTwo, 7), tensor.Vector[int64](-2)},
		{element.Uint32, nest(protowire.AppendVarint(nil, 1<<32-1), 11), tensor.Vector[int64](1<<32 - 1)},
		{element.Bool, nest([]byte{1}, 5), tensor.Vector(true)},
	} {
		stored, err := UnmarshalTensor(append([]byte{0x08, 1, 0x10, byte(c.stored)}, c.data...))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := stored.Decode(nil); err != nil || !got.Equal(c.want) {
			t.Errorf("%v: got %v, %v", c.stored, got, err)
		}
	}
}

func TestDecodeChecksSizesFirst(t *testing.T) {
	for want, shape := range map[string][]int64{
		"but the file gives 4": {1 << 30},
		"over the limit":       {1 << 32, 1 << 32},
		"negative":             {-1, -1},
	} {
		_, err := Tensor{Type: element.Float, Shape: shape, Raw: make([]byte, 4)}.Decode(nil)
		wantError(t, err, want)
	}
}

func external(entries ...Entry) Tensor {
	return Tensor{Type: element.Uint8, Shape: []int64{2}, External: entries}
}

func TestExternalWeights(t *testing.T) {
	files := func(name string) ([]byte, error) {
		if name != "sub/data" {
			return nil, fs.ErrNotExist
		}
		return []byte{1, 2, 3, 4}, nil
	}
	for _, location := range []string{"sub/data", "./sub/data", `sub\data`, "other/../sub/data"} {
		got, err := external(Entry{"location", location}, Entry{"offset", "1"}).Decode(files)
		if err != nil || !slices.Equal(got.Ints, []int64{2, 3}) {
			t.Errorf("%s: got %v, %v", location, got, err)
		}
	}
	for entry, want := range map[Entry]string{
		{"location", "missing"}:           "does not exist",
		{"offset", "3"}:                   "cut short",
		{"offset", "9223372036854775807"}: "cut short",
		{"offset", "-1"}:                  "not a number of bytes",
		{"length", "3"}:                   "takes 2 bytes, but the file gives 3",
	} {
		_, err := external(entry, Entry{"location", "sub/data"}).Decode(files)
		wantError(t, err, want)
	}
}

func TestExternalPathsStayInTheFolder(t *testing.T) {
	for _, location := range []string{"", ".", "..", "../data", "sub/../../data", `..\data`, "/data", `C:\data`, "gs://bucket/data", "a\x00b"} {
		_, err := external(Entry{"location", location}).Decode(func(name string) ([]byte, error) {
			t.Errorf("%q was read as %q", location, name)
			return nil, nil
		})
		wantError(t, err, "not a file inside the model's folder")
	}
}
