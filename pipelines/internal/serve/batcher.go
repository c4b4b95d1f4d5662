package serve

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/table"
)

// One batch is encoded while another is in the network, which has all threads.
const batchesAtOnce = 2

// A batcher scores together the jobs that came while it was busy. It never waits for more.
type batcher struct {
	metrics *metrics
	check   func(*model, table.Batch) error

	mu      sync.Mutex
	queue   []*job
	workers int
}

// A job is rows of one request, no more than a batch.
type job struct {
	ctx    context.Context
	model  *model
	record arrow.RecordBatch
	done   chan struct{}

	result scored
	err    error
}

// scored is what became of some rows.
type scored struct {
	reasons []string          // for each row, why it was rejected, or ""
	outputs arrow.RecordBatch // the model's columns, for the others
}

// score visits the results for a record's rows, in order. It queues one batch of
// a large request at a time, so that small ones do not wait for all of it.
func (s *Server) score(ctx context.Context, m *model, record arrow.RecordBatch, visit func(scored) error) error {
	for first, rows := int64(0), record.NumRows(); first < rows; first += int64(m.Rows) {
		j := &job{ctx: ctx, model: m, record: record, done: make(chan struct{})}
		if rows > int64(m.Rows) {
			j.record = record.NewSlice(first, min(first+int64(m.Rows), rows))
		}
		s.batcher.add(j)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-j.done:
		}
		if j.err != nil {
			return j.err
		}
		if err := visit(j.result); err != nil {
			return err
		}
	}
	return nil
}

func (b *batcher) add(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = append(b.queue, j)
	if b.workers < batchesAtOnce {
		b.workers++
		go b.work()
	}
}

func (b *batcher) work() {
	for jobs := b.take(); jobs != nil; jobs = b.take() {
		err := b.run(jobs)
		for _, j := range jobs {
			if j.err = err; err != nil && len(jobs) > 1 {
				j.err = b.run([]*job{j}) // only the culprit fails
			}
			close(j.done)
		}
	}
}

// take returns the oldest job and those that fit in its batch. Nil ends the worker.
func (b *batcher) take() (jobs []*job) {
	// With every core busy, Go would run the worker before the requests that are
	// ready to join it, and each batch would have one. If none is ready, this is free.
	runtime.Gosched()
	b.mu.Lock()
	defer b.mu.Unlock()
	var rows int64
	b.queue = slices.DeleteFunc(b.queue, func(j *job) bool {
		switch {
		case j.ctx.Err() != nil:
			return true
		case jobs != nil && (j.model != jobs[0].model || rows+j.record.NumRows() > int64(j.model.Rows) || !j.record.Schema().Equal(jobs[0].record.Schema())):
			return false
		}
		jobs, rows = append(jobs, j), rows+j.record.NumRows()
		return true
	})
	if jobs == nil {
		b.workers--
	}
	return jobs
}

func (b *batcher) run(jobs []*job) (err error) {
	defer recoverInto(&err)
	record, err := join(jobs)
	if err != nil {
		return err
	}
	origins := make([]table.Origin, record.NumRows())
	for row := range origins {
		origins[row] = table.Origin{File: -1, Row: int64(row)}
	}
	m, batch := jobs[0].model, table.Batch{Record: record, Origins: origins}
	if err := b.check(m, batch); err != nil {
		return err
	}
	out, remarks, err := m.Predict(batch, m.options)
	if err != nil {
		return err
	}
	b.metrics.countBatch(len(origins), remarks)
	reasons := make([]string, len(origins))
	for _, r := range out.Rejects {
		reasons[r.Origin.Row] = r.Reason
	}
	var first int64
	for _, j := range jobs {
		j.result.reasons, reasons = reasons[:j.record.NumRows()], reasons[j.record.NumRows():]
		end := first
		for _, reason := range j.result.reasons {
			if reason == "" {
				end++
			}
		}
		j.result.outputs, first = out.Record.NewSlice(first, end), end
	}
	return nil
}

func join(jobs []*job) (_ arrow.RecordBatch, err error) {
	if len(jobs) == 1 {
		return jobs[0].record, nil
	}
	columns, pieces := make([]arrow.Array, jobs[0].record.NumCols()), make([]arrow.Array, len(jobs))
	for i := range columns {
		for k, j := range jobs {
			pieces[k] = j.record.Column(i)
		}
		if columns[i], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(jobs[0].record.Schema(), columns, -1), nil
}
