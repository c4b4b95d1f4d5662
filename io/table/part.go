package table

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/io/storage"
)

// partBytes bounds the Arrow data of a part, which is built in memory.
const partBytes = 32 << 20

// A partBuilder encodes consecutive batches. A part's name includes a hash of
// its bytes, so whoever writes a name, and however often, writes the same.
type partBuilder struct {
	target        target
	part          part
	schema        *arrow.Schema
	start         Origin
	last          turn
	held          int64
	rows, rejects chunks
	encoder       Encoder
}

func newPartBuilder(t target, first Batch) (p *partBuilder, err error) {
	p = &partBuilder{target: t, part: part{Turn: [3]int64{first.turn.Split.File, first.turn.Split.Row, first.turn.Seq}}, schema: first.Record.Schema(), start: first.turn.Split}
	if first.Len() > 0 {
		p.start = first.Origins[0]
	}
	if p.encoder, err = t.newPartEncoder(&p.rows, p.schema); err != nil {
		return nil, err
	}
	if t.single && t.format.Lines {
		// The whole file has one header, which the joiner writes and counts.
		_, err = p.encoder.Encode(emptyRecord(p.schema))
		p.rows.reset()
	}
	return p, err
}

func (t target) newPartEncoder(w io.Writer, schema *arrow.Schema) (Encoder, error) {
	if t.single && !t.format.Lines {
		return &stagingEncoder{w: w}, nil
	}
	return t.format.NewEncoder(w, schema, t.single && !t.Verbatim)
}

// takes reports whether b belongs in this part: whether it is the next batch, or
// a further slice of the last.
func (p *partBuilder) takes(b Batch) bool {
	next := p.last
	if next.Seq > 0 {
		next.Seq++
	}
	return (b.turn == next || b.turn == p.last) && p.held < partBytes && p.schema.Equal(b.Record.Schema())
}

func (p *partBuilder) add(b Batch) error {
	p.last = b.turn
	rejects, before := sortedRejects(b.Rejects), p.rejects.size
	if err := writeRejects(&p.rejects, rejects); err != nil {
		return err
	}
	p.held += int64(p.rejects.size - before)
	for _, col := range b.Record.Columns() {
		p.held += int64(col.Data().SizeInBytes())
	}
	neutralised, err := p.encoder.Encode(b.Record)
	p.part.Summary.add(Summary{
		Rows: int64(b.Len()), Rejects: int64(len(rejects)), Neutralised: neutralised,
		FirstRejects: rejects[:min(len(rejects), shownRejects)],
	})
	var from *bridge.FileRows
	for _, o := range b.Origins {
		if from == nil || from.File != o.File {
			from = p.countsOf(o.File)
		}
		from.Rows++
	}
	for _, r := range rejects {
		p.countsOf(r.Origin.File).Rejects++
	}
	return err
}

func (p *partBuilder) countsOf(file int64) *bridge.FileRows {
	i, found := slices.BinarySearchFunc(p.part.Files, file, func(f bridge.FileRows, file int64) int { return cmp.Compare(f.File, file) })
	if !found {
		p.part.Files = slices.Insert(p.part.Files, i, bridge.FileRows{File: file})
	}
	return &p.part.Files[i]
}

func (p *partBuilder) commit(ctx context.Context, folder string, run int, allow func(context.Context) error) (_ part, err error) {
	defer p.rows.reset()
	defer p.rejects.reset()
	if err := p.encoder.Close(); err != nil {
		return part{}, err
	}
	if p.part.Summary.Rows == 0 || p.target.single {
		if p.part.Schema, err = encodeSchema(p.schema); err != nil {
			return part{}, err
		}
	}
	p.part.Name, p.part.Size = folder+p.stem(run)+contentHash(&p.rows, &p.rejects), int64(p.rows.size)
	return p.part, p.target.savePart(ctx, p.part, &p.rows, &p.rejects, allow)
}

// stem begins a name that sorts by run and then, when the rows came from files,
// as the input does.
func (p *partBuilder) stem(run int) string {
	switch {
	case p.last.Seq == 0 || p.start.File < 0 || p.start.Row < 0:
		return "part-"
	case run > 0:
		return fmt.Sprintf("part-%05d-%07d-%010d-", run, p.start.File, p.start.Row)
	}
	return fmt.Sprintf("part-%07d-%010d-", p.start.File, p.start.Row)
}

const hashDigits = 16

func contentHash(rows, rejects *chunks) string {
	return fmt.Sprintf("%0*x", hashDigits, mix.Hash(rows.hash(), rejects.hash()))
}

func (t target) savePart(ctx context.Context, p part, rows, rejects *chunks, allow func(context.Context) error) error {
	if t.single {
		ctx = scratch.Context(ctx)
	}
	if p.Summary.Rejects > 0 {
		if err := rejects.save(ctx, t.rejectsPartPath(p.Name), allow); err != nil {
			return err
		}
	}
	if p.Summary.Rows == 0 {
		return nil
	}
	return rows.save(ctx, t.partPath(p.Name), allow)
}

func (t target) partPath(name string) string {
	if t.single {
		return storage.Join(t.dir, name+".staged")
	}
	return storage.Join(t.dir, name+"."+t.format.Name)
}

func (t target) rejectsPartPath(name string) string {
	return storage.Join(t.dir, rejectsName, name+".jsonl")
}

// filesOf returns the paths that a part with these counts has under name.
func (t target) filesOf(name string, counts Summary) []string {
	var paths []string
	if counts.Rows > 0 {
		paths = append(paths, t.partPath(name))
	}
	if counts.Rejects > 0 {
		paths = append(paths, t.rejectsPartPath(name))
	}
	return paths
}

func writeRejects(w io.Writer, rejects []Reject) error {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	for _, r := range rejects {
		if err := lines.Encode(r); err != nil {
			return err
		}
	}
	return nil
}
