package predictor

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	// overlapParts says that a window begins with the last quarter of the one before it.
	overlapParts = 4
	minWindow    = 8
)

var errWindows = errors.New("`predict.text.chunk` makes several rows of one, which only the prediction of a table can do (leave it out)")

// A window is a stretch of a long text.
type window struct {
	text       string
	start, end int64 // in characters
}

// windowsOf covers a text with windows of at most so many tokens, the special ones
// and the prompt's included. Where it can, it cuts between words.
func (f *foreign) windowsOf(text string, size int) (windows []window) {
	tokens, _ := f.tokenizer.Encode(tokenizer.Options{Limit: math.MaxInt, Offsets: true}, text)
	tokens = slices.DeleteFunc(tokens, func(t tokenizer.Token) bool { return t.Special })
	characters := []rune(text)
	between := func(first, end int) window {
		from, to := 0, len(characters)
		if first > 0 {
			from = tokens[first].Start
		}
		if end < len(tokens) {
			to = max(tokens[end-1].End, from)
		}
		return window{string(characters[from:to]), int64(from), int64(to)}
	}
	overflows := func(w window) bool {
		_, cut := f.tokenizer.Encode(tokenizer.Options{Limit: size}, f.prompt+w.text)
		return cut
	}
	room := max(size-len(f.tokenizer.Append(nil, f.prompt, size)), 1)
	for first := 0; ; {
		end := wordStart(tokens, first, min(first+room, len(tokens)))
		for end > first+1 && overflows(between(first, end)) { // a word may fall into more pieces at the start of a text
			end = wordStart(tokens, first, end-1)
		}
		if windows = append(windows, between(first, end)); end == len(tokens) {
			return windows
		}
		first = wordStart(tokens, first, end-(end-first)/overlapParts)
	}
}

// wordStart moves at back to the start of its word, unless that would lose half of the tokens since first.
func wordStart(tokens []tokenizer.Token, first, at int) int {
	for start := at; 2*(start-first) > at-first; start-- {
		if start == len(tokens) || !tokens[start].Continues {
			return start
		}
	}
	return at
}

// answerWindows answers for each window of the last column that the model reads.
func (f *foreign) answerWindows(b table.Batch, h head) (Answers, error) {
	h.windows = false
	if b.Len() == 0 {
		return f.answerAs(b, h)
	}
	columns, err := f.textColumns(b.Record.Schema(), h.Keep)
	if err != nil {
		return Answers{}, err
	}
	last := len(columns) - 1
	long, texts := b.Record.Column(columns[last]), array.NewStringBuilder(memory.DefaultAllocator)
	var rows []int
	var windows []window
	for row := range b.Len() {
		if long.IsNull(row) {
			rows, windows = append(rows, row), append(windows, window{})
			texts.AppendNull()
			continue
		}
		for _, w := range f.windowsOf(textAt(long, row), f.setup.Text.Chunk) {
			rows, windows = append(rows, row), append(windows, w)
			texts.Append(w.text)
		}
	}
	repeated := b.WithRecord(project(b.Record, columns[:last])).Keep(rows)
	field := arrow.Field{Name: b.Record.ColumnName(columns[last]), Type: arrow.BinaryTypes.String, Nullable: true}
	schema := arrow.NewSchema(append(repeated.Record.Schema().Fields(), field), nil)
	record := array.NewRecordBatch(schema, append(slices.Clone(repeated.Record.Columns()), texts.NewArray()), int64(len(rows)))
	a, err := f.answerAs(repeated.WithRecord(record), h)
	a.windows, a.Rows = lookUp(windows, a.Rows), lookUp(rows, a.Rows)
	a.Rejects = slices.CompactFunc(a.Rejects, func(r, s table.Reject) bool { return r.Origin == s.Origin })
	for i, entities := range a.Entities {
		for j := range entities {
			entities[j].Start += int(a.windows[i].start)
			entities[j].End += int(a.windows[i].start)
		}
	}
	return a, err
}

var windowColumns = []outputColumn{
	{"chunk", ofWindows(array.NewStringBuilder, func(w window) string { return w.text })},
	{"start", ofWindows(array.NewInt64Builder, func(w window) int64 { return w.start })},
	{"end", ofWindows(array.NewInt64Builder, func(w window) int64 { return w.end })},
}

func ofWindows[T any, B builderOf[T]](newBuilder func(memory.Allocator) B, part func(window) T) func(Answers) (arrow.Array, error) {
	return func(a Answers) (arrow.Array, error) {
		values := make([]T, len(a.windows))
		for i, w := range a.windows {
			values[i] = part(w)
		}
		return build(newBuilder, values), nil
	}
}

// isChunked reports whether a column is cut into windows. It is not written again with each of them, unless it is kept.
func (p *Predictor) isChunked(schema *arrow.Schema, column int) bool {
	if p.foreign == nil || p.foreign.setup.Text.Chunk == 0 {
		return false
	}
	columns, err := p.foreign.textColumns(schema, nil)
	return err == nil && column == columns[len(columns)-1]
}
