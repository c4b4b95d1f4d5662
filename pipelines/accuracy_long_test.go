//go:build long

package pipelines_test

import (
	"compress/gzip"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFashionCNN(t *testing.T) {
	reaches(t, "accuracy", fashionAccuracy(t, "fashion-cnn.yaml"), 0.91, 1)
}

// fashionFiles saves the first thousand images of a set, train or t10k, in a folder for each class.
func fashionFiles(t *testing.T, set string) string {
	t.Helper()
	const n, side = 1000, 28
	content := func(name string, header, size int) []byte {
		file, err := os.Open(filepath.Join(folderIn(t, "FASHION_MNIST"), set+name))
		noError(t, err)
		defer file.Close()
		reader, err := gzip.NewReader(file)
		noError(t, err)
		data := make([]byte, header+n*size)
		_, err = io.ReadFull(reader, data)
		noError(t, err)
		return data[header:]
	}
	dir, pixels := t.TempDir(), content("-images-idx3-ubyte.gz", 16, side*side)
	for i, label := range content("-labels-idx1-ubyte.gz", 8, 1) {
		class := filepath.Join(dir, fmt.Sprint(label))
		noError(t, os.MkdirAll(class, 0o700))
		file, err := os.Create(filepath.Join(class, fmt.Sprint(i, ".png")))
		noError(t, err)
		noError(t, png.Encode(file, &image.Gray{Pix: pixels[i*side*side:], Stride: side, Rect: image.Rect(0, 0, side, side)}))
		noError(t, file.Close())
	}
	return dir
}

func TestAPretrainedResNetBeatsOneFromScratch(t *testing.T) {
	models, data, test := folderIn(t, "GRADBEAM_MODELS"), fashionFiles(t, "train"), fashionFiles(t, "t10k")
	accuracy := func(name string, settings ...string) float64 {
		model := filepath.Join(models, name, "model.onnx")
		got := newTrial(t, data, "model="+model, "data.image.height=64").set(settings...).train().keepsAccuracyWhenRounded(test)
		t.Logf("%s %v: accuracy %.4f", name, settings, got)
		return got
	}
	scratch := accuracy("resnet18-random", "train.epochs=8")
	for _, name := range []string{"resnet18", "resnet18-batchnorm"} {
		if tuned := accuracy(name); tuned <= scratch {
			t.Errorf("%s reaches %v, and the same network from scratch %v", name, tuned, scratch)
		}
	}
}

func TestFashionMLPInEveryMode(t *testing.T) {
	t.Run("rounds", func(t *testing.T) { checkCompressions(t, []string{"train.sync=rounds"}, "none", "bf16") })
	t.Run("periodic", func(t *testing.T) { checkCompressions(t, []string{"train.sync=periodic"}, "none", "bf16") })
	t.Run("allreduce", func(t *testing.T) {
		checkCompressions(t, []string{"train.sync=allreduce"}, "none", "bf16", "threshold")
	})
	for _, staleness := range []string{"0", "2", "unbounded"} {
		t.Run("server "+staleness, func(t *testing.T) {
			checkCompressions(t, []string{"train.sync=server", "train.staleness=" + staleness}, "none", "bf16", "threshold")
		})
	}
}

func TestAServerSendsLittleOfAMillionRows(t *testing.T) {
	const users, width, workers, batch = 1_000_000, 32, 2, 512
	text := []byte("user,x,label\n")
	for i := range 2 * users {
		text = fmt.Appendf(text, "%d,%d,%d\n", i/2, i%7, i/2%2)
	}
	r := newTrial(t, toyFile(t, string(text)), "data.label=label", "data.columns.user=category", "data.validation=none", "model.hidden=16",
		"train.sync=server", "train.epochs=1", fmt.Sprint("model.embedding=", width), fmt.Sprint("train.workers=", workers), fmt.Sprint("train.batch_size=", batch))
	if n := len(r.train().metEveryRound().weights()); n < users*width {
		t.Fatalf("the model has only %d weights", n)
	}
	steps := 2.0 * users / (workers * batch)
	reaches(t, "percent of the table sent in a step, the round's end included:", 100*r.bytesSent()/steps/(4*users*width), 0, 1)
}
