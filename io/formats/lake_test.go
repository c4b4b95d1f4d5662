package formats

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/testing/hivetest"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func untar(t testing.TB, archive string) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command("tar", "-xzf", archive, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

// sparkTables are those of testdata/lake/tables.sql. Their logs name the folder in which Spark wrote them.
func sparkTables(t testing.TB) string { return untar(t, fixture("lake/spark.tar.gz")) }

func copyFolder(t *testing.T, from, to string) {
	t.Helper()
	files, err := storage.List(t.Context(), from)
	Check(t, err)
	for _, f := range files {
		data, err := storage.ReadFile(t.Context(), f.Path)
		Check(t, err)
		Check(t, storage.WriteFile(t.Context(), to+strings.TrimPrefix(f.Path, from), data))
	}
}

// rowSet gives a source's rows in sorted order, each with its columns' names.
func rowSet(t *testing.T, src table.Source) (rows []string) {
	t.Helper()
	c, err := TryRead(t, src, 1)
	Check(t, err)
	Equal(t, len(c.Rejects), 0)
	for _, row := range c.Rows {
		for i := range row {
			row[i] = c.Schema.Field(i).Name + "=" + row[i]
		}
		slices.Sort(row)
		rows = append(rows, strings.Join(row, " "))
	}
	slices.Sort(rows)
	return rows
}

func sameRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Errorf("%s: got %d rows, want %d; from row %d on\n got %.900q\nwant %.900q",
				what, len(got), len(want), i, got[min(i, len(got)):min(i+1, len(got))], want[min(i, len(want)):min(i+1, len(want))])
			return
		}
	}
}

func checkSparkTables(t *testing.T, root string) {
	for _, name := range []string{"delta/changed", "delta/changed@1", "iceberg/changed", "iceberg/changed@early", "iceberg/mixed", "orc/types"} {
		path, snapshot, _ := strings.Cut(name, "@")
		got := rowSet(t, table.Source{Path: storage.Join(root, path), Snapshot: snapshot})
		want := rowSet(t, table.Source{Path: storage.Join(root, "expected", name)})
		for i := 0; name == "orc/types" && i < len(want); i++ { // Spark's times have no zone in ORC
			want[i] = strings.ReplaceAll(want[i], "Z ", " ")
		}
		sameRows(t, name, got, want)
	}
}

func TestSparksTables(t *testing.T) { checkSparkTables(t, sparkTables(t)) }

func TestSparksTablesOnS3(t *testing.T) {
	server := storetest.StartS3(t)
	copyFolder(t, sparkTables(t), server.Root)
	server.FailEvery(9)
	checkSparkTables(t, server.Root)
}

// checkLakeThroughHive shares the JVMs of TestHiveOverHDFS.
func checkLakeThroughHive(t *testing.T, root string, hive *hivetest.Metastore) {
	root = storage.Join(root, "lake")
	local := sparkTables(t)
	copyFolder(t, local, root)
	checkSparkTables(t, root)

	placeholder := hivetest.Storage{Location: storage.Join(root, "none"), Format: hivetest.Text}
	placeholder.Settings = map[string]string{"path": storage.Join(root, "delta/changed")}
	delta := hive.CreateTable(hivetest.Table{
		Name: "delta", Columns: []string{"col array<string>"}, Storage: placeholder,
		Properties: map[string]string{"spark.sql.sources.provider": "delta"},
	})
	expected := table.Source{Path: storage.Join(root, "expected/delta/changed"), Where: "day = '2026-03-02' and id > 9"}
	sameRows(t, "Delta", rowSet(t, table.Source{Path: delta + "/day=2026-03-02", Where: "id > 9"}), rowSet(t, expected))

	iceberg := hive.CreateTable(hivetest.Table{
		Name: "iceberg", Columns: []string{"id bigint"}, Storage: placeholder,
		Properties: map[string]string{"table_type": "ICEBERG", "metadata_location": storage.Join(root, movedMetadata(t, root))},
	})
	sameRows(t, "Iceberg", rowSet(t, table.Source{Path: iceberg}), rowSet(t, table.Source{Path: storage.Join(root, "expected/iceberg/changed")}))

	// The table has other types than the file, and a column that it lacks.
	orc := hive.CreateTable(hivetest.Table{
		Name: "orc", Columns: []string{"ID int", "price decimal(12,3)", "added string"},
		Storage: hivetest.Storage{Location: storage.Join(root, "orc/types"), Format: hivetest.ORC},
	})
	sameRows(t, "ORC", rowSet(t, table.Source{Path: orc, Where: "id = 3"}), []string{"added= id=3 price=-5.250"})
}

