package table_test

import (
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/table"
)

func TestFindColumnInNarrowAndWideSchemas(t *testing.T) {
	for _, more := range []int{0, 1000} {
		var fields []arrow.Field
		for _, name := range []string{" Price", "PRICE", "ΟΔΟΣ"} {
			fields = append(fields, arrow.Field{Name: name, Type: arrow.Null})
		}
		for i := range more {
			fields = append(fields, arrow.Field{Name: fmt.Sprint("x", i), Type: arrow.Null})
		}
		schema := arrow.NewSchema(fields, nil)
		for name, want := range map[string]int{"PRICE": 1, "price ": 0, "οδος": 2, "cost": -1} {
			if got, ok := table.FindColumn(schema, name); got != want || ok != (want >= 0) {
				t.Errorf("among %d columns, %q is at %d (%v), not %d", len(fields), name, got, ok, want)
			}
		}
	}
}
