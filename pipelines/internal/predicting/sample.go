package predicting

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/table"
)

// batches yields the data's batches that have rows, for a look at the first of them.
func (s scoring) batches(ctx context.Context) iter.Seq2[table.Batch, error] {
	errSeen := errors.New("seen enough")
	return func(yield func(table.Batch, error) bool) {
		for group := range tables.Groups(s.data, 1, 0, nil) {
			err := table.ReadSplit(ctx, group, func(b table.Batch) error {
				if b.Len() > 0 && !yield(b, nil) {
					return errSeen
				}
				return nil
			})
			if errors.Is(err, errSeen) || err != nil && !yield(table.Batch{}, err) {
				return
			}
		}
	}
}

// settleInputs prints the columns that a foreign model is given. If they go by
// position, it has every batch use those that the first one would.
func (s scoring) settleInputs(ctx context.Context, options *predictor.Options) error {
	if names := s.model.GivenByPosition(s.data.Schema, *options); names != nil {
		s.console.Notice("The model is given: %s", strings.Join(names, ", "))
		options.Inputs = names
	}
	if s.model.Spec != nil || tables.Format(s.data.Format).RowPerFile {
		return nil
	}
	var names []string
	for b, err := range s.batches(ctx) {
		if err != nil {
			return err
		}
		sources, err := s.model.Sources(b.Record, *options)
		if err != nil {
			return err
		}
		for _, source := range sources {
			names = append(names, b.Record.ColumnName(source.Column))
		}
		s.console.Notice("The model is given: %s", strings.Join(names, ", "))
		break
	}
	if len(names) > len(s.model.Network.Inputs()) && !s.settings.Predict.WantsText() {
		options.Inputs = names
	}
	return nil
}

// checkPrecision prints how the first rows differ from those in float32, and fails if that is much.
func (s scoring) checkPrecision(ctx context.Context, options predictor.Options) error {
	sample := s.model.Compare(options)
	if sample == nil {
		return nil
	}
	for b, err := range s.batches(ctx) {
		if err == nil {
			err = sample.Add(b)
		}
		if err != nil {
			return err
		}
		if sample.Wants() == 0 {
			break
		}
	}
	line, err := sample.Verdict()
	if err == nil {
		s.console.Notice("Precision: %s", line)
	}
	return err
}
