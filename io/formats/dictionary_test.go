package formats

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
)

// pandas and Polars write categories as dictionaries for which Arrow's library has no builder.
func TestDictionariesOfAnyValuesReadAsThoseValues(t *testing.T) {
	for valueType, pair := range map[arrow.DataType][2]string{
		arrow.BinaryTypes.LargeString: {`"a"`, `"b"`},
		arrow.BinaryTypes.StringView:  {`"a"`, `"b"`},
		arrow.FixedWidthTypes.Boolean: {"true", "false"},
	} {
		parse := func(of arrow.DataType, cells ...string) arrow.Array {
			column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader("["+strings.Join(cells, ",")+"]"))
			Check(t, err)
			return column
		}
		read := func(column arrow.Array) string {
			schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: column.DataType(), Nullable: true}}, nil)
			var file bytes.Buffer
			w := ipc.NewWriter(&file, ipc.WithSchema(schema))
			Check(t, errors.Join(w.Write(array.NewRecordBatch(schema, []arrow.Array{column}, 3)), w.Close()))
			return Read(t, Folder(t, map[string]string{"rows.arrow": file.String()})).String()
		}
		coded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: valueType}
		got := read(array.NewDictionaryArray(coded, parse(coded.IndexType, "1", "null", "0"), parse(valueType, pair[:]...)))
		Equal(t, got, read(parse(valueType, pair[1], "null", pair[0])))
	}
}
