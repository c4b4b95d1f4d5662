package predicting

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/data/retype"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// featureTypes has the types in which each kind of feature is written. The others stay text.
var featureTypes = map[string]retype.Types{
	features.TypeNumber: retype.Numbers, features.TypeBoolean: retype.Boolean | retype.Numbers, features.TypeDate: retype.Times,
}

// untypedColumns returns the columns of CSV that go into output with types, each with those that it may have.
func (r *run) untypedColumns() (columns []retype.Column) {
	separator, isCSV := r.data.Schema.Metadata().GetValue(bridge.SeparatorKey)
	if !isCSV || !tables.Format(r.sink.Format).Typed {
		return nil
	}
	passed, keys, read := r.schema().Fields(), namesSchema(r.sink.PartitionBy), namesSchema(r.model.Columns())
	storedTypes := map[string]string{}
	if r.changes.KeepsAny() {
		for _, stored := range r.ledger.Columns {
			storedTypes[stored.Name] = stored.Type
		}
	}
	for _, f := range passed[:len(passed)-r.model.AddedColumns(r.options)] {
		if _, isKey := table.FindColumn(keys, f.Name); isKey || f.Type.ID() != arrow.STRING || table.IsPartition(f) {
			continue
		}
		c := retype.Column{Name: f.Name, Types: retype.Any, Missing: features.UsualMissing, DecimalComma: separator == ";"}
		r.readAsFeature(&c, read)
		if asked := r.settings.Data; asked.Decimal != "" {
			c.DecimalComma = asked.Decimal == ","
		}
		c.Missing = slices.Concat(c.Missing, r.settings.Data.Missing)
		if stored, ok := storedTypes[f.Name]; ok {
			c.Types, c.HasValue = c.Types&retype.Holding(stored), true
		}
		columns = append(columns, c)
	}
	return columns
}

func namesSchema(names []string) *arrow.Schema {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: arrow.Null}
	}
	return arrow.NewSchema(fields, nil)
}

func (r *run) readAsFeature(c *retype.Column, read *arrow.Schema) {
	at, ok := table.FindColumn(read, c.Name)
	if !ok || r.model.Spec == nil {
		return
	}
	feature := r.model.Spec.Columns[at]
	c.Types, c.Feature, c.Missing = featureTypes[feature.Type], true, r.model.Spec.Missing
	c.DecimalComma = feature.Spelling.DecimalComma || feature.Spelling.Thousands == "." || c.DecimalComma && feature.Spelling.Thousands == ""
}

// settleTypes reads those columns once before the job, since every part must have the same types.
func (r *run) settleTypes(ctx context.Context) error {
	s := typeSurvey{columns: r.untypedColumns()}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(nn.Threads())
	for whole := range r.splits() {
		if len(s.open()) == 0 || running.Err() != nil {
			break
		}
		splits, err := whole.Cut(running, 0)
		group.Go(func() error { return err })
		for _, split := range splits {
			group.Go(func() error { return s.read(running, split) })
		}
	}
	err := group.Wait()
	r.task.Types = s.columns
	return err
}

type typeSurvey struct {
	mu      sync.Mutex
	columns []retype.Column
}

// open returns the columns that may yet have a type.
func (s *typeSurvey) open() []retype.Column {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.columns), func(c retype.Column) bool { return c.Types == 0 })
}

var errAllText = errors.New("no column can have a type")

func (s *typeSurvey) read(ctx context.Context, split table.Split) error {
	columns := s.open()
	if len(columns) == 0 {
		return nil
	}
	split.Source.Columns = nil
	for _, c := range columns {
		split.Source.Columns = append(split.Source.Columns, c.Name)
	}
	err := table.ReadSplit(ctx, split, func(b table.Batch) error {
		for i := range columns {
			at, _ := b.Column(columns[i].Name)
			columns[i].Narrow(b.Record.Column(at).(*array.String))
		}
		if !slices.ContainsFunc(columns, func(c retype.Column) bool { return c.Types != 0 }) {
			return errAllText
		}
		return nil
	})
	if errors.Is(err, errAllText) {
		err = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := 0
	for _, seen := range columns { // which are in the same order
		at += slices.IndexFunc(s.columns[at:], func(c retype.Column) bool { return c.Name == seen.Name })
		c := &s.columns[at]
		c.Types, c.HasValue = c.Types&seen.Types, c.HasValue || seen.HasValue
	}
	return err
}
