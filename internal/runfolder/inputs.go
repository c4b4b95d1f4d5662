package runfolder

import (
	"context"
	"iter"

	"github.com/gradbeam/gradbeam/internal/recordfile"
	"github.com/gradbeam/gradbeam/io/table"
)

// Input is a split of the training data, or of a separate validation set.
type Input struct {
	Split      table.Split
	Validation bool
	// Whole, if set, says that Split has only its first file. [Folder.WholeSplit] has the rest.
	Whole recordfile.Place
}

// The list is no stored format: each command that reads the data writes it anew.
func (f Folder) inputsPath() string { return f.path("blocks", "inputs.gob") }

// WriteInputs lists the splits for the passes over the data.
func (f Folder) WriteInputs(ctx context.Context, inputs iter.Seq[Input]) error {
	return recordfile.Write(ctx, f.inputsPath(), inputs, f.CheckClaim)
}

// ReadInputs hands each listed split to use. A group of small files stays in the
// folder, so that the runner does not hold every name.
func (f Folder) ReadInputs(ctx context.Context, use func(Input)) error {
	return recordfile.Scan(ctx, f.inputsPath(), func(p recordfile.Place, in Input) error {
		if len(in.Split.Pieces) > 1 {
			in.Split.Pieces, in.Whole = in.Split.Pieces[:1], p
		}
		use(in)
		return nil
	})
}

// WholeSplit gives an input's split with all its files.
func (f Folder) WholeSplit(ctx context.Context, in Input) (table.Split, error) {
	if in.Whole == (recordfile.Place{}) {
		return in.Split, nil
	}
	listed, err := recordfile.Load[Input](ctx, f.inputsPath(), in.Whole)
	in.Split.Pieces = listed.Split.Pieces
	return in.Split, err
}