// movedMetadata returns the latest metadata file of iceberg/changed, below root.
func movedMetadata(t *testing.T, root string) string {
	t.Helper()
	hint, err := storage.ReadFile(t.Context(), storage.Join(root, "iceberg/changed/metadata/version-hint.text"))
	Check(t, err)
	return fmt.Sprintf("iceberg/changed/metadata/v%s.metadata.json", hint)
}

func TestAKerberisedMetastore(t *testing.T) {
	storetest.StartHDFS(t, storetest.Kerberos())
	data := hivetest.Storage{Location: "file://" + Folder(t, map[string]string{"000000_0": "7\n"}), Format: hivetest.Text}
	for _, protection := range []string{"authentication", "privacy"} {
		t.Run(protection, func(t *testing.T) {
			path := hivetest.Start(t, hivetest.Kerberos(protection)).CreateTable(hivetest.Table{Name: "t", Columns: []string{"n int"}, Storage: data})
			Equal(t, Read(t, path).String(), "n / 7")
			t.Setenv("KRB5_CLIENT_KTNAME", "")
			t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
			Fails(t, describeError(t, path), "logging in with Kerberos", "kinit")
		})
	}
}

func TestAPathIntoATableFiltersItsLiveFiles(t *testing.T) {
	root := sparkTables(t)
	day := func(name string) []string {
		return rowSet(t, table.Source{Path: filepath.Join(root, "expected", name), Where: "day = '2026-03-02'"})
	}
	// With column mapping, Delta's files lie in folders of random names.
	Check(t, os.Symlink(filepath.Join(root, "delta/changed"), filepath.Join(root, "link")))
	for _, path := range []string{"delta/changed/day=2026-03-02", "delta/changed/day=*-02/*.parquet", "link/day=2026-03-02/"} {
		sameRows(t, path, rowSet(t, table.Source{Path: filepath.Join(root, path)}), day("delta/changed"))
	}
	early := table.Source{Path: filepath.Join(root, "iceberg/changed/data/day=2026-03-02"), Snapshot: "early"}
	sameRows(t, "Iceberg", rowSet(t, early), day("iceberg/changed@early"))

	Fails(t, describeError(t, filepath.Join(root, "delta/changed/day=2020-01-01")), "matches none of the", "live files")
	Fails(t, describeError(t, filepath.Join(root, "delta")), "is a Delta Lake table", "name that folder")
	Fails(t, describeError(t, filepath.Join(root, "iceberg/*/data")), "is an Iceberg table", "name that folder")
}

func TestSnapshots(t *testing.T) {
	root := sparkTables(t)
	for _, name := range []string{"delta/changed", "iceberg/changed", "iceberg/mixed"} {
		src := table.Source{Path: filepath.Join(root, name)}
		d, err := table.Describe(t.Context(), src)
		Check(t, err)
		latest := rowSet(t, src)
		src.Snapshot = d.Snapshot.Version
		sameRows(t, name+" at its own version", rowSet(t, src), latest)
		src.Snapshot = "2999-01-01"
		Equal(t, len(rowSet(t, src)), len(latest))
		for snapshot, words := range map[string]string{"2001-01-01 12:00": "that old", "77": "77", "last week": "give a"} {
			src.Snapshot = snapshot
			_, err := table.Describe(t.Context(), src)
			Fails(t, err, words)
		}
	}
	_, err := table.Describe(t.Context(), table.Source{Path: filepath.Join(root, "orc"), Snapshot: "1"})
	Fails(t, err, "keeps no log")
}

// TestDamageIsNeverFewerRows cuts short and removes each file of a table in turn.
func TestDamageIsNeverFewerRows(t *testing.T) {
	root := sparkTables(t)
	for _, name := range []string{"delta/changed", "iceberg/changed", "iceberg/mixed", "orc/types"} {
		src := table.Source{Path: filepath.Join(root, name), Columns: []string{"id"}}
		whole, noticed := rowSet(t, src), 0
		files, err := storage.List(t.Context(), src.Path)
		Check(t, err)
		for _, f := range files {
			data, err := os.ReadFile(f.Path)
			Check(t, err)
			Check(t, os.WriteFile(f.Path, data[:len(data)/2], 0o600))
			if c, err := TryRead(t, src, 0); err != nil {
				Fails(t, err, filepath.Base(f.Path))
				noticed++
			} else if len(c.Rows) != len(whole) {
				t.Errorf("with half of %s, it has %d rows of %d", f.Path, len(c.Rows), len(whole))
			}
			Check(t, os.WriteFile(f.Path, data, 0o600))
		}
		if noticed == 0 {
			t.Errorf("no damage to %s was noticed", name)
		}
	}
}

