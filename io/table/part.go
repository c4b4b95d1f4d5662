package table

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/mix"
	"github.com/gradbeam/gradbeam/io/storage"
)

// partBytes bounds the Arrow data of a part, which is built in memory.
const partBytes = 32 << 20

// A part is the receipt for a run of batches that a worker has committed.
type part struct {
	Name    string // without extension; "" in the receipt that stands for no input
	Turn    turn   // of the first batch
	Size    int64
	Schema  []byte // set when there are no rows, and so no file to tell it
	Summary Summary
}

// A partBuilder encodes consecutive batches. A part's name includes a hash of
// its bytes, so whoever writes a name, and however often, writes the same.
type partBuilder struct {
	target  target
	part    part
	schema  *arrow.Schema
	start   Origin
	last    turn
	held    int64
	data    []byte       // staged batches, for a single file
	encoded bytes.Buffer // or the part file itself
	encoder Encoder
	rejects bytes.Buffer
}

func newPartBuilder(t target, first Batch) *partBuilder {
	p := &partBuilder{target: t, part: part{Turn: first.turn}, schema: first.Record.Schema(), start: first.turn.Split}
	if first.Len() > 0 {
		p.start = first.Origins[0]
	}
	return p
}

// takes reports whether b belongs in this part.
func (p *partBuilder) takes(b Batch) bool {
	next := p.last
	if next.Seq > 0 {
		next.Seq++
	}
	return b.turn == next && p.held < partBytes && p.schema.Equal(b.Record.Schema())
}

func (p *partBuilder) add(b Batch) (err error) {
	b.Rejects = sortedRejects(b.Rejects)
	p.last = b.turn
	p.part.Summary.add(Summary{Rows: int64(b.Len()), Rejects: int64(len(b.Rejects)), FirstRejects: b.Rejects[:min(len(b.Rejects), shownRejects)]})
	if p.target.single {
		p.data, err = appendStaged(p.data, Batch{Record: b.Record, Rejects: b.Rejects})
		p.held = int64(len(p.data))
		return err
	}
	before := p.rejects.Len()
	if err := writeRejects(&p.rejects, b.Rejects); err != nil {
		return err
	}
	p.held += int64(p.rejects.Len() - before)
	for _, col := range b.Record.Columns() {
		p.held += int64(col.Data().SizeInBytes())
	}
	if p.encoder == nil {
		if p.encoder, err = p.target.format.NewEncoder(&p.encoded, p.schema, false); err != nil {
			return err
		}
	}
	_, err = p.encoder.Encode(b.Record)
	return err
}

func (p *partBuilder) commit(ctx context.Context) (_ part, err error) {
	t := p.target
	if !t.single {
		if err := p.encoder.Close(); err != nil {
			return part{}, err
		}
		p.data = p.encoded.Bytes()
	}
	p.part.Name, p.part.Size = p.name(), int64(len(p.data))
	if p.part.Summary.Rows == 0 {
		if p.part.Schema, err = encodeSchema(p.schema); err != nil {
			return part{}, err
		}
	}
	// A driver has done this in Prepare, but a pipeline of the user's has not.
	if err := storage.Remove(ctx, t.success()); err != nil {
		return part{}, err
	}
	if t.single {
		return p.part, storage.WriteFile(ctx, t.partPath(p.part.Name), p.data, storage.Scratch())
	}
	if p.rejects.Len() > 0 {
		if err := storage.WriteFile(ctx, t.rejectsPartPath(p.part.Name), p.rejects.Bytes()); err != nil {
			return part{}, err
		}
	}
	if p.part.Summary.Rows == 0 {
		return p.part, nil
	}
	return p.part, storage.WriteFile(ctx, t.partPath(p.part.Name), p.data)
}

// name sorts as the input does, when the rows came from files.
func (p *partBuilder) name() string {
	hash := mix.Hash(mix.Bytes(p.data), mix.Bytes(p.rejects.Bytes()))
	if p.part.Turn.Seq == 0 || p.start.File < 0 || p.start.Row < 0 {
		return fmt.Sprintf("part-%016x", hash)
	}
	return fmt.Sprintf("part-%05d-%010d-%016x", p.start.File, p.start.Row, hash)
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
