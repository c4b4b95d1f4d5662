package hiveio

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// logged returns the format and the place of a table whose own log lists its files. The metastore knows no more of it.
func (t definition) logged() (format, place string, ok bool) {
	kinds := strings.ToLower(t.properties["table_type"] + " " + t.properties["spark.sql.sources.provider"] + " " + t.properties["storage_handler"])
	switch {
	case strings.Contains(kinds, "iceberg"):
		return "iceberg", cmp.Or(t.properties["metadata_location"], t.stored.location), true
	case strings.Contains(kinds, "delta"):
		return "delta", cmp.Or(t.stored.settings["path"], t.stored.location), true // Spark's location is a placeholder
	}
	return "", "", false
}

// planLogged passes a table on to its own format, with the partition filter as a condition.
func (a address) planLogged(ctx context.Context, src table.Source, name, place string) (table.Plan, error) {
	format, err := table.FormatNamed(name)
	if err != nil {
		return table.Plan{}, err
	}
	var conditions []string
	if src.Where != "" {
		conditions = append(conditions, src.Where)
	}
	for _, c := range a.filter {
		conditions = append(conditions, c.sql())
	}
	if src.Format = name; len(a.filter) > 0 {
		src.Where = "(" + strings.Join(conditions, ") and (") + ")"
	}
	p, err := format.Plan(ctx, src, slices.Values([]table.Piece{{Path: storage.Join(lake.StoragePath(place))}}))
	if onlyFilter := len(a.filter) > 0 && len(conditions) == len(a.filter); err == nil && onlyFilter && p.Snapshot.Files.Len() == 0 {
		err = fmt.Errorf("the filter matches no partition of %s.%s", a.database, a.table)
	}
	p.Source = &src
	return p, err
}

func (c condition) sql() string {
	key := identifier(c.key)
	var tests []string
	for _, value := range c.values {
		test := fmt.Sprintf("%s %s '%s'", key, c.operator, strings.ReplaceAll(value, "'", "''"))
		if value == nullPartition && c.operator == "=" {
			test = key + " is null"
		} else if value == nullPartition {
			test = key + " is not null"
		}
		tests = append(tests, test)
	}
	if c.operator == "=" {
		return strings.Join(tests, " or ")
	}
	return strings.Join(tests, " and ")
}
