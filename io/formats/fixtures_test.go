package formats

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/internal/store/tables"
	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/table"
)

func fixture(name string) string { return filepath.Join("testdata", "files", name) }

func content(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(fixture(name))
	Check(t, err)
	return string(data)
}

// show gives what was read, with "png" for each image file and the rejects last.
func show(c *Contents) string {
	for _, row := range c.Rows {
		for i, cell := range row {
			if strings.HasPrefix(cell, "iVBORw0KGgo") && table.IsImage(c.Schema.Field(i)) {
				row[i] = "png"
			}
		}
	}
	text := strings.ReplaceAll(c.String(), fixture("")+"/", "")
	for _, r := range c.Rejects {
		text += fmt.Sprintf(" ! %d: %s", cmp.Or(r.Line, r.Origin.Row+1), r.Reason)
	}
	return text
}

func types(c *Contents) string {
	var names []string
	for _, field := range c.Schema.Fields() {
		names = append(names, field.Type.Name())
	}
	return strings.Join(names, " ")
}

// checkSplits reads a source cut at every size up to most, and wants the same from each.
func checkSplits(t *testing.T, src table.Source, most int64) (whole *Contents, splits int) {
	t.Helper()
	whole, err := TryRead(t, src, 0)
	Check(t, err)
	for size := int64(1); size <= most; size++ {
		cut, err := TryRead(t, src, size)
		Check(t, err)
		if splits = max(splits, cut.Splits); !cut.Same(whole) {
			t.Fatalf("in splits of %d bytes:\n%s\nwhole:\n%s", size, show(cut), show(whole))
		}
	}
	return whole, splits
}

const (
	typedRows = "id|name|price|day|at|list|pair|ok / 9007199254740993|é|1.50|2026-03-01|2026-03-01T12:30:05.25Z|[1.5,null]|[1,2]|true / " +
		"2||-0.05||||[3,4]|false / |é||1969-12-31|2026-03-01T12:30:05.25Z|[]|[5,6]|"
	avroRows = `id|suit|price|at|list|map|point|either|number / ` +
		`9007199254740993|B|-0.05|2026-03-01T12:30:05.25Z|[1.5]|[{"key":"k","value":1}]|{"x":2}|{"member0":"é","member1":null}|1 / ` +
		`|A|300.00|||[]||{"member0":null,"member1":{"x":3}}|2.5`
	sparkTimes = "day|at / 0001-01-01|0001-01-01T12:00:00Z / 1582-10-04|1582-10-04T12:00:00Z / 2026-07-01|2026-07-01T12:00:00Z"
	hiveTimes  = "day|at / 0001-01-01|0001-01-01T21:00:00 / 1582-10-04|1582-10-04T21:00:00 / 2026-07-01|2026-07-01T21:00:00"
	dense      = `{"type":1,"size":null,"indices":null,"values":[1.5,0,2]}`
	sparse     = `{"type":0,"size":3,"indices":[2],"values":[7]}`
)

