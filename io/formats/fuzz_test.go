package formats

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/stream"
	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/table"
)

// fuzz wants no panic, sound arrays, and the same rows wherever the file is cut.
// A seed is a fixture's name, or else the data. wrap, if set, makes data a file.
func fuzz(f *testing.F, format string, wrap func([]byte) []byte, check func(*testing.T, []byte, *Contents), seeds ...string) {
	for _, seed := range seeds {
		data, err := os.ReadFile(fixture(seed))
		if err != nil && strings.ContainsAny(seed, "\n\x00") {
			data = []byte(seed)
		} else if errors.Is(err, fs.ErrNotExist) {
			f.Fatal(err)
		}
		f.Add(data, uint8(7))
	}
	src := table.Source{Path: filepath.Join(f.TempDir(), "data"), Format: format, Images: table.Images{Column: "none"}}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		if wrap != nil {
			data = wrap(data)
		}
		Check(t, os.WriteFile(src.Path, data, 0o600))
		whole := &Contents{}
		err := eachBatch(t, src, func(b table.Batch) error {
			Check(t, array.ValidateRecordFull(b.Record))
			Equal(t, len(b.Origins), b.Len())
			return whole.Add(b)
		})
		if err != nil {
			return
		}
		if cut, err := TryRead(t, src, int64(size)+1+int64(len(data)/16)); err != nil || !cut.Same(whole) {
			t.Fatalf("cut, it gives %v and error %v, but whole %v", cut, err, whole)
		}
		if check != nil {
			check(t, data, whole)
		}
	})
}

func FuzzJSONLines(f *testing.F) {
	takesValidJSON := func(t *testing.T, data []byte, c *Contents) {
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
		for _, r := range c.Rejects {
			if strings.Contains(r.Reason, "not valid JSON") && data[0] == '{' && json.Valid([]byte(lines[r.Line-1])) {
				t.Errorf("%s, yet it is", r)
			}
		}
	}
	fuzz(f, "jsonl", nil, takesValidJSON, "pandas.jsonl", `{"a":[{"b":-1.5e3}],"v":{"type":1,"values":[NaN]},"\u00e9":true}`+"\n{\"a\":[]}\r\n")
}

func FuzzLIBSVM(f *testing.F) {
	fuzz(f, "libsvm", nil, nil, "# a\n+1 qid:4 1:0.5 3:1e2 # b\n-1\n0 2:1 1:2\n")
}

func FuzzAvro(f *testing.F) {
	fuzz(f, "avro", nil, nil, "null.avro", "deflate.avro", "snappy.avro", "zstandard.avro")
}

func FuzzTFRecord(f *testing.F) { fuzz(f, "tfrecord", nil, nil, "examples.tfrecord") }

// FuzzExample gives its data right checksums, so that it reaches the parser.
func FuzzExample(f *testing.F) {
	frame := func(data []byte) []byte {
		file := binary.LittleEndian.AppendUint64(nil, uint64(len(data)))
		file = append(binary.LittleEndian.AppendUint32(file, stream.MaskedCRC(file)), data...)
		return binary.LittleEndian.AppendUint32(file, stream.MaskedCRC(data))
	}
	examples := content(f, "examples.tfrecord")
	fuzz(f, "tfrecord", frame, nil, examples[12:][:examples[0]])
}

func FuzzNPY(f *testing.F) {
	fuzz(f, "npy", nil, nil, "c.npy", "fortran.npy", "structured.npy", "pixels.npy", "plain.npz")
}

func FuzzTar(f *testing.F) {
	fuzz(f, "tar", nil, nil, content(f, "webdataset.tar")[:8192], content(f, "folders.tar")[:5120])
}

func FuzzArrow(f *testing.F) {
	fuzz(f, "arrow", nil, nil, "stream.arrows", "lz4.feather", "polars.arrow")
}

func FuzzParquet(f *testing.F) { fuzz(f, "parquet", nil, nil, "int96.parquet", "pandas.parquet") }

func FuzzORC(f *testing.F) {
	files, err := filepath.Glob(filepath.Join(sparkTables(f), "orc/types/*.orc"))
	Check(f, err)
	packed, err := os.ReadFile(files[0])
	Check(f, err)
	fuzz(f, "orc", nil, nil, string(packed), "lake/plain.orc")
}
