package formats

import (
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/arrowio"
	"github.com/gradbeam/gradbeam/io/avroio"
	"github.com/gradbeam/gradbeam/io/csvio"
	"github.com/gradbeam/gradbeam/io/idxio"
	"github.com/gradbeam/gradbeam/io/imageio"
	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/jsonlio"
	"github.com/gradbeam/gradbeam/io/libsvmio"
	"github.com/gradbeam/gradbeam/io/npyio"
	"github.com/gradbeam/gradbeam/io/parquetio"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/io/tario"
	"github.com/gradbeam/gradbeam/io/tfrecordio"
	"github.com/gradbeam/gradbeam/runners"
)

func TestEachFormatsTransformsInAPipeline(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	dir, want := t.TempDir(), map[string]string{}
	writers := map[string]func(beam.Scope, string, beam.PCollection, ...table.WriteOption) beam.PCollection{
		".csv": csvio.Write, ".jsonl": jsonlio.Write, ".parquet": parquetio.Write, ".npy": npyio.Write,
	}
	write := func(name string, rows beam.PCollection, expected string) {
		writers[filepath.Ext(name)](s, filepath.Join(dir, name), rows)
		want[name] = expected
	}
	const gif = "GIF89a"
	images := Folder(t, map[string]string{"cat/a.gif": gif})

	write("csv.jsonl", csvio.Read(s, File(t, "skipped\n\xe9:\"b\n"), csvio.Skip(1), csvio.Separator(':'), csvio.Header(false), csvio.Encoding("windows-1251"), csvio.NoQuotes()),
		`column_1|column_2 / й|"b`)
	write("totals.jsonl", csvio.Read(s, File(t, "a,b\nx,1\nTotal,1\n"), csvio.AllRows()), "a|b / x|1 / Total|1")
	write("jsonl.parquet", jsonlio.Read(s, fixture("pandas.jsonl"), jsonlio.ScanAll()), "n|kind|text / 1|x|a/é / |y| / 3||")
	write("parquet.csv", parquetio.Read(s, fixture("pandas.parquet"), "kind", "n"), "n|kind / 1|x / |y / 3|")
	write("arrow.csv", arrowio.Read(s, fixture("lz4.feather"), "name", "ok"), "name|ok / é|true / |false / é|")
	write("avro.jsonl", avroio.Read(s, fixture("snappy.avro"), "suit"), "suit / B / A")
	write("tfrecord.parquet", tfrecordio.Read(s, fixture("examples.tfrecord"), tfrecordio.ScanAll()), "jpeg|n|s|v / png|-5|é|[1.5,2] / png|||[3] / png|9007199254740993||[]")
	write("libsvm.jsonl", libsvmio.Read(s, File(t, "1 0:2\n"), libsvmio.Width(3, 0)), `label|features / 1|{"type":0,"size":3,"indices":[0],"values":[2]}`)
	write("npy.npy", npyio.Read(s, fixture("c.npy")), "features / [0,1] / [2,3] / [4,5]")
	write("npz.npy", npyio.ReadNPZ(s, fixture("subsets.npz"), npyio.Subset("test")), "x|y / [0,1]|1")
	write("idx.jsonl", idxio.Read(s, File(t, "\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02\x05\xff")), "index|image / 0|[5,255]")
	write("images.parquet", imageio.Read(s, images), "path|label|image / "+filepath.Join(images, "cat", "a.gif")+"|cat|R0lGODlh")
	write("tar.parquet", tario.Read(s, fixture("webdataset.tar")), "path|label|image / webdataset.tar/0.png|7|png / webdataset.tar/2.png|cat|png")

	_, err := beam.Run(t.Context(), runners.BeamName, p)
	Check(t, err)
	for name, expected := range want {
		Equal(t, name+": "+show(Read(t, filepath.Join(dir, name))), name+": "+expected)
	}
}
