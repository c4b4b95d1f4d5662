package formats

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/testing/hivetest"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func TestHiveOverHDFS(t *testing.T) {
	root := storetest.StartHDFS(t).Root
	hive := hivetest.Start(t)
	store := func(folder string, format hivetest.Format, files ...string) hivetest.Storage {
		for i, data := range files {
			Check(t, storage.WriteFile(t.Context(), storage.Join(root, folder, fmt.Sprintf("%06d_0", i)), []byte(data)))
		}
		return hivetest.Storage{Location: storage.Join(root, folder), Format: format}
	}
	reads := func(path, want string) {
		t.Helper()
		c, _ := checkSplits(t, table.Source{Path: path}, 1)
		Equal(t, show(c), want)
	}
	refuses := func(path string, words ...string) {
		t.Helper()
		_, err := table.Describe(t.Context(), table.Source{Path: path})
		Fails(t, err, words...)
	}

	// Partitions lie anywhere, differ in format, and lack a column that was added later.
	sales := hive.CreateTable(hivetest.Table{
		Name: "sales", Columns: []string{"id bigint", "price decimal(9,2)", "list array<double>", "added string"},
		PartitionKeys: []string{"month int", "place string"}, Storage: store("sales", hivetest.Parquet),
	})
	refuses(sales, "no partitions", "MSCK")
	hive.AddPartition("sales", store("elsewhere", hivetest.Avro, content(t, "snappy.avro")), "10", "a/b c=%")
	hive.AddPartition("sales", store("text", hivetest.Text, "7\x012.5\x011\x02\\N\x01x\n\\N\x01free\n8\n"), "2", "__HIVE_DEFAULT_PARTITION__")
	hive.AddPartition("sales", store("sales/month=9/place=de", hivetest.Parquet, content(t, "pyarrow.parquet"), ""), "9", "de")
	hive.AddPartition("sales", store("empty", hivetest.Parquet), "1", "de")
	store("sales/month=8/place=de", hivetest.Parquet, "never registered")
	const (
		names   = "id|price|list|added|month|place"
		avro    = " / 9007199254740993|-0.05|[1.5]||10|a/b c=% / |300.00|||10|a/b c=%"
		text    = " / 7|2.50|[1,null]|x|2| / 8||||2|"
		parquet = " / 9007199254740993|1.50|[1.5,null]||9|de / 2|-0.05|||9|de / ||[]||9|de"
	)
	reads(sales, names+avro+text+parquet+` ! 2: column "price": "free" is not of the type decimal(9, 2)`)
	reads(sales+"?month>=9", names+avro+parquet)
	reads(sales+"/month=09/place=de", names+parquet)
	reads(sales+"?place='a/b c=%',fr AND month != 3", names+avro)
	refuses(sales+"/month=3", "matches no partition")
	refuses(sales+"/month=1", "no rows")
	refuses(sales+"/mont=1", `no partition key "mont"`)
	refuses(hive.Database+"/absent", "default.absent", "not found")

	csv := store("csv", hivetest.CSV, Gzip(t, "a;b\n\"x;\"\"y\"\"\";007\n"))
	csv.Settings = map[string]string{"separatorChar": ";"}
	reads(hive.CreateTable(hivetest.Table{Name: "csv", Columns: []string{"a string", "b int"}, Storage: csv, Properties: map[string]string{"skip.header.line.count": "1"}}), `a|b / x;"y"|007`)

	// Each file is resolved against the table's own schema.
	const evolved = `{"type":"record","name":"r","fields":[
		{"name":"key","aliases":["id"],"type":["null","long"]}, {"name":"n","type":"int","default":7}]}`
	Check(t, storage.WriteFile(t.Context(), storage.Join(root, "evolved.avsc"), []byte(evolved)))
	for i, properties := range []map[string]string{{"avro.schema.literal": evolved}, {"avro.schema.url": storage.Join(root, "evolved.avsc")}} {
		name := fmt.Sprint("evolved", i)
		stored := store(name, hivetest.Avro, content(t, "null.avro"))
		reads(hive.CreateTable(hivetest.Table{Name: name, Columns: []string{"key bigint", "n int"}, Storage: stored, Properties: properties}),
			"key|n / 9007199254740993|7 / |7")
	}

	checkLakeThroughHive(t, root, hive)

	for why, refused := range map[string]hivetest.Table{
		"a view":                {Name: "view", View: true},
		"a transactional table": {Name: "acid", Storage: hivetest.Storage{Format: hivetest.Parquet}, Properties: map[string]string{"transactional": "true", "transactional_properties": "insert_only"}},
	} {
		refused.Columns = []string{"a int"}
		refuses(hive.CreateTable(refused), why, "CREATE TABLE `default`.`"+refused.Name+"_parquet` STORED AS PARQUET")
	}

	var rows strings.Builder
	for i := range 200 {
		fmt.Fprintf(&rows, "%d\x01%t\n", i%20, i%20 > 9)
	}
	data := hive.CreateTable(hivetest.Table{Name: "steps", Columns: []string{"x double", "high boolean"}, Storage: store("steps", hivetest.Text, rows.String())})
	command, model, out := buildCommand(t), filepath.Join(t.TempDir(), "model"), storage.Join(root, "scores")
	run(t, command, "doctor", data)
	run(t, command, "train", "--data", data, "--label", "high", "--out", model, "--epochs", "2")
	printed := run(t, command, "predict", "--model", model, "--data", data, "--out", out, "--format", "parquet")
	if !strings.Contains(printed, "CREATE EXTERNAL TABLE") || !strings.Contains(printed, "LOCATION '"+out+"'") {
		t.Errorf("predict printed no statement:\n%s", printed)
	}
	scores := Read(t, out)
	Equal(t, fmt.Sprint(len(scores.Rows), " ", types(scores)[:12]), "200 float64 bool")
}
