package scorefolder

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/retype"
	"github.com/gradbeam/gradbeam/io/table"
)

// ModelIDColumn is the name of the column that [Task.ModelID] adds.
const ModelIDColumn = "model_id"

// Complete gives a scored batch the output's columns.
func (t Task) Complete(ctx context.Context, b table.Batch) (_ table.Batch, err error) {
	if b.Record, err = retype.Apply(b.Record, t.Types); err != nil {
		return b, err
	}
	if t.ModelID != "" {
		ids := array.NewStringBuilder(memory.DefaultAllocator)
		ids.AppendValues(slices.Repeat([]string{t.ModelID}, b.Len()), nil)
		field := table.Declare(arrow.Field{Name: ModelIDColumn, Type: ids.Type(), Nullable: true}, table.DeclaredText)
		schema := arrow.NewSchema(append(b.Record.Schema().Fields(), field), nil)
		b.Record = array.NewRecordBatch(schema, append(slices.Clone(b.Record.Columns()), ids.NewArray()), int64(b.Len()))
	}
	if t.Columns == nil {
		return b, nil
	}
	var empty table.Batch
	if err := empty.UnmarshalBinary(t.Columns); err != nil {
		return b, err
	}
	return b.Fit(ctx, empty.Record.Schema())
}
