package runfolder

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// Input is a split of the training data, or of a separate validation set.
type Input struct {
	Split      table.Split
	Validation bool
}

// The list is no stored format: each command that reads the data writes it anew.
func (f Folder) inputsPath() string { return f.path("blocks", "inputs.gob") }

// WriteInputs lists the splits for the passes over the data.
func (f Folder) WriteInputs(ctx context.Context, inputs iter.Seq[Input]) error {
	file, err := storage.Create(ctx, f.inputsPath(), storage.Scratch())
	if err != nil {
		return err
	}
	defer file.Abort()
	buffer := bufio.NewWriter(file)
	encoder := gob.NewEncoder(buffer)
	for in := range inputs {
		if err := encoder.Encode(in); err != nil {
			return err
		}
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	if err := f.CheckClaim(ctx); err != nil {
		return err
	}
	return file.Commit()
}

// ReadInputs hands each listed split to use.
func (f Folder) ReadInputs(ctx context.Context, use func(Input)) error {
	file, err := storage.Open(ctx, f.inputsPath())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for decoder := gob.NewDecoder(file); ; {
		var in Input
		switch err := decoder.Decode(&in); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("reading %s: %w", f.inputsPath(), err)
		}
		use(in)
	}
}