func deltaCommit(features string, actions ...string) string {
	const schema = `{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"long\"}]}`
	return `{"protocol":{"minReaderVersion":3,"readerFeatures":[` + features + `]}}` + "\n" +
		`{"metaData":{"id":"t","schemaString":"` + schema + `","partitionColumns":[]}}` + "\n" + strings.Join(actions, "\n")
}

const firstCommit = "_delta_log/00000000000000000000.json"

func TestDeltaRefusals(t *testing.T) {
	Fails(t, describeError(t, Folder(t, map[string]string{firstCommit: deltaCommit(`"catalogManaged"`)})), `reader feature "catalogManaged"`)
	gap := Folder(t, map[string]string{firstCommit: deltaCommit(""), "_delta_log/00000000000000000002.json": "{}"})
	Fails(t, describeError(t, gap), "00000000000000000001.json is missing")
	short := Folder(t, map[string]string{firstCommit: deltaCommit(""), "_delta_log/00000000000000000000.crc": `{"numFiles":1}`})
	Fails(t, describeError(t, short), "gives 0 live files")

	remote := storetest.StartGCS(t).Root
	copyFolder(t, Folder(t, map[string]string{firstCommit: deltaCommit("", `{"add":{"path":"file:/data/p.parquet"}}`)}), remote)
	Fails(t, describeError(t, remote), "names the local file /data/p.parquet")
}

func TestIcebergThroughARESTCatalogue(t *testing.T) {
	root := sparkTables(t)
	var metadata map[string]json.RawMessage
	data, err := os.ReadFile(filepath.Join(root, movedMetadata(t, root)))
	Check(t, err)
	Check(t, json.Unmarshal(data, &metadata))
	busy := true
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.EscapedPath(); {
		case path == "/api/v1/oauth/tokens" && r.FormValue("client_secret") == "secret":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token":"pass"}`)
		case r.Header.Get("Authorization") != "Bearer pass":
			w.WriteHeader(http.StatusUnauthorized)
		case busy:
			busy = false
			w.WriteHeader(http.StatusServiceUnavailable)
		case path == "/api/v1/config":
			fmt.Fprintf(w, `{"overrides":{"prefix":%q}}`, r.FormValue("warehouse"))
		case path == "/api/v1/main/namespaces/shop%1Feu/tables/sales":
			_ = json.NewEncoder(w).Encode(map[string]any{"metadata": metadata, "metadata-location": filepath.Join(root, movedMetadata(t, root))})
		default:
			http.Error(w, `{"error":{"message":"no such table"}}`, http.StatusNotFound)
		}
	}))
	defer server.Close()
	path := "iceberg+" + server.URL + "/api/shop.eu/sales?warehouse=main"
	t.Setenv("ICEBERG_TOKEN", "")
	t.Setenv("ICEBERG_OAUTH2_SERVER_URI", "")
	t.Setenv("ICEBERG_CREDENTIAL", "")
	Fails(t, describeError(t, path), "401", "ICEBERG_TOKEN")
	t.Setenv("ICEBERG_CREDENTIAL", "me:secret")
	sameRows(t, path, rowSet(t, table.Source{Path: path}), rowSet(t, table.Source{Path: filepath.Join(root, "expected/iceberg/changed")}))
	Fails(t, describeError(t, strings.Replace(path, "sales", "absent", 1)), "shop.eu.absent", "no such table")
}

// fuzzLog puts data in the place of one file of a table, and wants no panic.
func fuzzLog(f *testing.F, name, glob string) {
	root := filepath.Join(sparkTables(f), name)
	files, err := filepath.Glob(filepath.Join(root, glob))
	Check(f, err)
	path := files[len(files)-1]
	seed, err := os.ReadFile(path)
	Check(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if namesAStore.Match(data) { // whatever the fuzzer makes up, only local files are to be read
			return
		}
		Check(t, os.WriteFile(path, data, 0o600))
		_, _ = TryRead(t, table.Source{Path: root, Where: "id > 3"}, 0)
	})
}

var namesAStore = regexp.MustCompile(`(?i)(gs|s3[an]?|hdfs)(:|%3a)`)

func FuzzDeltaCommit(f *testing.F)     { fuzzLog(f, "delta/changed", "_delta_log/*.json") }
func FuzzDeltaCheckpoint(f *testing.F) { fuzzLog(f, "delta/changed", "_delta_log/*.parquet") }
func FuzzIcebergMetadata(f *testing.F) { fuzzLog(f, "iceberg/mixed", "metadata/v11.metadata.json") }
func FuzzIcebergManifest(f *testing.F) { fuzzLog(f, "iceberg/mixed", "metadata/*-m0.avro") }
