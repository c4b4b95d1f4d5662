package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/testing/storetest"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

var (
	changeTable, _  = filepath.Abs("testdata/change_table.py")
	sparkArchive, _ = filepath.Abs("../../io/formats/testdata/files/lake/spark.tar.gz")
	digits, _       = filepath.Abs("../../examples/digits.csv")
)

func (d desk) python(args ...string) *exec.Cmd {
	d.Helper()
	python := os.Getenv("GRADBEAM_PYTHON")
	if python == "" {
		d.Skip("set GRADBEAM_PYTHON to an interpreter that has .ci/requirements.txt")
	}
	command := exec.CommandContext(d.Context(), python, args...)
	command.Env, command.Stderr = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "PYTHONWARNINGS=ignore"), d.Output()
	return command
}

// changer returns a function that has another library change a table, and gives the rows that it then reads.
func (d desk) changer(kind, folder string) func() (change string, rows []string) {
	d.Helper()
	writer := d.python(changeTable, kind, folder, "19")
	asks, err := writer.StdinPipe()
	d.check(err)
	answers, err := writer.StdoutPipe()
	d.check(err)
	d.check(writer.Start())
	d.Cleanup(func() { _ = writer.Wait() })
	lines := bufio.NewReader(answers)
	return func() (string, []string) {
		fmt.Fprintln(asks)
		line, err := lines.ReadString('\n')
		d.check(err)
		words := strings.Fields(line)
		return words[0], words[1:]
	}
}

// cells gives each row of a source as its cells in these columns, joined by colons, in sorted order.
func (d desk) cells(src table.Source, columns ...string) (rows []string) {
	d.Helper()
	splits, err := tables.ListSplits(d.Context(), src, 0)
	d.check(err)
	for _, split := range splits {
		d.check(table.ReadSplit(d.Context(), split, func(b table.Batch) error {
			for row := range b.Len() {
				var cells []string
				for _, name := range columns {
					at, _ := b.Column(name)
					cells = append(cells, b.Record.Column(at).ValueStr(row))
				}
				rows = append(rows, strings.Join(cells, ":"))
			}
			return nil
		}))
	}
	slices.Sort(rows)
	return rows
}

func (d desk) types(path string) string {
	d.Helper()
	described, err := table.Describe(d.Context(), table.Source{Path: path})
	d.check(err)
	var types []string
	for _, f := range described.Schema.Fields() {
		types = append(types, f.Name+" "+f.Type.String())
	}
	return strings.Join(types, ", ")
}

// kill starts a command, and kills it some time after it has claimed the output.
func (d desk) kill(line string, after time.Duration) {
	d.Helper()
	command := process(d.T, strings.Fields(line)...)
	said, err := command.StderrPipe()
	d.check(err)
	d.check(command.Start())
	_, _ = said.Read(make([]byte, 1)) // it has described the data
	timer := time.AfterFunc(after, func() { _ = command.Process.Kill() })
	defer timer.Stop()
	_ = command.Wait()
}

func TestNightlyScoringFollowsTheLog(t *testing.T) {
	for kind, flags := range map[string]string{"delta": " --format parquet", "iceberg": " --partition-by day"} {
		t.Run(kind, func(t *testing.T) {
			d, random := newDesk(t), rand.New(rand.NewPCG(1, 9))
			folder := filepath.Join(t.TempDir(), "t")
			next, line := d.changer(kind, folder), "predict --model model.onnx --out scores --data "+folder+flags
			var took time.Duration
			for step := range 30 {
				change, want := next()
				if step%2 == 1 {
					d.kill(line, time.Duration(random.Float64()*float64(took)))
				}
				began := time.Now()
				d.ok(line)
				if d.success("scores").LastRun.Files > 0 {
					took = time.Since(began)
				}
				if got := d.cells(table.Source{Path: "scores"}, "id", "calls"); !slices.Equal(got, want) {
					t.Fatalf("after step %d, %s:\n got %v\nwant %v", step, change, got, want)
				}
			}
		})
	}
}

func TestAPartitionsRunLeavesTheOthersScores(t *testing.T) {
	d, folder := newDesk(t), filepath.Join(t.TempDir(), "t")
	next, line := d.changer("delta", folder), "predict --model model.onnx --out scores --data "+folder
	var want []string
	for change := ""; change != "compact"; {
		before := want
		change, want = next()
		d.ok(line + "/day=d0")
		if change == "compact" { // the other days' files are dead, and their rows live
			d.equal(d.cells(table.Source{Path: "scores"}, "id", "calls"), before)
		}
		d.ok(line + " --where day='d1'")
		d.ok(line + " --where day>'d1'")
		d.equal(d.cells(table.Source{Path: "scores"}, "id", "calls"), want)
	}
}

