package pipelines_test

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/pipelines"
)

// rareRows gives a table in which about 0.5% of the labels are 1.
func rareRows(n int, seed uint64) string {
	r, text := rand.New(rand.NewPCG(seed, 5)), []byte("a,b,c,d,e,f,g,h,label\n")
	for range n {
		var x [8]float64
		for i := range x {
			x[i] = r.NormFloat64()
			text = fmt.Appendf(text, "%.3f,", x[i])
		}
		odds, label := math.Exp(2*x[0]-1.5*x[1]+1.5*x[2]*x[3]+math.Abs(x[4])-10), 0
		if r.Float64() < odds/(1+odds) {
			label = 1
		}
		text = fmt.Appendf(text, "%d\n", label)
	}
	return string(text)
}

var writeRareRows = flag.String("write-rare-rows", "", "a folder for the tables that testdata/rare_reference.py reads")

func checkRareClass(t *testing.T, workers int) {
	t.Helper()
	training, test := rareRows(50_000, 1), rareRows(100_000, 2)
	if *writeRareRows != "" {
		noError(t, os.WriteFile(filepath.Join(*writeRareRows, "train.csv"), []byte(training), 0o600))
		noError(t, os.WriteFile(filepath.Join(*writeRareRows, "test.csv"), []byte(test), 0o600))
	}
	reference, err := os.ReadFile("testdata/rare_reference.txt")
	noError(t, err)
	theirs, err := strconv.ParseFloat(strings.TrimSpace(string(reference)), 64)
	noError(t, err)

	r := newTrial(t, toyFile(t, training), "data.label=label", "model=mlp", fmt.Sprint("train.workers=", workers)).train()
	testFile, rate := toyFile(t, test), float64(strings.Count(test, ",1\n"))/100_000
	reaches(t, "the true rate", rate, 0.004, 0.006)
	reaches(t, "pr_auc", r.figure("pr_auc", testFile), theirs-0.03, 1)
	reaches(t, "mean probability over the true rate", r.meanProbability(testFile)/rate, 0.8, 1.2)
}

// The bound on pr_auc is below a network's, which suits this smooth table better.
func TestTreesOnARareClass(t *testing.T) {
	r, test := newTrial(t, toyFile(t, rareRows(50_000, 1)), "data.label=label").train(), rareRows(100_000, 2)
	testFile, rate := toyFile(t, test), float64(strings.Count(test, ",1\n"))/100_000
	reaches(t, "pr_auc", r.figure("pr_auc", testFile), 0.32, 1)
	reaches(t, "mean probability over the true rate", r.meanProbability(testFile)/rate, 0.8, 1.2)
}

func (r *trial) meanProbability(data string) (mean float64) {
	r.t.Helper()
	p := pipelines.PredictParams{Model: r.Out, Out: filepath.Join(r.Out, "scores.csv"), Keep: []string{"label"}}
	noError(r.t, p.Job.Set("data.path", data))
	_, err := pipelines.Predict(r.t.Context(), p)
	noError(r.t, err)
	rows, err := csv.NewReader(strings.NewReader(r.read("scores.csv"))).ReadAll()
	noError(r.t, err)
	for _, row := range rows[1:] {
		probability, err := strconv.ParseFloat(row[2], 64)
		noError(r.t, err)
		mean += probability / float64(len(rows)-1)
	}
	return mean
}

func TestARareClass(t *testing.T) { checkRareClass(t, 1) }

func TestARareClassWith32Workers(t *testing.T) { checkRareClass(t, 32) }
