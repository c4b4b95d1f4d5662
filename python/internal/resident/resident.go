// Package resident scores Arrow batches that lie in another program's memory. It has no cgo: package library has that.
package resident

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// A Request says which model to open, and how.
type Request struct {
	Path    string            `json:"path"`
	Options predictor.Options `json:"options"`
	// Settings are keys of the job file.
	Settings map[string]string `json:"settings"`
}

// A Model is safe for concurrent use.
type Model struct {
	predictor *predictor.Predictor
	options   predictor.Options
	// Inputs are the columns that it reads.
	Inputs []predictor.Input
	// Rows is how many a thread takes at a time: about what stays in its cache.
	Rows int
}

// Open reads a model, and runs it once.
func Open(ctx context.Context, r Request) (*Model, error) {
	const mostBytes, mostRows = 512 << 10, 8192
	var j job.Job
	for _, key := range slices.Sorted(maps.Keys(r.Settings)) {
		if err := j.Set(key, r.Settings[key]); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(j.Check(), predictor.CheckSetup(j.Predict)); err != nil {
		return nil, err
	}
	if j.Platform.Threads > 0 {
		nn.SetThreads(j.Platform.Threads)
	}
	path, err := hub.Fetch(ctx, r.Path, hub.Watcher{})
	if err != nil {
		return nil, err
	}
	m := &Model{options: r.Options}
	m.options.Keep = []string{}
	if m.predictor, err = (predictor.Ref{Path: path, Setup: j.Predict, Spellings: j.Data.Spellings()}).Load(ctx); err != nil {
		return nil, err
	}
	signature, err := m.predictor.Prepare(m.options)
	if err != nil {
		return nil, err
	}
	m.Inputs, m.Rows = signature.Inputs, signature.Rows
	if !m.predictor.Costly() {
		m.Rows *= max(1, min(int(mostBytes/max(m.predictor.RowBytes(), 1)), mostRows)/m.Rows)
	}
	return m, nil
}

// A Reject is a row that has no answer.
type Reject struct {
	Row    int64  `json:"row"`
	Reason string `json:"reason"`
}

// Predict gives the model's columns for the rows that are not among the rejects, in memory from allocator.
// With a shape, the record's one column is an array that has no name, whose rows have that shape.
// Nothing of record is kept, or changed.
func (m *Model) Predict(record arrow.RecordBatch, shape []int, allocator memory.Allocator) (arrow.RecordBatch, []Reject, error) {
	name := func(r arrow.RecordBatch) arrow.RecordBatch { return r }
	if shape != nil {
		var err error
		if name, err = m.naming(record.Schema().Field(0).Type, shape); err != nil {
			return nil, nil, err
		}
	}
	rows := int(record.NumRows())
	parts := make([]table.Batch, max(1, (rows+m.Rows-1)/m.Rows))
	// The caller's thread is slow to wake, so it does not hand the parts out.
	waiting := make(chan int, len(parts))
	for i := range parts {
		waiting <- i
	}
	close(waiting)
	var group errgroup.Group
	for range min(nn.Threads(), len(parts)) {
		group.Go(func() (err error) {
			defer Recover(&err)
			debug.SetPanicOnFault(true) // the memory may be a file's that has shrunk
			for i := range waiting {
				slice := record.NewSlice(int64(i*m.Rows), int64(min((i+1)*m.Rows, rows)))
				if parts[i], err = m.predict(name(slice), i*m.Rows); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	return join(parts, allocator)
}

func (m *Model) predict(record arrow.RecordBatch, first int) (table.Batch, error) {
	b := table.Batch{Record: record, Origins: make([]table.Origin, record.NumRows())}
	for row := range b.Origins {
		b.Origins[row] = table.Origin{File: -1, Row: int64(first + row)}
	}
	scored, _, err := m.predictor.Predict(b.WithFields(m.predictor.Named(m.options)...), m.options)
	scored.Origins = nil
	return scored, err
}

func join(parts []table.Batch, allocator memory.Allocator) (_ arrow.RecordBatch, rejects []Reject, err error) {
	schema, rows := parts[0].Record.Schema(), int64(0)
	for _, part := range parts {
		rows += part.Record.NumRows()
		for _, r := range part.Rejects {
			rejects = append(rejects, Reject{r.Origin.Row, r.Reason})
		}
	}
	slices.SortFunc(rejects, func(a, b Reject) int { return cmp.Compare(a.Row, b.Row) })
	columns, pieces := make([]arrow.Array, schema.NumFields()), make([]arrow.Array, len(parts))
	for c := range columns {
		for i, part := range parts {
			pieces[i] = part.Record.Column(c)
		}
		if columns[c], err = array.Concatenate(pieces, allocator); err != nil {
			return nil, nil, err
		}
		defer columns[c].Release()
	}
	return array.NewRecordBatch(schema, columns, rows), rejects, nil
}

// ErrPanic matches the error that stands for a panic.
var ErrPanic = errors.New("gradbeam has a bug")

// Recover is deferred to turn a panic into an error, since it would end the program that has loaded us.
func Recover(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%w: %v\n%s", ErrPanic, r, debug.Stack())
	}
}
