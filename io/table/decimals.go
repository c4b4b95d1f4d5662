package table

import (
	"context"
	"maps"
	"slices"

	"github.com/gradbeam/gradbeam/io/internal/where"
)

func (s Source) decimalOf(column string) string {
	for _, name := range slices.Sorted(maps.Keys(s.Decimals)) {
		if sameName(name, column) {
			return s.Decimals[name]
		}
	}
	return ""
}

// settleDecimals finds the decimal marks of the columns that a filter compares, so that 1.234 is the same
// number in every batch. It reads the first rows, and goes on only while such a number waits for a mark.
func (l *listing) settleDecimals(ctx context.Context, filter *where.Filter) error {
	if filter == nil {
		return nil
	}
	stored := l.stored
	survey := decimalSurvey{found: map[string]string{}, needed: map[string]bool{}}
	for _, name := range filter.Unsettled(l.source.filterColumns(emptyRecord(stored))) {
		if column, _ := findField(stored, name); !IsPartition(column.Field) {
			survey.open = append(survey.open, name)
		}
	}
	if survey.open == nil {
		return nil
	}
	split, err := l.split(stored)
	if err != nil {
		return err
	}
	split.Source.Where, split.Source.Images, split.Source.Columns = "", Images{}, slices.Clone(survey.open)
	for file := range l.plan.Files {
		if file.Done {
			continue
		}
		split.Pieces = []Piece{file}
		ended, err := wasFound(ReadSplit(ctx, l.detailed(split), survey.add))
		if err != nil {
			return err
		}
		if ended {
			break
		}
	}
	maps.Copy(survey.found, l.source.Decimals)
	l.source.Decimals = survey.found
	return nil
}

type decimalSurvey struct {
	open   []string
	found  map[string]string
	needed map[string]bool
	rows   int
}

// add gives errFound once it has seen enough.
func (s *decimalSurvey) add(b Batch) error {
	const leastRows = 20_000
	s.rows += b.Len()
	var open []string
	for _, name := range s.open {
		column, _ := findField(b.Record.Schema(), name)
		mark, needed := where.ShownDecimal(column.in(b.Record))
		s.needed[name] = s.needed[name] || needed
		if mark != "" {
			s.found[name] = mark
		} else if s.needed[name] || s.rows < leastRows {
			open = append(open, name)
		}
	}
	if s.open = open; open == nil {
		return errFound
	}
	return nil
}