func TestTheLakeOnS3(t *testing.T) {
	server, d := storetest.StartS3(t), newDesk(t)
	for _, kind := range []string{"delta", "iceberg"} {
		folder, out := storage.Join(server.Root, kind), storage.Join(server.Root, kind+"-scores")
		next, line := d.changer(kind, folder), "predict --model model.onnx --format parquet --data "+folder+" --out "+out
		for step := range 8 {
			if _, want := next(); step%4 == 3 {
				server.FailEvery(7)
				d.ok(line)
				server.FailEvery(0)
				d.equal(d.cells(table.Source{Path: out}, "id", "calls"), want)
			}
		}
		var reads atomic.Int64
		server.Before(func(r *http.Request) {
			if path := r.URL.Path; strings.HasSuffix(path, ".parquet") && !strings.Contains(path, "_delta_log") {
				reads.Add(1)
			}
		})
		d.contains(d.ok(line).stdout, "Nothing new")
		d.equal(reads.Load(), 0)
	}
}

func TestTrainingOnS3(t *testing.T) {
	server, d := storetest.StartS3(t), newDesk(t)
	data, run := storage.Join(server.Root, "digits.csv"), storage.Join(server.Root, "run")
	d.check(storage.WriteFile(t.Context(), data, []byte(d.read(digits))))
	line := "train --label digit --model mlp --epochs 4 --workers 2 --data " + data + " --out "
	d.ok(line + "unbroken")

	// The process, which holds the workers, dies as it writes the third round.
	command := process(t, strings.Fields(line+run)...)
	started := make(chan struct{})
	server.Before(func(r *http.Request) {
		if <-started; r.Method == http.MethodPut && strings.Contains(r.URL.Path, "round-000003") {
			_ = command.Process.Kill()
		}
	})
	server.FailEvery(11)
	d.check(command.Start())
	close(started)
	d.equal(command.Wait(), "signal: killed")
	d.contains(d.ok(line+run).stderr, "Resuming after round")
	model, err := storage.ReadFile(t.Context(), storage.Join(run, "model.onnx"))
	d.check(err)
	d.equal(bytes.Equal(model, []byte(d.read("unbroken/model.onnx"))), true)
	d.contains(d.ok("predict --model "+run+" --data "+data+" --out "+server.Root+"/scores.csv").stdout, "Wrote 1,797 rows")
}

func TestAStoreWithoutConditionsTakesScoresButNoRuns(t *testing.T) {
	server, d := storetest.StartS3(t), newDesk(t)
	server.IgnoreConditions()
	d.fails(exitFailed, "train --label digit --data "+digits+" --out "+server.Root+"/run", "does not honour conditional writes")
	d.write("new.csv", customers("a"))
	d.ok("predict --model model.onnx --data new.csv --out " + server.Root + "/scores")
	d.equal(d.cells(table.Source{Path: server.Root + "/scores"}, "id"), "[a]")
}

func TestTrainingKeepsItsSnapshotAndTakesNestedFields(t *testing.T) {
	d := newDesk(t)
	d.check(exec.Command("tar", "-xzf", sparkArchive, "delta").Run())
	const log = "delta/changed/_delta_log/0000000000000000000"
	d.check(os.Rename(log+"6.json", "later.json"))
	for _, name := range []string{log + "6.checkpoint.parquet", "delta/changed/_delta_log/_last_checkpoint"} {
		d.check(os.Remove(name))
	}
	line := "train --data delta/changed --label x --ignore id,items,extras --set data.columns.customer.rank=number --model mlp --out run --epochs "
	d.contains(d.ok(line+"1").stdout, "version 5", "numbers: price, customer.rank")
	d.check(os.Rename("later.json", log+"6.json"))
	d.fails(exitFailed, line+"1", "other data")
	d.fails(exitFailed, line+"1 --where id<0", "no row of", "meets --where")
	d.contains(d.ok(line+"2").stdout, "version 5")

	d.contains(d.ok("predict --model run --data delta/changed --where id=10 --out all.jsonl").stderr, "version 6")
	d.contains(d.read("all.jsonl"), `"customer":{"rank":10,"tag":"t"}`)
	d.equal(strings.Contains(d.read("all.jsonl"), "customer.rank"), false)
	checkNestedFieldsInGo(d)
	d.ok("predict --model run --data delta/changed --where id<3 --keep customer.rank --out kept.parquet")
	d.equal(d.cells(table.Source{Path: "kept.parquet"}, "customer.rank"), "[(null) 2]")
}

// checkNestedFieldsInGo gives the model batches that have only the struct.
func checkNestedFieldsInGo(d desk) {
	model, err := infer.Open(d.Context(), "run", infer.Keep("customer.rank"))
	d.check(err)
	splits, err := tables.ListSplits(d.Context(), table.Source{Path: "delta/changed", Where: "id = 10"}, 0)
	d.check(err)
	var ranks []string
	d.check(table.ReadSplit(d.Context(), splits[0], func(b table.Batch) error {
		scored, err := model.PredictBatch(b)
		for row := range scored.Len() {
			ranks = append(ranks, scored.Record.Column(0).ValueStr(row))
		}
		return err
	}))
	d.equal(ranks, "[10]")
}

