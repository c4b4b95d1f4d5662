package features

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// A testColumn is a named array.
type testColumn struct {
	field  arrow.Field
	values arrow.Array
}

func named(name string, values arrow.Array) testColumn {
	return testColumn{arrow.Field{Name: name, Type: values.DataType(), Nullable: true}, values}
}

// text makes a column as the CSV reader does.
func text(name string, cells ...string) testColumn {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendValues(cells, nil)
	return named(name, b.NewArray())
}

// generated makes a text column of what f returns for each row.
func generated(name string, rows int, f func(row int) any) testColumn {
	cells := make([]string, rows)
	for i := range cells {
		cells[i] = fmt.Sprint(f(i))
	}
	return text(name, cells...)
}

// cycled makes a text column by repeating cells.
func cycled(name string, rows int, cells ...string) testColumn {
	return generated(name, rows, func(row int) any { return cells[row%len(cells)] })
}

// typed makes a column from a JSON list.
func typed(tb testing.TB, name string, dataType arrow.DataType, list string) testColumn {
	tb.Helper()
	values, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(list))
	if err != nil {
		tb.Fatal(err)
	}
	return named(name, values)
}

func batchOf(columns ...testColumn) table.Batch { return separatedBatch("", columns...) }

func separatedBatch(separator string, columns ...testColumn) table.Batch {
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, c := range columns {
		fields, arrays = append(fields, c.field), append(arrays, c.values)
	}
	metadata := arrow.NewMetadata([]string{bridge.SeparatorKey}, []string{separator})
	origins := make([]table.Origin, arrays[0].Len())
	for i := range origins {
		origins[i].Row = int64(i)
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, &metadata), arrays, int64(len(origins)))
	return table.Batch{Record: record, Origins: origins}
}

// noise returns a feature that is kept and says nothing of any label.
func noise(rows int) testColumn {
	random := rand.New(rand.NewPCG(1, 2))
	return generated("noise", rows, func(int) any { return random.Float64() })
}

// labelled adds noise and a label y of two random classes to columns.
func labelled(columns ...testColumn) table.Batch { return labelledAndSeparated("", columns...) }

func labelledAndSeparated(separator string, columns ...testColumn) table.Batch {
	rows := columns[0].values.Len()
	random := rand.New(rand.NewPCG(3, 4))
	label := generated("y", rows, func(row int) any { return row == 0 || row > 1 && random.IntN(2) == 0 })
	return separatedBatch(separator, append(columns, noise(rows), label)...)
}

// trySpec takes y as the label unless o names one.
func trySpec(o Options, batches ...table.Batch) (*Spec, error) {
	if o.Label == "" {
		o.Label = "y"
	}
	o, err := o.Check(batches[0].Record.Schema())
	if err != nil {
		return nil, err
	}
	var p Profile
	for _, b := range batches {
		if err := p.Add(o, b); err != nil {
			return nil, err
		}
	}
	return p.Spec(o)
}

// specOf returns the Spec as a saved model would give it back.
func specOf(tb testing.TB, o Options, batches ...table.Batch) *Spec {
	tb.Helper()
	spec, err := trySpec(o, batches...)
	if err != nil {
		tb.Fatal(err)
	}
	var loaded Spec
	if err := json.Unmarshal([]byte(jsonOf(tb, spec)), &loaded); err != nil {
		tb.Fatal(err)
	}
	return &loaded
}

func jsonOf(tb testing.TB, v any) string {
	tb.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func encode(tb testing.TB, s *Spec, b table.Batch, use Use) Encoded {
	tb.Helper()
	e, err := s.Encode(b, use)
	if err != nil {
		tb.Fatal(err)
	}
	if len(e.Rows)+len(e.Rejects) != b.Len() || len(e.Records) != len(e.Rows) || len(e.RejectedTargets) != len(e.Rejects) {
		tb.Fatalf("%d rows gave %d usable ones in %d records, and %d rejects", b.Len(), len(e.Rows), len(e.Records), len(e.Rejects))
	}
	return e
}

// vectorsOf returns the feature vector of each usable row.
func vectorsOf(tb testing.TB, s *Spec, b table.Batch) [][]float32 {
	tb.Helper()
	t := s.NewFeeder(job.Augment{}).Feed(encode(tb, s, b, Predicting).Records, nil)[0]
	vectors := make([][]float32, t.Shape[0])
	for i := range vectors {
		vectors[i] = t.Floats[i*t.Shape[1]:][:t.Shape[1]]
	}
	return vectors
}

// fateOf returns a column's type, or why it was dropped.
func fateOf(s *Spec, name string) string {
	for _, c := range s.Columns {
		if c.Name == name {
			return c.Type
		}
	}
	for _, d := range s.Dropped {
		if d.Name == name {
			return d.Reason
		}
	}
	return "unknown"
}

func wantText(tb testing.TB, got any, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			tb.Errorf("got %v, want it to contain %q", got, part)
		}
	}
}

// wantEqual compares values as they print.
func wantEqual(tb testing.TB, what string, got, want any) {
	tb.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		tb.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
