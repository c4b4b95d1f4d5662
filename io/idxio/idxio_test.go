package idxio

import (
	"os"
	"path/filepath"
	"testing"

	tt "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	images     = "\x00\x00\x08\x03\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x02\x01\x02\x03\x04\x05\xff" // three, 1 high and 2 wide
	labels     = "\x00\x00\x08\x01\x00\x00\x00\x03\x07\x08\x09"
	imagesName = "train-images-idx3-ubyte"
	labelsFile = "train-labels-idx1-ubyte"
)

func TestImagesFindTheirLabels(t *testing.T) {
	for name, files := range map[string]map[string]string{
		imagesName:         {imagesName: images, labelsFile + ".gz": tt.Gzip(t, labels)},
		imagesName + ".gz": {imagesName + ".gz": tt.Gzip(t, images), labelsFile: labels},
		"":                 {imagesName: images, labelsFile: labels},
	} {
		src := table.Source{Path: filepath.Join(tt.Folder(t, files), name)}
		for _, size := range []int64{0, 2, 4} {
			got, err := tt.TryRead(t, src, size)
			tt.Check(t, err)
			tt.Equal(t, got.String(), "index|label|image / 0|7|[1,2] / 1|8|[3,4] / 2|9|[5,255]")
			tt.Equal(t, got.Origins[2], table.Origin{Row: 2})
		}
		d, err := table.Describe(t.Context(), src)
		tt.Check(t, err)
		tt.Equal(t, d.Files.Len(), 2)
		h, w, c, _ := table.PixelShape(d.Schema.Field(2))
		tt.Equal(t, [3]int{h, w, c}, [3]int{1, 2, 1})
	}
}

func TestImagesAlone(t *testing.T) {
	got, err := tt.TryRead(t, table.Source{Path: tt.File(t, images)}, 2)
	tt.Check(t, err)
	tt.Equal(t, got.String(), "index|image / 0|[1,2] / 1|[3,4] / 2|[5,255]")
	tt.Equal(t, got.Splits, 3)
}

func TestErrors(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"2 IDX image files (t10k-images-idx3-ubyte, train-images-idx3-ubyte)": {imagesName: images, "t10k-images-idx3-ubyte": images},

		"name the images file":               {labelsFile: labels},
		"one label for each of the 3 images": {imagesName: images, labelsFile: labels[:7] + "\x02ab"},
		"a is truncated":                     {"a": images[:20]},
		"b is truncated":                     {"b": tt.Gzip(t, images[:20])},
		"more than the 3 items":              {"a": images + "xy"},
		"only unsigned bytes":                {"a": "\x00\x00\x0d" + images[3:]},
		"the limit of 64 MiB":                {"a": images[:8] + "\xff\xff\xff\xff\xff\xff\xff\xff"},
	} {
		_, err := tt.TryRead(t, table.Source{Path: tt.Folder(t, files)}, 0)
		tt.Fails(t, err, want)
	}
}

func TestFashionMNIST(t *testing.T) {
	dir := os.Getenv("FASHION_MNIST")
	if dir == "" {
		t.Skip("FASHION_MNIST is not set")
	}
	got := tt.Read(t, filepath.Join(dir, "t10k-images-idx3-ubyte.gz"))
	tt.Equal(t, len(got.Rows), 10_000)
	tt.Equal(t, got.Rows[0][1]+got.Rows[1][1]+got.Rows[2][1], "921")
}

func FuzzRead(f *testing.F) {
	f.Add(images, labels)
	f.Add(images[:18], labels[:8])
	f.Fuzz(func(t *testing.T, images, labels string) {
		src := table.Source{Path: tt.Folder(t, map[string]string{imagesName: images, labelsFile: labels}), Format: formatName}
		whole, err := tt.TryRead(t, src, 0)
		if err != nil {
			return
		}
		cut, err := tt.TryRead(t, src, 3)
		tt.Check(t, err)
		tt.Equal(t, cut.Same(whole), true)
	})
}