func TestOutputsInsideAnOutputStay(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", customers("a"))
	d.ok("predict --model model.onnx --data a.csv --out scores/day=1")
	d.ok("predict --model model.onnx --data a.csv --out scores --partition-by plan")
	d.equal(d.ids("scores/day=1"), "[a]")
}

func TestAnotherFilterOnTheSameFiles(t *testing.T) {
	d := newDesk(t)
	d.write("in/a.csv", customers("a", "b", "c"))
	const line = "predict --model model.onnx --data in --out scores --where "
	d.ok(line + "id<'b'")
	d.fails(exitFailed, line+"id>'b'", "the rows where id<'b'", "--rescore")
	d.ok(line + "id>'b' --rescore")
	d.equal(d.ids("scores"), "[c]")
}

func TestPartitionedOutput(t *testing.T) {
	d := newDesk(t)
	const header, line = "id,calls,months,plan,place\n", "predict --model model.onnx --data in --out scores --format parquet --model-id"
	d.write("in/a.csv", header+"1,1,0,pro,a/b=%\n2,1,0,pro,\n3,1,0,pro,Köln +1\n")
	d.write("in/b.csv", header+"4,1,0,pro,a/b=%\n5,1,0,pro,rome\nshort\n")
	d.ok(line + " --keep id --partition-by place,plan")
	d.write("in/b.csv", header+"6,1,0,pro,a/b=%\n")
	d.ok(line + " --keep id --partition-by place,plan")
	d.equal(d.layout("scores"), "_SUCCESS _ledger _ledger/ledger.jsonl "+
		"place=Köln +1 place=Köln +1/plan=pro place=Köln +1/plan=pro/part.parquet "+
		"place=__HIVE_DEFAULT_PARTITION__ place=__HIVE_DEFAULT_PARTITION__/plan=pro place=__HIVE_DEFAULT_PARTITION__/plan=pro/part.parquet "+
		"place=a%2Fb%3D%25 place=a%2Fb%3D%25/plan=pro place=a%2Fb%3D%25/plan=pro/part.parquet place=a%2Fb%3D%25/plan=pro/part.parquet")
	id := d.success("scores").LastRun.ModelID
	want := strings.ReplaceAll("[1:a/b=%:ID 2::ID 3:Köln +1:ID 6:a/b=%:ID]", "ID", id)
	d.equal(d.cells(table.Source{Path: "scores"}, "id", "place", "model_id"), want)
	d.fails(exitFailed, line+" --keep id,place,plan", "is partitioned by", "--partition-by")
	d.fails(exitUsage, line+" --partition-by plase", `no column "plase"`)

	t.Run("OthersReadIt", func(t *testing.T) {
		const script = `
import duckdb, pandas, polars
frames = [
    pandas.read_parquet("scores", dtype_backend="pyarrow"),
    polars.read_parquet("scores/**/*.parquet", hive_partitioning=True),
    duckdb.sql("from read_parquet('scores')").df(),
]
for f in frames:
    print("[" + " ".join(sorted(f"{i}:{p if isinstance(p, str) else ''}:{m}" for i, p, m in zip(f["id"], f["place"], f["model_id"]))) + "]")`
		out, err := desk{t}.python("-c", script).Output()
		desk{t}.check(err)
		desk{t}.equal(string(out), strings.Repeat(want+"\n", 3))
	})
}

func TestCSVGetsItsTypesInParquet(t *testing.T) {
	d := newDesk(t)
	const header = "id,calls,months,plan,zip,exact,day,ok,amount\n"
	d.write("in/a.csv", header+"9007199254740993,1,0.5,pro,01234,0.12345678901234567891,2026-03-01,TRUE,3\n2,\"1,000,000\",0,pro,5,1,,false,NA\n")
	const line = "predict --model model.onnx --data in --out scores --format parquet"
	d.ok(line)
	d.contains(d.types("scores"), "id int64, calls float64, months float64, plan utf8, zip utf8, exact utf8, day date32, ok bool, amount int64")

	// Later cells widen the earlier parts.
	d.write("in/b.csv", header+"x7,1,0,pro,5,1,2026-03-02 10:00,true,2.5\n")
	d.ok(line)
	d.contains(d.types("scores"), "id utf8, calls float64, months float64, plan utf8, zip utf8, exact utf8, day timestamp[us], ok bool, amount float64")
	d.equal(d.cells(table.Source{Path: "scores"}, "id", "calls", "amount"), "[2:1e+06:(null) 9007199254740993:1:3 x7:1:2.5]")
}
