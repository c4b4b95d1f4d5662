package enginetest_test

import (
	"fmt"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines"
)

// trainTables gives the models that are the same bytes for any number of workers.
func (s site) trainTables() (models string) {
	s.t.Helper()
	workers := "train.workers=2"
	if s.options.Runner == "" && len(s.settings) == 0 {
		workers = "train.workers=1" // the reference
	}
	for name, settings := range [][]string{
		{"data.label=digit", "model.trees=4"},
		{"data.ignore=digit", "model.clusters=10", "train.epochs=4"},
	} {
		job, out := s.job(append(settings, workers, "train.rounds=2")...), fmt.Sprint("table", name)
		_, err := pipelines.Train(s.t.Context(), pipelines.TrainParams{Job: job, Out: storage.Join(s.dir, out), Console: s.console()})
		check(s.t, err)
		models += s.read(out + "/model.onnx")
	}
	return models
}

var trainTables = step{"trainTables", site.trainTables}
