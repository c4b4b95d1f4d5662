package hiveio

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

var (
	keyedTable      = definition{keys: []column{{"month", "int"}, {"place", "string"}}}
	keyedPartitions = []string{"month=2/place=NA", "month=10/place=" + nullPartition, "month=" + nullPartition + "/place=de"}
)

// planKeyed stands in for a metastore. The source's path ends in a folder with a file for each partition.
func planKeyed(ctx context.Context, src table.Source, _ iter.Seq[table.Piece]) (p table.Plan, err error) {
	detail, _ := json.Marshal(layout{Format: textFormat, Separator: ',', Null: `\N`})
	var files []table.Piece
	for i, name := range keyedPartitions {
		f, err := storage.Stat(ctx, storage.Join(strings.TrimPrefix(src.Path, "keyed://"), fmt.Sprint(i)))
		if err != nil {
			return p, err
		}
		files = append(files, table.Piece{Path: f.Path, Rank: int64(i), Size: f.Size, Folders: strings.Split(name, "/"), Detail: string(detail)})
		p.Listed = append(p.Listed, f)
	}
	p.Files, p.KeyTypes = slices.Values(files), keyedTable.keyTypes()
	p.Schema = arrow.NewSchema([]arrow.Field{{Name: "id", Type: dataType("int"), Nullable: true}}, nil)
	p.Detail, err = json.Marshal(declaration{Names: []string{"id"}})
	return p, err
}

func init() {
	table.Register(table.Format{Name: "keyed", Scheme: "keyed", Plan: planKeyed, Read: gather.EachPiece(read)})
}

func TestWhereReadsKeysAsDeclared(t *testing.T) {
	path := "keyed://" + tabletest.Folder(t, map[string]string{"0": "0\n", "1": "1\n", "2": "2\n"})
	for condition, want := range map[string]string{
		"month >= '9'": "1", "month = '02'": "0", "month is null": "2", "place is null": "1", "place != 'de'": "0",
	} {
		filter, err := where.Parse(condition, "", nil)
		tabletest.Check(t, err)
		asked := ""
		for i, name := range keyedPartitions {
			if !rulesOut(filter, keyedTable.keyTypes(), name) {
				asked += fmt.Sprint(i)
			}
		}
		tabletest.Equal(t, condition+": "+asked, condition+": "+want)

		// The second can be judged only row by row.
		for _, text := range []string{condition, condition + " or id = 9"} {
			c, err := tabletest.TryRead(t, table.Source{Path: path, Where: text, Columns: []string{"id"}}, 0)
			tabletest.Check(t, err)
			tabletest.Equal(t, fmt.Sprint(text, ": ", c.Rows), text+": [["+want+"]]")
		}
	}
	_, err := table.Describe(t.Context(), table.Source{Path: path, Where: "month = 'May'"})
	tabletest.Fails(t, err, "not of its type")
}
