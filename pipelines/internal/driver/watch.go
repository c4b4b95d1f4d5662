package driver

import (
	"context"
	"sync"
	"time"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/console/progress"
)

// watcher follows jobs through the files of their run folder. It only shows,
// so it passes over a file that it cannot read just now.
type watcher struct {
	display *progress.Display
	console console.Console
	folder  runfolder.Folder
	run     runfolder.Run
	// round is the last committed round, and shown the last whose line was displayed.
	round, shown int
	last         runfolder.Line
}

// begin shows a job's progress until end is called.
func (w *watcher) begin(ctx context.Context, folder runfolder.Folder, title string) (end func()) {
	w.folder = folder
	w.run, _ = folder.ReadRun(ctx)
	if w.round == 0 {
		// Earlier commands have shown their own rounds.
		if lines, _ := folder.Metrics(ctx, 1); len(lines) > 0 {
			w.last = lines[len(lines)-1]
			w.round, w.shown = w.last.Round, w.last.Round
		}
	}
	w.display.Stage(title)
	watching, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() { w.watch(watching) })
	return func() {
		stop()
		group.Wait()
		w.end(context.WithoutCancel(ctx))
	}
}

// watch returns when ctx ends.
func (w *watcher) watch(ctx context.Context) {
	every := 250 * time.Millisecond
	if !storage.IsLocal(w.folder.Dir) {
		every = 3 * time.Second
	}
	for ticks := time.Tick(every); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			w.look(ctx, false)
		}
	}
}

func (w *watcher) end(ctx context.Context) {
	w.run, _ = w.folder.ReadRun(ctx)
	w.look(ctx, w.run.State == runfolder.Finished)
	w.display.Clear()
}

// look displays what is new.
func (w *watcher) look(ctx context.Context, final bool) {
	if t := w.run.Job.Train; t.Connects() || t.Sync == "" && t.Workers > 1 {
		notices, _ := w.folder.TakeNotices(ctx)
		for _, notice := range notices {
			w.display.Clear()
			w.console.Warn(notice)
		}
	}
	epochs, unit := w.run.Job.Length()
	rows := float64(w.run.Counts.Training)
	lines, _ := w.folder.Metrics(ctx, w.shown+1)
	for i, line := range lines {
		// A round's validation figures come with the round after it.
		if i < len(lines)-1 || final {
			w.display.Round(progress.Round{
				Epoch: line.Epoch, Epochs: epochs, Unit: unit, Loss: line.Loss, Rate: float64(line.Examples) / line.Seconds,
				Validation: console.Figures(line.Validation, w.run.Job.Train.Metric),
			})
			w.shown = line.Round
		}
		w.round, w.last = line.Round, line
	}

	reports, _, _ := w.folder.ReadProgress(ctx)
	var current runfolder.Progress
	for _, p := range reports {
		if p.Round == w.round+1 {
			current.Examples, current.LossSum = current.Examples+p.Examples, current.LossSum+p.LossSum
		}
	}
	status := progress.Status{Epoch: w.last.Epoch, Epochs: epochs, Unit: unit, Rows: rows, Loss: w.last.Loss}
	if current.Examples > 0 {
		status.Epoch += float64(current.Examples) / rows
		status.Loss = current.LossSum / float64(current.Examples)
	}
	w.display.Update(status)
}