var fixtures = []struct {
	name, rows string
	splits     int
}{
	{"pyarrow.parquet", typedRows, 3},
	{"lz4.feather", typedRows, 3},
	{"stream.arrows", typedRows, 3},
	{"int96.parquet", "end / 9999-12-31T00:00:00 /  / 0001-01-01T00:00:00", 1},
	{"polars.arrow", "name|tags / a|[1] / a name of more than twelve bytes|[] / |[2,3]", 1},
	{"pandas.parquet", "n|kind|text / 1|x|a/é / |y| / 3||", 1},
	{"pandas.jsonl", "n|kind|text / 1|x|a/é / |y| / 3||", 3},
	{"days", "n|kind|late|extra / 1|x|| / 2|y|z|0", 2},
	{"bytes.parquet", "id|photo / 1|png / 2|png", 1},
	{"huggingface.parquet", `image_path|label|image / a.png|0|png / |1|png ! 2: column "image": the image's path is missing`, 1},
	{"webdataset.tar", "path|label|image / webdataset.tar/0.png|7|png / webdataset.tar/2.png|cat|png ! 2: 1.jpg: not a JPEG, PNG, GIF, WebP, TIFF or BMP image", 3},
	{"folders.tar", "path|label|image / folders.tar/pets/cat/cat.1.png|cat|png / folders.tar/pets/cat/cat.2.png|cat|png / folders.tar/pets/dog/" + strings.Repeat("x", 100) + ".png|dog|png", 2},
	{"views.tar", "path|label|image / views.tar/0.left.png|a|png / views.tar/0.right.png|a|png / views.tar/1.left.png|b|png / " +
		"views.tar/x.1.png|c|png / views.tar/x.2.png|d|png", 3},
	{"classes.parquet", "label / 1 /  / 0", 1},
	{"classes.arrows", "label / 1 /  / 0", 1},
	{"julian-spark.parquet", sparkTimes, 1},
	{"julian-spark.avro", sparkTimes, 1},
	{"julian-hive.parquet", hiveTimes, 1},
	{"julian-hive.avro", hiveTimes, 1},
	{"null.avro", avroRows, 2},
	{"deflate.avro", avroRows, 2},
	{"snappy.avro", avroRows, 2},
	{"zstandard.avro", avroRows, 2},
	{"bzip2.avro", avroRows, 2},
	{"examples.tfrecord", "jpeg|n|s|v / png|-5|é|[1.5,2] / png|||[3] / png|9007199254740993||[]", 3},
	{"c.npy", "features / [0,1] / [2,3] / [4,5]", 3},
	{"big-endian.npy", "features / [0,1] / [2,3] / [4,5]", 3},
	{"fortran.npy", "features / [0,1,2,3,4,5] / [6,7,8,9,10,11]", 2},
	{"pixels.npy", "image / [0,1,2,3,4,5] / [6,7,8,9,10,11]", 2},
	{"structured.npy", "é|ok|day|v|n / añ|true|2026-03-01|[1,2]|-1 / |false||[3,4]|2", 2},
	{"plain.npz", "x|y / [0,1]|a / [2,3]|b / [4,5]|a", 3},
	{"pair", "features|y / [0,1]|0 / [2,3]|1 / [4,5]|0", 3},
	{"spark/parquet", "id|features|at|price|note|place / 2|" + sparse + "|9999-12-31T00:00:00Z||| / 1|" + dense + `|2026-03-01T12:30:00Z|1.50|say "a,b"|a/b c`, 2},
	{"spark/json", "id|features|at|price|note|place / 2|" + sparse + "|9999-12-31T00:00:00.000Z||| / 1|" + dense + `|2026-03-01T12:30:00.000Z|1.5|say "a,b"|a/b c`, 2},
	{"spark/csv", `id|at|price|note|place / 2|9999-12-31T00:00:00.000Z||| / 1|2026-03-01T12:30:00.000Z|1.50|say "a,b"|a/b c`, 2},
	{"spark/libsvm", `label|features / 1|{"type":0,"size":null,"indices":[1,2,3],"values":[1.5,0,2]} / 2|{"type":0,"size":null,"indices":[3],"values":[7]}`, 2},
}

func TestFilesOfOtherPrograms(t *testing.T) {
	for _, f := range fixtures {
		t.Run(f.name, func(t *testing.T) {
			c, splits := checkSplits(t, table.Source{Path: fixture(f.name)}, 1)
			Equal(t, show(c), f.rows)
			Equal(t, splits, f.splits)
		})
	}
}

func TestTruncatedFilesFail(t *testing.T) {
	for _, name := range []string{"pyarrow.parquet", "lz4.feather", "null.avro", "examples.tfrecord", "c.npy", "plain.npz", "stream.arrows"} {
		data := content(t, name)
		_, err := TryRead(t, table.Source{Path: File(t, data[:len(data)-11])}, 0)
		Fails(t, err, "truncated")
	}
	for _, end := range []int{512 + 1, 2 * 1024} { // within a member, and between two
		_, err := TryRead(t, table.Source{Path: File(t, content(t, "webdataset.tar")[:end])}, 0)
		Fails(t, err, "truncated")
	}
}

