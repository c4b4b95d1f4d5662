package predicting

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/retype"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder/ledger"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
)

func (r *run) columnsOf(schema *arrow.Schema) (columns []ledger.Column) {
	for _, field := range schema.Fields() {
		columns = append(columns, ledger.Column{Name: field.Name, Type: typeName(field.Type, tables.Format(r.sink.Format))})
	}
	return columns
}

// typeName names what of a type must agree between parts.
func typeName(t arrow.DataType, format table.Format) string {
	if format.Header {
		return "text"
	}
	if list, ok := t.(arrow.ListLikeType); ok {
		return "list of " + typeName(list.Elem(), format)
	}
	return t.String()
}

// settleColumns adds to the model's output what the run changes in it, and what the folder has besides.
func (r *run) settleColumns(ctx context.Context) (err error) {
	if r.params.ModelID {
		r.task.ModelID = r.ref.ID
	}
	if err := r.settleTypes(ctx); err != nil {
		return err
	}
	if r.empty, err = r.task.Complete(ctx, r.empty); err != nil {
		return err
	}
	// No rows show whether the columns can name folders, and commit nothing.
	if len(r.sink.PartitionBy) > 0 {
		if err := tables.OutputOf(r.sink).NewWriter(0, context.Cause).Write(ctx, r.empty); err != nil {
			return console.Usage(err)
		}
	}
	if r.changes.KeepsAny() {
		if err := r.joinTable(ctx); err != nil {
			return err
		}
	}
	r.ledger.Format, r.ledger.Columns, r.ledger.PartitionBy = r.sink.Format, r.columnsOf(r.schema()), r.sink.PartitionBy
	if r.widened {
		r.task.Columns, err = r.empty.MarshalBinary()
	}
	return err
}

// joinTable makes this run's parts one table with the folder's. If the data's own
// columns have changed, both take the union. If the command's have, it fails.
func (r *run) joinTable(ctx context.Context) error {
	was, now := r.ledger.Columns, r.columnsOf(r.schema())
	if r.ledger.Format != r.sink.Format {
		return fmt.Errorf("%s holds %s parts, and this run would add %s ones\n%s", r.sink.Path, r.ledger.Format, r.sink.Format, r.remedy())
	}
	if !slices.EqualFunc(r.ledger.PartitionBy, r.sink.PartitionBy, strings.EqualFold) {
		return fmt.Errorf("%s is partitioned by %q, and this run by %q\nmatch them with `PartitionBy`, %s",
			r.sink.Path, r.ledger.PartitionBy, r.sink.PartitionBy, r.remedy())
	}
	if slices.Equal(was, now) {
		return nil
	}
	added := r.model.AddedColumns(r.options)
	if r.params.ModelID {
		added++
	}
	sameAnswers := len(was) >= added && slices.Equal(was[len(was)-added:], now[len(now)-added:])
	sameNames := slices.EqualFunc(was, now, func(a, b ledger.Column) bool { return a.Name == b.Name })
	sameSettings := slices.ContainsFunc(r.ledger.Runs, func(run ledger.Run) bool { return run.Settings == r.entry.Settings })
	if !sameAnswers || !sameNames && !sameSettings {
		return r.misfit(was, now)
	}
	stored, err := r.storedColumns(ctx)
	if err != nil {
		return err
	}
	fields := r.schema().Fields()
	inputs, answers := fields[:len(fields)-added], fields[len(fields)-added:]
	// A column of CSV that no longer fits its type becomes text in the earlier parts too.
	names := arrow.NewSchema(stored, nil)
	for _, c := range r.task.Types {
		if at, found := table.FindColumn(names, c.Name); found && c.Types == 0 && retype.Holding(stored[at].Type.String()) != 0 {
			stored[at].Type = arrow.BinaryTypes.String
		}
	}
	if err := r.untypeEmpty(ctx, stored, inputs); err != nil {
		return err
	}
	union, err := table.Union(arrow.NewSchema(stored[:len(stored)-added], nil), arrow.NewSchema(inputs, nil))
	if err != nil {
		return fmt.Errorf("%s cannot take this run's rows: %w\nleave the column out with `Keep`, or %s", r.sink.Path, err, r.remedy())
	}
	r.empty, r.widened = tables.EmptyBatch(arrow.NewSchema(append(union.Fields(), answers...), nil)), true
	if !slices.Equal(was, r.columnsOf(r.schema())) {
		r.wider = r.schema()
	}
	return nil
}

// untypeEmpty gives the null type to a column that has no value, in the folder or in
// this run, and clashes with the other's. Writers give such a column any type they like.
func (r *run) untypeEmpty(ctx context.Context, stored, inputs []arrow.Field) error {
	names := arrow.NewSchema(stored, nil)
	for i := range inputs {
		at, found := table.FindColumn(names, inputs[i].Name)
		if !found {
			continue
		}
		if _, clash := table.Union(arrow.NewSchema(stored[at:at+1], nil), arrow.NewSchema(inputs[i:i+1], nil)); clash == nil {
			continue
		}
		folder := table.Source{Path: storage.Join(r.sink.Path, strings.Repeat("*=*/", len(r.sink.PartitionBy))+"part-*"), Format: r.sink.Format, Images: table.Images{Column: "none"}}
		for field, source := range map[*arrow.Field]table.Source{&stored[at]: folder, &inputs[i]: r.source} {
			if has, err := tables.HasValue(ctx, source, field.Name); err != nil {
				return err
			} else if !has {
				field.Type = arrow.Null
			}
		}
		if stored[at].Type == arrow.Null && inputs[i].Type == arrow.Null {
			inputs[i].Type = r.schema().Field(i).Type
		}
	}
	return nil
}

// storedColumns gives the columns of the folder's parts. Text holds any type, so there they take this run's.
func (r *run) storedColumns(ctx context.Context) ([]arrow.Field, error) {
	written := arrow.NewSchema(nil, nil)
	if !tables.Format(r.sink.Format).Lines {
		for _, part := range r.ledger.Receipts() {
			// A part that was deleted is scored again, and the next tells as much.
			schema, err := tables.OutputOf(r.sink).PartColumns(ctx, part)
			if err == nil && schema.NumFields()+len(r.sink.PartitionBy) == len(r.ledger.Columns) {
				written = schema
				break
			}
		}
	}
	var fields []arrow.Field
	for _, column := range r.ledger.Columns {
		field := arrow.Field{Name: column.Name, Type: arrow.BinaryTypes.String, Nullable: true}
		if at, ok := table.FindColumn(written, column.Name); ok {
			field = written.Field(at)
		} else if at, ok := table.FindColumn(r.schema(), column.Name); ok {
			field.Type = r.schema().Field(at).Type
		}
		fields = append(fields, field)
	}
	return fields, context.Cause(ctx)
}

func (r *run) remedy() string {
	if r.params.Rescore {
		return "choose another folder: `Rescore` replaces only the scores of the files that `data.path` names"
	}
	return "choose another folder, or replace all its scores with `Rescore`"
}

func (r *run) misfit(was, now []ledger.Column) error {
	describe := func(columns []ledger.Column, i int) string {
		if i >= len(columns) {
			return "absent"
		}
		return fmt.Sprintf("%q (%s)", columns[i].Name, columns[i].Type)
	}
	i := 0
	for describe(was, i) == describe(now, i) {
		i++
	}
	return fmt.Errorf("%s holds scores whose column %d is %s, and in this run's it is %s\nmatch them with `Keep`, %s",
		r.sink.Path, i+1, describe(was, i), describe(now, i), r.remedy())
}
