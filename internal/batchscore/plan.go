package batchscore

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"iter"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// The files of a run, beside its receipts.
const (
	planName     = "plan"
	finishedName = "finished" // the names of all receipts
)

func (t task) workDir() string { return storage.Join(t.Claim.Dir, "work") }

func (t task) path(name string) string { return storage.Join(t.workDir(), t.ID+"-"+name) }

// A unit is a piece of work. A group of small files stays in the plan, so that
// the runner does not hold every name.
type unit struct {
	At, Size  int64 // where its split is in the plan
	Cut, Cuts int   // which piece it is of a large file, and of how many
	Split     *table.Split
}

func (u unit) receiptName() string { return fmt.Sprintf("%012d-%08d-of-%d", u.At, u.Cut, u.Cuts) }

// finishedUnits visits the units that have a receipt, as far as its name tells of them.
func (t task) finishedUnits(ctx context.Context, visit func(unit)) error {
	return storage.Walk(ctx, t.workDir(), func(f storage.File) {
		var u unit
		if _, err := fmt.Sscanf(storage.Base(f.Path), t.ID+"-%d-%d-of-%d", &u.At, &u.Cut, &u.Cuts); err == nil {
			visit(u)
		}
	})
}

func (u unit) emit(emit func([]byte)) error {
	data, err := encode(u)
	if err == nil {
		emit(data)
	}
	return err
}

// A plan is a series of encoded splits, each after its length.
const lengthBytes = 8

// savePlan returns the bytes of each split's files, by its place in the plan.
func (t task) savePlan(ctx context.Context, splits iter.Seq[table.Split]) (map[int64]int64, error) {
	file, err := storage.Create(ctx, t.path(planName), storage.Scratch())
	if err != nil {
		return nil, err
	}
	defer file.Abort()
	sizes, end := map[int64]int64{}, int64(0)
	for split := range splits {
		data, err := encode(split)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(data))), data...)); err != nil {
			return nil, err
		}
		for _, piece := range split.Pieces {
			sizes[end+lengthBytes] += piece.Size
		}
		end += lengthBytes + int64(len(data))
	}
	return sizes, file.Commit()
}

func (t task) readPlan(ctx context.Context, visit func(unit) error) error {
	file, err := storage.Open(ctx, t.path(planName))
	if err != nil {
		return fmt.Errorf("%w\nall workers must see the same output folder", err)
	}
	defer file.Close()
	r := bufio.NewReader(file)
	for u := (unit{}); u.At+u.Size < file.Size(); {
		u = unit{At: u.At + u.Size + lengthBytes}
		if err := binary.Read(r, binary.LittleEndian, &u.Size); err != nil {
			return err
		}
		var split table.Split
		if err := gob.NewDecoder(io.LimitReader(r, u.Size)).Decode(&split); err != nil {
			return err
		}
		if len(split.Pieces) == 1 {
			u.Split = &split
		}
		if err := visit(u); err != nil {
			return err
		}
	}
	return nil
}

func (t task) splitOf(ctx context.Context, u unit) (split table.Split, err error) {
	if u.Split != nil {
		return *u.Split, nil
	}
	file, err := storage.Open(ctx, t.path(planName))
	if err != nil {
		return split, err
	}
	defer file.Close()
	err = gob.NewDecoder(io.NewSectionReader(file, u.At, u.Size)).Decode(&split)
	return split, err
}

// save writes one of the run's files, unless the run has been given up.
func (t task) save(ctx context.Context, name string, value any) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	if err := t.Claim.CheckClaim(ctx); err != nil {
		return err
	}
	return storage.WriteFile(ctx, t.path(name), data, storage.Scratch())
}

func load[T any](ctx context.Context, t task, name string) (value T, err error) {
	data, err := storage.ReadFile(ctx, t.path(name))
	if err != nil {
		return value, err
	}
	return decode[T](data)
}

// Gob, unlike JSON, keeps file names that are not UTF-8.
func encode(value any) ([]byte, error) {
	var buf bytes.Buffer
	err := gob.NewEncoder(&buf).Encode(value)
	return buf.Bytes(), err
}

func decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}
