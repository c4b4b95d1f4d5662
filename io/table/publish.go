package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/mix"
	"github.com/gradbeam/gradbeam/io/storage"
)

// publish turns committed parts into the finished output. It may run twice.
func (t target) publish(ctx context.Context, parts []part) (Summary, error) {
	slices.SortFunc(parts, func(a, b part) int {
		return cmp.Or(a.Turn.Split.Compare(b.Turn.Split), cmp.Compare(a.Turn.Seq, b.Turn.Seq), cmp.Compare(a.Name, b.Name))
	})
	var summary Summary
	for _, p := range parts {
		summary.add(p.Summary)
	}
	if total := summary.Rows + summary.Rejects; t.RejectLimit.Exceeded(summary.Rejects, total) {
		return Summary{}, errors.Join(fmt.Errorf("%d of %d rows could not be used, more than the limit of %.4g%%; mend them or raise data.max_rejects\nthe first: %s",
			summary.Rejects, total, 100*t.RejectLimit.Fraction, summary.FirstRejects[0]), t.Discard(ctx))
	}
	if t.single {
		return t.publishFile(ctx, parts, summary)
	}
	return summary, t.publishFolder(ctx, parts, summary)
}

func (t target) writeSummary(ctx context.Context, summary Summary) error {
	data, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, t.success(), append(data, '\n'))
}

func (t target) publishFolder(ctx context.Context, parts []part, summary Summary) error {
	if err := storage.Remove(ctx, t.success()); err != nil {
		return err
	}
	keep, seen := map[string]bool{}, map[string]int{}
	for _, p := range parts {
		// Equal rows can make equal parts, which share a name. Each needs a file.
		name := p.Name
		if seen[p.Name]++; seen[p.Name] > 1 {
			name = fmt.Sprintf("%s-%d", p.Name, seen[p.Name])
		}
		for _, file := range []struct {
			lines int64
			path  func(string) string
		}{{p.Summary.Rows, t.partPath}, {p.Summary.Rejects, t.rejectsPartPath}} {
			if file.lines == 0 {
				continue
			}
			if err := ensureCopy(ctx, file.path(p.Name), file.path(name)); err != nil {
				return explainLostPart(err)
			}
			keep[file.path(name)] = true
		}
	}
	if summary.Rows == 0 {
		path, err := t.writeEmptyPart(ctx, parts)
		if err != nil {
			return err
		}
		keep[path] = true
	}
	if err := t.removeStrays(ctx, keep); err != nil {
		return err
	}
	return t.writeSummary(ctx, summary)
}

// ensureCopy makes sure that to, which may be from itself, holds from's data.
func ensureCopy(ctx context.Context, from, to string) error {
	if from == to {
		_, err := storage.Stat(ctx, from)
		return err
	}
	data, err := storage.ReadFile(ctx, from)
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, to, data)
}

func explainLostPart(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w\nall workers must see the same output folder, and only one job may write to it", err)
	}
	return err
}

// writeEmptyPart gives a folder with no rows a file that tells its columns.
func (t target) writeEmptyPart(ctx context.Context, parts []part) (path string, err error) {
	schema := arrow.NewSchema(nil, nil)
	if len(parts) > 0 {
		empty, err := decodeRecord(parts[0].Schema)
		if err != nil {
			return "", err
		}
		schema = empty.Schema()
	}
	var file bytes.Buffer
	encoder, err := t.format.NewEncoder(&file, schema, false)
	if err != nil {
		return "", err
	}
	if err := encoder.Close(); err != nil {
		return "", err
	}
	path = t.partPath(fmt.Sprintf("part-%016x", mix.Bytes(file.Bytes())))
	return path, storage.WriteFile(ctx, path, file.Bytes())
}

func (t target) publishFile(ctx context.Context, parts []part, summary Summary) (Summary, error) {
	// Committing a part removes the summary, so one that is here is this job's.
	if earlier, err := t.readSummary(ctx); err == nil && len(parts) > 0 {
		return earlier, t.removeStrays(ctx, nil)
	}
	joining := storage.Join(t.dir, joiningName)
	if err := storage.WriteFile(ctx, joining, nil, storage.Scratch()); err != nil {
		return Summary{}, err
	}
	var err error
	summary.Neutralised, err = t.join(ctx, parts, summary.Rejects > 0)
	if err := errors.Join(explainLostPart(err), storage.Remove(ctx, joining)); err != nil {
		return Summary{}, err
	}
	if err := t.writeSummary(ctx, summary); err != nil {
		return Summary{}, err
	}
	return summary, t.removeStrays(ctx, nil)
}

// join writes the single file and its rejects, and commits the file last.
func (t target) join(ctx context.Context, parts []part, hasRejects bool) (neutralised int64, err error) {
	file, err := storage.Create(ctx, t.Path)
	if err != nil {
		return 0, err
	}
	defer file.Abort()
	rejects, err := storage.Create(ctx, t.RejectsPath())
	if err != nil {
		return 0, err
	}
	defer rejects.Abort()

	j := joiner{target: t, rows: bufio.NewWriter(file), rejects: bufio.NewWriter(rejects)}
	for _, p := range parts {
		if err := readStaged(ctx, Piece{Path: t.partPath(p.Name), Size: p.Size}, j.add); err != nil {
			return 0, err
		}
	}
	if err := j.close(); err != nil {
		return 0, err
	}
	if hasRejects {
		err = rejects.Commit()
	} else {
		err = storage.Remove(ctx, t.RejectsPath())
	}
	if err != nil {
		return 0, err
	}
	return j.neutralised, file.Commit()
}

// A joiner encodes batches into one file, whose columns are the first batch's.
type joiner struct {
	target        target
	rows, rejects *bufio.Writer
	schema        *arrow.Schema
	encoder       Encoder
	neutralised   int64
}

func (j *joiner) start(schema *arrow.Schema) (err error) {
	if j.encoder == nil {
		j.schema = schema
		j.encoder, err = j.target.format.NewEncoder(j.rows, schema, !j.target.Verbatim)
	}
	return err
}

func (j *joiner) add(b Batch) error {
	if err := j.start(b.Record.Schema()); err != nil {
		return err
	}
	if !j.schema.Equal(b.Record.Schema()) {
		return fmt.Errorf("cannot write %s: the batches do not all have the same columns; write them to a folder", j.target.Path)
	}
	n, err := j.encoder.Encode(b.Record)
	j.neutralised += n
	return errors.Join(err, writeRejects(j.rejects, b.Rejects))
}

func (j *joiner) close() error {
	if err := j.start(arrow.NewSchema(nil, nil)); err != nil {
		return err
	}
	return cmp.Or(j.encoder.Close(), j.rows.Flush(), j.rejects.Flush())
}
