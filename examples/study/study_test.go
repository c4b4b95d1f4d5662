package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/runners"
)

func TestMain(m *testing.M) {
	runners.Init()
	m.Run()
}

func TestAStudyScoresOnItsTestRowsAndRunsOnce(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("STUDY_DATA", dir)
	// The test rows follow the opposite rule, so a model that has learned gets them all wrong.
	for name, rows := range map[string]string{"train.csv": "-1.5,a\n1.5,b\n-1.1,a\n1.1,b\n", "test.csv": "-1.5,b\n1.5,a\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("x,y\n"+strings.Repeat(rows, 50)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	toy := subject{
		name: "toy", title: "Toy", metric: "accuracy", variable: "STUDY_DATA", training: "train.csv", test: "test.csv", slack: 0.25,
		job: "{data: {label: y}, train: {epochs: 4, rounds: 1, metric: accuracy}, tune: {trials: 2, learning_rate: [0.01, 0.02], workers: [1, 2]}}",
	}
	var progress strings.Builder
	s := study{out: filepath.Join(dir, "study"), seeds: 1, progress: &progress}
	if err := s.run(t.Context(), toy); err != nil {
		t.Fatal(err)
	}
	table, err := s.table([]subject{toy})
	if err != nil || !strings.Contains(table, "| untuned | 1 | 1 |") || strings.Count(table, "| 1 | 2 | 1.0000 | 0.0000 |") != len(arms)-1 {
		t.Errorf("%v\n%s", err, table)
	}
	if record, _ := os.ReadFile(filepath.Join(s.dir(toy, arms[1], 1), "tune.json")); !strings.Contains(string(record), "accuracy=0.7500") {
		t.Errorf("the floor does not follow from the untuned job:\n%s", record)
	}
	progress.Reset()
	if err := s.run(t.Context(), toy); err != nil || progress.Len() > 0 {
		t.Errorf("a finished study ran again (%v):\n%s", err, &progress)
	}
}

func TestTheJobFilesAreRead(t *testing.T) {
	for _, d := range subjects {
		if _, err := pipelines.ReadJob(t.Context(), d.name+".yaml"); err != nil {
			t.Error(err)
		}
	}
}

func TestCells(t *testing.T) {
	got := cells([]outcome{{Trials: 9, Validation: 0.9, Test: 0.8, Seconds: 1}, {Trials: 11, Validation: 0.8, Test: 0.6, Seconds: 3, MissedFloor: true}})
	if want := "2 | 10 | 0.8500 | 0.7000 ± 0.1414 | 0.8000, 0.6000 (below the floor) | 2.0 ± 1.4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
