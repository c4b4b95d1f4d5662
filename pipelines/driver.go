package pipelines

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines/internal/progress"
	"github.com/gradbeam/gradbeam/runners"
)

// driver holds a run folder's claim and runs jobs in it.
type driver struct {
	ctx      context.Context
	stop     context.CancelCauseFunc
	runner   *runners.Runner
	platform job.Platform
	console  Console
	watcher  *watcher
	renewing sync.WaitGroup
	// made is set if the folder was not there before, and so goes again if it ends up empty.
	made bool

	// mu guards changes of folder, which the renewing goroutine reads.
	mu     sync.Mutex
	folder runfolder.Folder
}

func newDriver(ctx context.Context, runner *runners.Runner, dir string, platform job.Platform, console Console) (*driver, error) {
	if err := checkShared(runner, dir); err != nil {
		return nil, err
	}
	_, err := storage.Stat(ctx, dir)
	d := &driver{
		runner: runner, platform: platform, console: console, made: !errors.Is(err, storage.ErrFolder),
		folder:  runfolder.Folder{Dir: dir, Attempt: runfolder.NewID()},
		watcher: &watcher{display: progress.New(orDiscard(console.Progress))},
	}
	if err := d.folder.Claim(ctx); err != nil {
		return nil, err
	}
	d.ctx, d.stop = context.WithCancelCause(ctx)
	d.renewing.Go(func() { d.stop(runfolder.KeepRenewing(d.ctx, d.renew)) })
	return d, nil
}

func (d *driver) renew(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.folder.Renew(ctx)
}

// close clears away unfinished files and gives up the claim. Whatever fails
// here is done by the next driver.
func (d *driver) close() {
	d.stop(nil)
	d.renewing.Wait()
	ctx := context.WithoutCancel(d.ctx)
	if d.folder.CheckClaim(ctx) != nil {
		return
	}
	_ = d.folder.Tidy(ctx)
	_ = d.folder.Release(ctx)
	if d.made {
		_ = storage.Remove(ctx, d.folder.Dir)
	}
}

// runJob runs the graph that build makes, and again under a new attempt if it
// fails or falls silent. Graphs skip what the folder has already, so each try
// goes on from the last committed round.
func (d *driver) runJob(title string, build func(beam.Scope, runfolder.Folder)) error {
	for r := newRecovery(d.runner, d.platform, d.console); ; {
		p, s := beam.NewPipelineWithRoot()
		build(s, d.folder)
		before := d.watcher.round
		err := d.watched(title, p, r.timeout)
		if err == nil {
			return context.Cause(d.ctx)
		}
		if d.watcher.round > before {
			r.progressed()
		}
		if err := r.after(d.ctx, err); err != nil {
			return err
		}
		if err := d.nextAttempt(); err != nil {
			return err
		}
	}
}

func (d *driver) nextAttempt() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	next, err := d.folder.NextAttempt(d.ctx)
	if err == nil {
		d.folder = next
	}
	return err
}

// watched runs p while showing its progress, and cancels it if it falls silent.
func (d *driver) watched(title string, p *beam.Pipeline, timeout time.Duration) error {
	ctx, cancel := context.WithCancelCause(d.ctx)
	var watching sync.WaitGroup
	d.watcher.begin(ctx, d.folder, title)
	watching.Go(func() { cancel(d.watcher.watch(ctx, timeout)) })
	err := d.runner.Run(ctx, p)
	cancel(nil)
	watching.Wait()
	d.watcher.end(context.WithoutCancel(ctx))
	return err
}
