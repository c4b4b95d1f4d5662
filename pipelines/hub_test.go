package pipelines_test

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const tinyModels = "../internal/model/predictor/testdata/hub/"

// payments are about money or about films, in words that the tiny models' tokenizers know.
func payments(n int, seed uint64) string {
	r, text := rand.New(rand.NewPCG(seed, 5)), []byte("text,label\n")
	words := [][]string{strings.Fields("paid euros day Anna Oslo"), strings.Fields("love film wonderful dull mess")}
	for i := range n {
		for range 4 + r.IntN(3) {
			text = fmt.Appendf(text, "%s ", words[i%2][r.IntN(5)])
		}
		text = fmt.Appendf(text, "%d,%s\n", r.IntN(50), []string{"money", "film"}[i%2])
	}
	return string(text)
}

func TestACheckpointIsFineTunedAndKeepsItsTokenizer(t *testing.T) {
	data, test := toyFile(t, payments(120, 1)), toyFile(t, payments(100, 2))
	for _, name := range []string{"mpnet-pools", "modernbert", "modernbert-labels"} {
		base := filepath.Join(t.TempDir(), name)
		noError(t, os.CopyFS(base, os.DirFS(tinyModels+name)))
		r := newTrial(t, data, "data.label=label", "model="+base, "train.fit_head=true", "train.epochs=3", "train.rounds=1", "train.workers=2").train()
		noError(t, os.RemoveAll(base))
		if accuracy := r.figure("accuracy", test); accuracy < 0.85 {
			t.Errorf("%s reaches %v:\n%s", name, accuracy, &r.printed)
		}
	}
}

func TestAnImageCheckpointIsFineTunedAndKeepsItsRecipe(t *testing.T) {
	data := stripes(t, 60, 1)
	for name, resize := range map[string]int{"timm-resnet": 35, "dinov2": 37} {
		r := newTrial(t, data, "model="+tinyModels+name, "train.fit_head=true", "train.epochs=1", "train.rounds=1").train()
		if image := r.predictor().Spec.Columns[0].Image; image.Resize != resize || image.Height != 32 || image.Filter != "bicubic" || image.Like == "" {
			t.Errorf("%s is fed by %+v", name, image)
		}
	}
}

func TestUnderfittingIsFound(t *testing.T) {
	r := toyTrial(t, "model=mlp", "train.epochs=4", "train.learning_rate=0.0003", "train.schedule=constant")
	wantDiagnosis(t, r.train().Out, "underfitted", "still falling", "--epochs 12")
}

// fewQuestions gives the first 15 questions of each of Banking77's classes, and its whole test set.
func fewQuestions(t *testing.T) (data, test string) {
	dir := filepath.Join(folderIn(t, "GRADBEAM_SHARED"), "data")
	file, err := os.Open(filepath.Join(dir, "banking77-train.csv.gz"))
	noError(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	noError(t, err)
	rows, err := csv.NewReader(unpacked).ReadAll()
	noError(t, err)
	seen := map[string]int{}
	rows = slices.DeleteFunc(rows, func(row []string) bool {
		seen[row[1]]++
		return seen[row[1]] > 15
	})
	var text strings.Builder
	noError(t, csv.NewWriter(&text).WriteAll(rows))
	return toyFile(t, text.String()), filepath.Join(dir, "banking77-test.csv.gz")
}

// TF-IDF with logistic regression reaches 0.764 on these rows.
func TestDefaultsOnFewTexts(t *testing.T) {
	data, test := fewQuestions(t)
	reaches(t, "accuracy", newTrial(t, data, "data.label=category").train().figure("accuracy", test), 0.78, 1)
}
