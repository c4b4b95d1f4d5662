package formats

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/gradbeam/gradbeam/internal/store/tables"
	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

const someRows = "a,b\n1,2\n"

func describeError(t *testing.T, path string) error {
	t.Helper()
	_, err := table.Describe(t.Context(), table.Source{Path: path})
	return err
}

func put(t *testing.T, root string, names ...string) {
	t.Helper()
	for _, name := range names {
		Check(t, storage.WriteFile(t.Context(), storage.Join(root, name), []byte(someRows)))
	}
}

var loggedTables = []struct{ kind, log, folder string }{
	{"Hudi", ".hoodie/hoodie.properties", "2026/03"},
	{"streaming query", "_spark_metadata/0", "day=1"},
	{"transactional Hive", "day=1/base_0000002/000000_0", "day=1/delta_0000003_0000003_0000"},
	{"transactional Hive", "base_12345678_v0000009/_orc_acid_version", "base_12345678_v0000009"},
}

func TestLoggedTablesAreRefusedFromAnyPath(t *testing.T) {
	for _, store := range []string{t.TempDir(), storetest.StartGCS(t).Root} {
		for i, c := range loggedTables {
			lake := storage.Join(store, fmt.Sprint("lake", i))
			put(t, lake, "t/"+c.log, "t/"+c.folder+"/p.csv", "plain/p.csv")
			inside := "t/" + c.folder
			for _, path := range []string{"", "t", "*", "**/*.csv", "t/**/p.*", "*/" + c.folder + "/*.csv", inside, inside + "/*.csv", inside + "/p.csv"} {
				Fails(t, describeError(t, storage.Join(lake, path)), storage.Join(lake, "t")+" is ", c.kind)
			}
			for _, path := range []string{"plain", "*/p.csv", "**/plain/*"} {
				Check(t, describeError(t, storage.Join(lake, path)))
			}
		}
	}
}

func TestLoggedTablesAreRefusedThroughLinksAndFromInside(t *testing.T) {
	for _, c := range loggedTables {
		dir := t.TempDir()
		put(t, dir, "t/"+c.log, "t/"+c.folder+"/p.csv", "files/own.csv", "folders/own.csv")
		inside := filepath.Join(dir, "t", c.folder)
		Check(t, os.Symlink(inside, filepath.Join(dir, "latest")))
		Check(t, os.Symlink(inside, filepath.Join(dir, "folders", "sub")))
		Check(t, os.Symlink(filepath.Join(inside, "p.csv"), filepath.Join(dir, "files", "q.csv")))
		for _, path := range []string{"latest", "latest/*.csv", "folders", "files", "files/q.csv"} {
			Fails(t, describeError(t, filepath.Join(dir, path)), c.kind)
		}
		t.Chdir(filepath.Join(dir, "latest"))
		for _, path := range []string{".", "p.csv", "*.csv"} {
			Fails(t, describeError(t, path), c.kind)
		}
	}
}

func TestFilesFromBeforeAHiveTableBecameTransactional(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "000000_0", "delete_delta_0000001_0000001_0000/bucket_00000")
	for _, path := range []string{"0*", "000000_0"} {
		Fails(t, describeError(t, filepath.Join(dir, path)), "transactional Hive")
	}
}

func TestOrdinaryFoldersAreNotTakenForLoggedTables(t *testing.T) {
	for _, name := range []string{"delta_2024_01/p.csv", "delta_20240101_20240131/p.csv", "base_2024/p.csv", "metadata/p.csv", "data/p.csv", "delta_01_02/p.csv"} {
		dir := t.TempDir()
		put(t, dir, name)
		Check(t, os.MkdirAll(filepath.Join(dir, "metadata"), 0o750))
		Check(t, os.WriteFile(filepath.Join(dir, "metadata", "2024-01.metadata.json"), []byte("{}"), 0o600))
		for _, path := range []string{dir, filepath.Join(dir, name)} {
			Equal(t, Read(t, path).String(), "a|b / 1|2")
		}
	}
}

func TestLookingForLogsTakesNoMoreRequestsForMorePartitions(t *testing.T) {
	fake := storetest.StartGCS(t)
	var requests atomic.Int64
	count := func(name string, days int) int64 {
		for day := range days {
			put(t, fake.Root, fmt.Sprintf("%s/day=%03d/p.csv", name, day))
		}
		put(t, fake.Root, name+"/metadata/README")
		requests.Store(0)
		d, err := tables.DescribeRest(t.Context(), table.Source{Path: storage.Join(fake.Root, name)}, func(storage.File) bool { return true })
		Check(t, err)
		Equal(t, d.Files.Len(), days)
		return requests.Load()
	}
	fake.Before(func(*http.Request) { requests.Add(1) })
	Equal(t, count("many", 60), count("few", 2))
}
