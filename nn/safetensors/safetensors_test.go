package safetensors_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/safetensors"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".safetensors")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestMarshalGivesTheFileThatPythonReads(t *testing.T) {
	tensors := map[string]nn.Tensor{
		"weight": {Shape: []int{2, 3}, Floats: []float32{1, 2, 3, 4, 5, -6.5}},
		"step":   {Shape: []int{}, Ints: []int64{1 << 40}},
		"mask":   {Shape: []int{3}, Bools: []bool{true, false, true}},
		"empty":  {Shape: []int{0, 4}, Floats: []float32{}},
	}
	metadata := map[string]string{"round": "3", "note": "<é>"}
	data, err := safetensors.Marshal(tensors, metadata)
	if err != nil {
		t.Fatal(err)
	}
	if want := fixture(t, "go"); !bytes.Equal(data, want) {
		t.Errorf("got  %q\nwant %q", data, want)
	}
	back, backMetadata, err := safetensors.Unmarshal(data)
	if err != nil || !reflect.DeepEqual(back, tensors) || !reflect.DeepEqual(backMetadata, metadata) {
		t.Errorf("read back %v, %v, %v", back, backMetadata, err)
	}
}

func TestFloatsKeepTheirBits(t *testing.T) {
	for _, bits := range []uint32{0x80000000, 1, 0x7f800000, 0x7fc01234} {
		data, err := safetensors.Marshal(map[string]nn.Tensor{"x": {Floats: []float32{math.Float32frombits(bits)}}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		back, _, err := safetensors.Unmarshal(data)
		if err != nil || math.Float32bits(back["x"].Floats[0]) != bits {
			t.Errorf("%#x came back as %v, %v", bits, back, err)
		}
	}
}

func TestUnmarshalReadsEveryTypeThatPythonWrites(t *testing.T) {
	shape := []int{1, 2}
	want := map[string]nn.Tensor{"bool": {Shape: shape, Bools: []bool{true, false}}}
	for _, name := range []string{"float16", "bfloat16", "float32", "float64"} {
		want[name] = nn.Tensor{Shape: shape, Floats: []float32{1.5, -0.25}}
	}
	for _, name := range []string{"int8", "int16", "int32", "int64"} {
		want[name] = nn.Tensor{Shape: shape, Ints: []int64{100, -3}}
		want["u"+name] = nn.Tensor{Shape: shape, Ints: []int64{200, 3}}
	}
	got, metadata, err := safetensors.Unmarshal(fixture(t, "python"))
	if err != nil || !reflect.DeepEqual(got, want) || metadata["format"] != "pt" {
		t.Errorf("got %v, %v, %v", got, metadata, err)
	}
}

func TestMarshalRefuses(t *testing.T) {
	one := nn.Tensor{Floats: []float32{1}}
	for _, c := range []struct {
		name, note, want string
		x                nn.Tensor
	}{
		{"__metadata__", "", "reserved", one},
		{"\xff", "", "not UTF-8", one},
		{"x", "\xff", "not UTF-8", one},
		{"x", "", "needs 2 elements", nn.Tensor{Shape: []int{2}, Floats: []float32{1}}},
		{"x", "", "of one type", nn.Tensor{Shape: []int{2}, Floats: []float32{1}, Ints: []int64{1}}},
		{"x", "", "negative", nn.Tensor{Shape: []int{-1, -1}, Floats: []float32{1}}},
	} {
		_, err := safetensors.Marshal(map[string]nn.Tensor{c.name: c.x}, map[string]string{"note": c.note})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q %v: got %v, want %q", c.name, c.x, err, c.want)
		}
	}
}

func TestUnmarshalRefuses(t *testing.T) {
	const x = `"x":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}`
	for header, want := range map[string]string{
		`{` + x:                              "its header",
		`{` + x + `,"__metadata__":{"a":1}}`: `"__metadata__" in its header`,
		`{` + x + `,"y":{"dtype":"F32","shape":[1],"data_offsets":[4,8]}}`:   `"y" starts at byte 4, not 8`,
		`{"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`:             "take 4 bytes, but it has 8",
		`{"x":{"dtype":"F32","shape":[2],"data_offsets":[8,0]}}`:             "not a start and an end",
		`{"x":{"dtype":"F32","shape":[2]}}`:                                  "not a start and an end",
		`{"x":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,8]}}`:    "but the file gives 8",
		`{"x":{"dtype":"F32","shape":[65536,65536,0],"data_offsets":[0,8]}}`: "over the limit",
		`{"x":{"dtype":"F8_E4M3","shape":[8],"data_offsets":[0,8]}}`:         `unsupported type "F8_E4M3"`,
		`{"x":{"dtype":"U64","shape":[],"data_offsets":[0,8]}}`:              "does not fit",
		`{"x":` + strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5) + `}`:  "max depth",
	} {
		data := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
		_, _, err := safetensors.Unmarshal(append(data, bytes.Repeat([]byte{0xff}, 8)...))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", header, err, want)
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	data := fixture(t, "python")
	for n := range data {
		if _, _, err := safetensors.Unmarshal(data[:n]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("the first %d bytes: %v", n, err)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(fixture(f, "go"))
	f.Add(fixture(f, "python"))
	f.Fuzz(func(t *testing.T, data []byte) {
		tensors, metadata, err := safetensors.Unmarshal(data)
		if err != nil {
			return
		}
		if _, err := safetensors.Marshal(tensors, metadata); err != nil {
			t.Errorf("what was read cannot be written: %v", err)
		}
	})
}
