package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/runners"
)

// A subject is a data set with the job to tune on it.
type subject struct {
	name, title string
	// job is the job file, and metric the figure by which it judges.
	job, metric string
	// training and test lie in the folder that the environment's variable names.
	variable, training, test string
	spark                    bool
	// slack, if it is set, puts the floor so far below the untuned job's figure, since each seed holds out other rows.
	slack float64
}

// An arm is one way to search.
type arm struct {
	name     string
	settings map[string]string
}

var arms = []arm{
	// A search's first trial is the job as it is.
	{"untuned", map[string]string{"tune.strategy": "hyper", "tune.trials": "1"}},
	{"hyper", map[string]string{"tune.strategy": "hyper"}},
	{"platform", map[string]string{"tune.strategy": "platform"}},
	{"joint", map[string]string{"tune.strategy": "joint"}},
	{"joint-random", map[string]string{"tune.strategy": "joint", "tune.search": "random"}},
}

// An outcome is what one search came to.
type outcome struct {
	Trials int `json:"trials"`
	// These are the best trial's.
	Validation float64           `json:"validation"`
	Test       float64           `json:"test"`
	Seconds    float64           `json:"seconds"`
	Values     map[string]string `json:"values"`
	// MissedFloor is set if that trial was only the nearest to the floor.
	MissedFloor bool `json:"missed_floor,omitempty"`
}

type study struct {
	out, time string
	seeds     int
	progress  io.Writer
}

func (s study) dir(d subject, a arm, seed int) string {
	return filepath.Join(s.out, d.name, fmt.Sprintf("%s-%d", a.name, seed))
}

// stored reads a search's outcome, which is nil until it is done.
func (s study) stored(d subject, a arm, seed int) (o *outcome, err error) {
	path := s.dir(d, a, seed) + ".json"
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &o)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return o, nil
}

// run does the searches of a subject that are not done.
func (s study) run(ctx context.Context, d subject) (err error) {
	jobFile := s.jobFile(d)
	if err := storage.WriteFile(ctx, jobFile, []byte(d.job)); err != nil {
		return err
	}
	settings := map[string]string{"data.path": filepath.Join(os.Getenv(d.variable), d.training)}
	if s.time != "" {
		settings["tune.time"] = s.time
	}
	var spark *runners.Runner
	defer func() {
		if spark != nil {
			err = errors.Join(err, spark.Close())
		}
	}()
	for seed := 1; seed <= s.seeds; seed++ {
		for _, a := range inTurn(seed) {
			if done, err := s.stored(d, a, seed); err != nil {
				return err
			} else if done != nil {
				continue
			}
			if d.spark && spark == nil {
				if spark, err = startSpark(ctx, jobFile, settings, s.progress); err != nil {
					return err
				}
			}
			j, err := s.job(ctx, d, a, seed, settings)
			if err == nil {
				err = s.search(ctx, d, j, s.dir(d, a, seed))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// inTurn lists the untuned job and then the searches, in another order for each seed, so that none always meets the warmest engine.
func inTurn(seed int) []arm {
	first := 1 + (seed-1)%(len(arms)-1)
	return slices.Concat(arms[:1], arms[first:], arms[1:first])
}

func (s study) jobFile(d subject) string { return filepath.Join(s.out, d.name, "job.yaml") }

func (s study) job(ctx context.Context, d subject, a arm, seed int, settings map[string]string) (pipelines.Job, error) {
	own := map[string]string{"train.seed": strconv.Itoa(seed)}
	untuned, err := s.stored(d, arms[0], seed)
	if err != nil {
		return pipelines.Job{}, err
	}
	if d.slack > 0 && a.name != arms[0].name {
		own["tune.floor"] = fmt.Sprintf("%s=%.4f", d.metric, untuned.Validation-d.slack)
	}
	return readJob(ctx, s.jobFile(d), settings, a.settings, own)
}

func readJob(ctx context.Context, path string, settings ...map[string]string) (j pipelines.Job, err error) {
	j, err = pipelines.ReadJob(ctx, path)
	for _, group := range settings {
		for key, value := range group {
			err = errors.Join(err, j.Set(key, value))
		}
	}
	return j, err
}

// startSpark starts one Spark for all searches, and points settings at it. A
// first run warms it, so that no search's budget pays for the JVM's start.
func startSpark(ctx context.Context, jobFile string, settings map[string]string, progress io.Writer) (*runners.Runner, error) {
	spark, err := runners.Open(ctx, runners.Options{Runner: "spark", Parallelism: 2, Log: progress})
	if err != nil {
		return nil, err
	}
	settings["platform.endpoint"], settings["platform.engine.workers"] = spark.Endpoint(), "loopback"
	j, err := readJob(ctx, jobFile, settings)
	if err == nil {
		_, err = pipelines.Train(ctx, pipelines.TrainParams{Job: j, Out: filepath.Join(filepath.Dir(jobFile), "warm-up"), Overwrite: true})
	}
	return spark, err
}

// search tunes j in dir, scores the best model on the test rows, and stores the outcome beside dir.
func (s study) search(ctx context.Context, d subject, j pipelines.Job, dir string) error {
	fmt.Fprintln(s.progress, dir)
	best, err := pipelines.Tune(ctx, pipelines.TuneParams{Job: j, Out: dir, Console: pipelines.Console{Progress: s.progress}})
	if best.Model == "" {
		return err
	}
	o := outcome{Trials: best.Trials, Validation: best.Validation[d.metric], Seconds: best.Seconds, Values: best.Values, MissedFloor: err != nil}

	var test pipelines.Job
	if err := test.Set("data.path", filepath.Join(os.Getenv(d.variable), d.test)); err != nil {
		return err
	}
	report, err := pipelines.Evaluate(ctx, pipelines.EvaluateParams{Job: test, Model: best.Model})
	if err != nil {
		return err
	}
	var ok bool
	if o.Test, ok = report.Figure(d.metric); !ok {
		return fmt.Errorf("the test rows give no %s", d.metric)
	}
	text, err := json.MarshalIndent(o, "", "  ")
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, dir+".json", text)
}
