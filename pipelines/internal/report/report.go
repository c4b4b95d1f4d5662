// Package report explains a training run or a prediction from the files that it
// left: in words, and as a page.
package report

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Run is all that a report is made from.
type Run struct {
	Path       string
	Unfinished bool
	// Trace is empty if tracing was off, or the run is older than traces.
	Trace trace.Trace
	// Rejects are the first few.
	Rejects []table.Reject

	// Training is nil for a prediction.
	Training *runfolder.Run
	Rounds   []runfolder.Line
	// Clusters is the model of a finished run that found some.
	Clusters *clusters.Scorer
	// Scored is nil for training, and while a prediction is unfinished.
	Scored *scorefolder.Result
}

// Read reads a run folder, or the output of predict. It changes nothing, so a run may be going on.
func Read(ctx context.Context, path string) (r Run, found bool, err error) {
	r.Path = path
	account, found, err := scorefolder.ReadAccount(ctx, path)
	if _, notFile := storage.Stat(ctx, path); err != nil || notFile == nil {
		return r.predicted(account), found, err
	}
	folder := runfolder.Folder{Dir: path}
	run, err := folder.ReadRun(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r.predicted(account), found, nil
	case err != nil:
		return r, false, err
	}
	if run.Outcome.LacksBaseline() {
		run.Outcome.Baseline = predictor.Baseline(ctx, folder.ModelPath())
	}
	r.Training, r.Unfinished = &run, run.State != runfolder.Finished
	if run.Job.Data.Task == features.Cluster && !r.Unfinished {
		r.Clusters = readClusters(ctx, folder)
	}
	if r.Rounds, err = folder.Metrics(ctx, 1); err != nil {
		return r, true, err
	}
	if r.Rejects, err = firstRejects(ctx, folder.RejectsDir()); err != nil {
		return r, true, err
	}
	r.Trace, err = trace.Load(ctx, folder.TraceDir())
	return r, true, err
}

func (r Run) predicted(a scorefolder.Account) Run {
	r.Unfinished, r.Trace, r.Scored = a.Unfinished, a.Trace, a.Result
	if a.Result != nil {
		r.Rejects = a.Result.LastRun.FirstRejects
	}
	return r
}

const shownRejects = 10

func firstRejects(ctx context.Context, dir string) (rejects []table.Reject, err error) {
	files, err := storage.List(ctx, dir)
	for _, f := range files {
		if len(rejects) == shownRejects || !strings.HasSuffix(f.Path, ".jsonl") {
			continue
		}
		file, err := storage.Open(ctx, f.Path)
		if err != nil {
			continue // a new pass over the data removes them
		}
		for lines := bufio.NewScanner(file); len(rejects) < shownRejects && lines.Scan(); {
			var r table.Reject
			if json.Unmarshal(lines.Bytes(), &r) == nil && r.Reason != "" {
				rejects = append(rejects, r)
			}
		}
		_ = file.Close() // it was only read
	}
	return rejects, err
}
