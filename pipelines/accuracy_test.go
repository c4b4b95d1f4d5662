package pipelines_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// folderIn skips the test unless the variable names a folder.
func folderIn(t testing.TB, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set; see docs/development.md", variable)
	}
	return os.Getenv(variable)
}

// waitsForTheStore keeps a test out of the quick run, since Cloud Storage takes one write a second to an object.
func waitsForTheStore(t *testing.T) { folderIn(t, "GRADBEAM_ENGINES") }

// everyFifthRow splits a CSV file into training rows and held-out ones.
func everyFifthRow(t *testing.T, path string) (training, test string) {
	t.Helper()
	text, err := os.ReadFile(path)
	noError(t, err)
	lines := strings.SplitAfter(string(text), "\n")
	training, test = lines[0], lines[0]
	for i, line := range lines[1:] {
		if i%5 == 4 {
			test += line
		} else {
			training += line
		}
	}
	return toyFile(t, training), toyFile(t, test)
}

func reaches(t testing.TB, name string, got, least, most float64) {
	t.Helper()
	if t.Logf("%s %.4f", name, got); !(got >= least && got <= most) {
		t.Errorf("%s is %.4f, want from %v to %v", name, got, least, most)
	}
}

func TestDefaultsOnAdult(t *testing.T) {
	data := filepath.Join(folderIn(t, "GRADBEAM_SHARED"), "data")
	r := newTrial(t, filepath.Join(data, "adult-train.csv.gz"), "data.label=income").train()
	reaches(t, "accuracy", r.figure("accuracy", filepath.Join(data, "adult-test.csv.gz")), 0.85, 1)
	wantDiagnosis(t, r.Out, "")
}

func TestDefaultsOnPenguins(t *testing.T) {
	training, test := everyFifthRow(t, filepath.Join(folderIn(t, "GRADBEAM_SHARED"), "data", "penguins.csv"))
	reaches(t, "accuracy", newTrial(t, training, "data.label=species").train().figure("accuracy", test), 0.95, 1)
}

func TestDefaultsOnRedWine(t *testing.T) {
	training, test := everyFifthRow(t, filepath.Join(folderIn(t, "GRADBEAM_SHARED"), "data", "winequality-red.csv"))
	reaches(t, "rmse", newTrial(t, training, "data.label=quality", "data.task=regress").train().figure("rmse", test), 0, 0.68)
}

func fashionRun(t *testing.T, jobFile string, settings ...string) (r *trial, accuracy float64) {
	t.Helper()
	dir := folderIn(t, "FASHION_MNIST")
	r = exampleTrial(t, jobFile, filepath.Join(dir, "train-images-idx3-ubyte.gz")).set(settings...).train()
	return r, r.figure("accuracy", filepath.Join(dir, "t10k-images-idx3-ubyte.gz"))
}

func fashionAccuracy(t *testing.T, jobFile string, settings ...string) float64 {
	t.Helper()
	r, accuracy := fashionRun(t, jobFile, settings...)
	if len(settings) == 0 {
		wantDiagnosis(t, r.Out, "")
	}
	return accuracy
}

// checkCompressions trains with four workers under each, of which the first must be none.
func checkCompressions(t *testing.T, mode []string, compressions ...string) {
	t.Helper()
	var exactBytes float64
	for _, compression := range compressions {
		r, accuracy := fashionRun(t, "fashion-mlp.yaml", append(mode, "train.workers=4", "train.compression="+compression)...)
		bytes := r.metEveryRound().bytesSent()
		exactBytes = cmp.Or(exactBytes, bytes)
		reaches(t, fmt.Sprintf("%v %s, %.1f MB: accuracy", mode, compression, bytes/1e6), accuracy, 0.875, 1)
		if compression == "threshold" {
			reaches(t, "the saving of bytes", exactBytes/bytes, 50, math.Inf(1))
		}
	}
}

func TestFashionMLPWithAllReduce(t *testing.T) {
	checkCompressions(t, []string{"train.sync=allreduce"}, "none", "threshold")
}

func TestFashionMLP(t *testing.T) {
	reaches(t, "accuracy", fashionAccuracy(t, "fashion-mlp.yaml"), 0.88, 1)
}

func TestFashionMLPWithFourWorkers(t *testing.T) {
	reaches(t, "accuracy", fashionAccuracy(t, "fashion-mlp.yaml", "train.workers=4"), 0.875, 1)
}