func TestCompressedAsAWhole(t *testing.T) {
	for _, name := range []string{"pandas.jsonl", "examples.tfrecord", "fortran.npy", "null.avro"} {
		c, splits := checkSplits(t, table.Source{Path: File(t, Gzip(t, content(t, name)))}, 1)
		if splits != 1 || !c.Same(Read(t, fixture(name))) {
			t.Errorf("%s gives %s in %d splits", name, show(c), splits)
		}
	}
	Equal(t, len(Read(t, File(t, Gzip(t, content(t, "folders.tar")))).Rows), 3)
}

func TestRefusals(t *testing.T) {
	parquet := content(t, "pyarrow.parquet")
	for path, words := range map[string]string{
		fixture("xz.avro"):                                    `the codec "xz"`,
		fixture("objects.npy"):                                "pickled",
		fixture("subsets.npz"):                                "data.subset",
		File(t, `[{"a": 1}, {"a": 2}]`):                       "jq -c",
		File(t, "{\n  \"a\": 1\n}"):                           "an object on each line",
		File(t, parquet[:len(parquet)-1]+"E"):                 "encryption",
		File(t, strings.Repeat(content(t, "c.npy"), 2)):       "after its end",
		File(t, strings.Repeat(content(t, "folders.tar"), 2)): "after its end",
		Folder(t, map[string]string{"a": parquet, "b": content(t, "int96.parquet")}): "has none of the columns of",
	} {
		_, err := TryRead(t, table.Source{Path: path}, 0)
		Fails(t, err, words)
	}
}

func TestSubsetOfArrays(t *testing.T) {
	c, _ := checkSplits(t, table.Source{Path: fixture("subsets.npz"), Options: map[string]string{"subset": "train"}}, 1)
	Equal(t, show(c), "x|y / [0,1]|0 / [2,3]|1 / [4,5]|0")
}

func TestStringsThatAreNotUTF8NeedTheirEncoding(t *testing.T) {
	// Parquet has plain text and a dictionary's.
	latin1 := strings.NewReplacer("a/é", "a/\xe9!", "\x00\x00x", "\x00\x00\xe8", "\x04é", "\x04\xe9!")
	for name, want := range map[string]string{"pandas.parquet": "1|è|a/é!", "null.avro": `"member0":"é!"`} {
		src := table.Source{Path: File(t, latin1.Replace(content(t, name)))}
		_, err := TryRead(t, src, 0)
		Fails(t, err, src.Path, "column", "data.encoding")
		src.Options = map[string]string{"encoding": "windows-1252"}
		if c, _ := checkSplits(t, src, 0); !strings.Contains(show(c), want) {
			t.Errorf("%s gives %s, want %s in it", name, show(c), want)
		}
	}
}

func TestOnlyNeededColumnsAreRead(t *testing.T) {
	// The first column's pages follow the magic. Ruined, they matter only if they are read.
	data := content(t, "pyarrow.parquet")
	path := File(t, data[:5]+strings.Repeat("\xff", 20)+data[25:])
	c, err := TryRead(t, table.Source{Path: path, Columns: []string{"OK", "price"}}, 0)
	Check(t, err)
	Equal(t, show(c), "price|ok / 1.50|true / -0.05|false / |")
	_, err = TryRead(t, table.Source{Path: path}, 0)
	Fails(t, err, path, "as Parquet")

	for name, columns := range map[string][]string{"null.avro": {"number"}, "spark/parquet": {"place"}, "huggingface.parquet": {"label"}, "lz4.feather": {"ok"}} {
		splits, err := tables.ListSplits(t.Context(), table.Source{Path: fixture(name)}, 0)
		Check(t, err)
		splits[0].Source.Columns = columns
		var c Contents
		Check(t, table.ReadSplit(t.Context(), splits[0], c.Add))
		Equal(t, show(&c), map[string]string{
			"null.avro": "number / 1 / 2.5", "spark/parquet": "place /  / a/b c", "huggingface.parquet": "label / 0 / 1 / 1", "lz4.feather": "ok / true / false / ",
		}[name])
	}
}
