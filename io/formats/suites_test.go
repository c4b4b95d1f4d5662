package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/stream"
	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/table"
)

func suite(t *testing.T, name string) string {
	t.Helper()
	shared := os.Getenv("GRADBEAM_SHARED")
	if shared == "" {
		t.Skip("set GRADBEAM_SHARED to the folder of public test data")
	}
	return filepath.Join(untar(t, filepath.Join(shared, "suites", name+".tar.gz")), name)
}

func TestDeltaSuite(t *testing.T) {
	invalid := map[string]string{
		"deltalog-invalid-protocol-version":                              "reader version 99",
		"deltalog-state-reconstruction-from-checkpoint-missing-metadata": "no metaData",
		"deltalog-state-reconstruction-from-checkpoint-missing-protocol": "no protocol",
		"deltalog-state-reconstruction-without-metadata":                 "no metaData",
		"deltalog-state-reconstruction-without-protocol":                 "no protocol",
		"versions-not-contiguous":                                        "00000000000000000001.json is missing",
	}
	archives, err := filepath.Glob(filepath.Join(suite(t, "delta"), "*.tar.zst"))
	Check(t, err)
	compared := 0
	for _, archive := range archives {
		packed, err := stream.Open(t.Context(), archive)
		Check(t, err)
		unpack := exec.Command("tar", "-x", "-C", filepath.Dir(archive))
		unpack.Stdin = packed
		Check(t, unpack.Run())
		Check(t, packed.Close())
		dir := strings.TrimSuffix(archive, ".tar.zst")
		name, src := filepath.Base(dir), table.Source{Path: filepath.Join(dir, "delta")}
		if words, ok := invalid[name]; ok {
			Fails(t, describeError(t, src.Path), words)
		} else if _, err := os.Stat(filepath.Join(dir, "expected")); err == nil {
			want := rowSet(t, table.Source{Path: filepath.Join(dir, "expected")})
			for i := 0; name == "data-reader-partition-values" && i < len(want); i++ {
				// The log gives this time no zone, and the expected rows were made in California.
				want[i] = strings.Replace(want[i], "T18:11:11Z", "T11:11:11Z", 1)
			}
			sameRows(t, name, rowSet(t, src), want)
			compared++
		}
	}
	Equal(t, compared, 65)
}

func TestORCSuite(t *testing.T) {
	dir := suite(t, "orc")
	files, err := filepath.Glob(filepath.Join(dir, "*.orc"))
	Check(t, err)
	// These have no expected rows. Their counts and last rows are as pyarrow reads them, but for the file of one bare column.
	const demo = "1920800 1920800|F|U|Unknown|10000|Unknown|6|6|6"
	others := map[string]string{
		"TestOrcFile.testSargSkipPickupGroupWithoutIndexCPlusPlus": "10000 9999|",
		"TestOrcFile.testSargSkipPickupGroupWithoutIndexJava":      "10000 9999|Last-29997",
		"TestOrcFile.testWithoutCompressionBlockSize":              "100 100",
		"TestVectorOrcFile.testZstd.0.12":                          "10000 -130188541|9999|-3963157978320431882",
		"decimal64_v2":                                             "10 17292380422|38|47240.84|0.10|0.00",
		"decimal64_v2_cplusplus":                                   "10 17292380429|84049.92|0.12|0.34|0.46",
		"complextypes_iceberg": `1 8|[-1]|[[-1,-2],[]]|[{"key":"k1","value":-1}]|[[],[{"key":"k1","value":1}],[],[]]|` +
			`{"a":-1,"b":[-1],"c":{"d":[[{"e":-1,"f":"nonnullable"}]]},"g":[]}`,
		"demo-11-zlib": demo, "demo-12-zlib": demo,
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".orc")
		t.Run(name, func(t *testing.T) {
			expected, err := stream.Open(t.Context(), filepath.Join(dir, "expected", name+".jsn.gz"))
			switch {
			case strings.HasSuffix(name, "Lzo"):
				Fails(t, describeError(t, file), "compression LZO")
			case err == nil:
				defer expected.Close()
				checkORCRows(t, file, expected)
			default:
				Equal(t, summariseRows(t, file), others[name])
			}
		})
	}
}

func summariseRows(t *testing.T, file string) string {
	var rows int
	var last table.Batch
	Check(t, eachBatch(t, table.Source{Path: file}, func(b table.Batch) error {
		rows, last = rows+b.Len(), b
		return nil
	}))
	var c Contents
	if last.Len() == 0 {
		return "0"
	}
	Check(t, c.Add(last.Keep([]int{last.Len() - 1})))
	return fmt.Sprint(rows, " ", strings.Join(c.Rows[0], "|"))
}

func checkORCRows(t *testing.T, file string, expected io.Reader) {
	lines := json.NewDecoder(bufio.NewReader(expected))
	lines.UseNumber()
	Check(t, eachBatch(t, table.Source{Path: file, Images: table.Images{Column: "none"}}, func(b table.Batch) error {
		var rows arrow.Array = array.RecordToStructArray(b.Record)
		if b.Record.NumCols() == 1 && b.Record.ColumnName(0) == "value" {
			rows = b.Record.Column(0)
		}
		for row := range b.Len() {
			var want any
			Check(t, lines.Decode(&want))
			if !cellIs(rows, row, want) {
				return fmt.Errorf("row %d:\n got %s\nwant %v", b.Origins[row].Row, celltext.JSON(rows)(nil, row), want)
			}
		}
		return nil
	}))
	Equal(t, lines.More(), false)
}

// cellIs compares with JSON as ORC's own tool writes it.
func cellIs(col arrow.Array, row int, want any) bool {
	if col.IsNull(row) || want == nil {
		return col.IsNull(row) && want == nil
	}
	switch col := col.(type) {
	case *array.Struct:
		members := want.(map[string]any)
		if tag, isUnion := members["tag"].(json.Number); isUnion {
			branch, _ := tag.Int64()
			return cellIs(col.Field(0), row, tag) && cellIs(col.Field(1+int(branch)), row, members["value"])
		}
		for i, f := range col.DataType().(*arrow.StructType).Fields() {
			if !cellIs(col.Field(i), row, members[f.Name]) {
				return false
			}
		}
		return len(members) == col.NumField()
	case array.ListLike:
		start, end := col.ValueOffsets(row)
		for i, item := range want.([]any) {
			if int(start)+i >= int(end) || !cellIs(col.ListValues(), int(start)+i, item) {
				return false
			}
		}
		return len(want.([]any)) == int(end-start)
	case *array.Binary:
		var raw []byte
		for _, item := range want.([]any) {
			n, _ := item.(json.Number).Int64()
			raw = append(raw, byte(n))
		}
		return bytes.Equal(raw, col.Value(row))
	case *array.Timestamp:
		moment, _ := where.ParseTime(want.(string))
		return moment.Equal(col.Value(row).ToTime(col.DataType().(*arrow.TimestampType).Unit))
	}
	text := string(celltext.Text(col)(nil, row))
	number, isNumber := want.(json.Number)
	if !isNumber {
		return text == fmt.Sprint(want)
	}
	x, _ := new(big.Rat).SetString(text)
	y, _ := new(big.Rat).SetString(number.String())
	if digits := map[arrow.Type]float64{arrow.FLOAT32: 1e-6, arrow.FLOAT64: 1e-13}[col.DataType().ID()]; digits > 0 { // the tool rounds
		a, _ := x.Float64()
		b, _ := y.Float64()
		return math.Abs(a-b) <= digits*math.Abs(b)
	}
	return x.Cmp(y) == 0
}
