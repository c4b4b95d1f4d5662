// Package scorefolder knows the files that scoring keeps in and beside its output.
//
// A driver claims the output, and saves what needs scoring as a plan. Workers
// leave a receipt for each unit of the plan, and the driver commits the receipts:
// to a folder's [ledger], and to its _SUCCESS as a [Result].
package scorefolder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/gradbeam/gradbeam/internal/data/retype"
	"github.com/gradbeam/gradbeam/internal/store/recordfile"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Task is what workers need to know of a run, beside its model. It is plain data.
type Task struct {
	Sink  table.Sink
	Claim runfolder.Folder
	Run   int
	// ID is the same for runs that do the same work, and names their files.
	ID         string
	SplitBytes int64
	// Types are for the columns that were read as text, and ModelID, if set, fills one more.
	Types   []retype.Column
	ModelID string
	// Columns, if set, is a batch of no rows whose columns all parts must have.
	Columns []byte
}

// WorkDir holds the plan and the receipts, while a run lasts.
func (t Task) WorkDir() string { return storage.Join(t.Claim.Dir, "work") }

func (t Task) path(name string) string { return storage.Join(t.WorkDir(), t.ID+"-"+name) }

const planName = "plan"

// A Unit is a piece of work. Its split stays in the plan, so that the runner does not hold every file's name.
type Unit struct {
	Split recordfile.Place
	// Piece, if set, is the part of the split to read: number Cut of Cuts.
	Piece     *table.Piece
	Cut, Cuts int
}

// WritePlan saves the splits to score.
func (t Task) WritePlan(ctx context.Context, splits iter.Seq[table.Split]) error {
	return recordfile.Write(ctx, t.path(planName), splits, t.Claim.CheckClaim)
}

// ReadPlan visits the plan's splits in order, each with the unit that covers it whole.
func (t Task) ReadPlan(ctx context.Context, visit func(Unit, table.Split)) error {
	err := recordfile.Scan(ctx, t.path(planName), func(p recordfile.Place, split table.Split) error {
		visit(Unit{Split: p, Cuts: 1}, split)
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w\nall workers must see the same output folder", err)
	}
	return err
}

// SplitOf returns what a unit reads.
func (t Task) SplitOf(ctx context.Context, u Unit) (table.Split, error) {
	split, err := recordfile.Load[table.Split](ctx, t.path(planName), u.Split)
	if u.Piece != nil {
		split.Pieces = []table.Piece{*u.Piece}
	}
	return split, err
}
