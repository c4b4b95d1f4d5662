package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/runners"
)

func init() {
	beam.RegisterDoFn(&examineFn{})
	beam.RegisterDoFn(&answerFn{})
}

// A mailbox is a folder that the driver has marked, so that a worker can tell
// it from another of the same name on its own disk.
type mailbox struct {
	Dir string
	// made is the parent folder, if it was not there before.
	made string
}

// openMailbox makes one in out or, with none, among this machine's temporary files.
func openMailbox(ctx context.Context, out string) (m mailbox, err error) {
	ctx, stop := withStorePatience(ctx)
	defer stop()
	out = cmp.Or(out, os.TempDir())
	switch _, err := storage.Stat(ctx, out); {
	case err == nil:
		return m, errors.New("it is a file, and a run needs a folder")
	case errors.Is(err, fs.ErrNotExist):
		m.made = out
	case !errors.Is(err, storage.ErrFolder):
		return m, cmp.Or(context.Cause(ctx), err)
	}
	m.Dir = storage.Join(out, ".gradbeam-"+runfolder.NewID())
	return m, storage.WriteFile(scratch.Context(ctx), storage.Join(m.Dir, "mark"), nil)
}

func (m mailbox) put(ctx context.Context, name string, data []byte) error {
	ctx, stop := withStorePatience(ctx)
	defer stop()
	switch _, err := storage.Stat(ctx, storage.Join(m.Dir, "mark")); {
	case m.Dir == "" || errors.Is(err, fs.ErrNotExist):
		return errors.New("this worker does not see the driver's files there: use s3://, gs://, hdfs:// or a folder that every machine mounts")
	case err != nil:
		return err
	}
	return storage.WriteFile(scratch.Context(ctx), storage.Join(m.Dir, name), data)
}

// remove passes over errors: a store that fails has been reported.
func (m mailbox) remove(ctx context.Context) {
	ctx, stop := withStorePatience(ctx)
	defer stop()
	if m.Dir != "" {
		_ = storage.RemoveAll(ctx, m.Dir)
	}
	if m.made != "" {
		_ = storage.Remove(ctx, m.made)
	}
}

// A probe is the job in which workers examine themselves.
type probe struct {
	Paths   []string
	Out     string
	Mailbox mailbox
}

// tasksPerSlot makes it likely that every worker process gets one.
const tasksPerSlot = 8

const answerFile = "workers.json"

func (p probe) run(ctx context.Context, runner *runners.Runner, timeout time.Duration) (workers []Worker, err error) {
	tasks := make([]int64, tasksPerSlot*runner.Slots())
	for i := range tasks {
		tasks[i] = int64(i)
	}
	pipeline, s := beam.NewPipelineWithRoot()
	reports := beam.ParDo(s, &examineFn{p}, beam.Reshuffle(s, beam.CreateList(s, tasks)))
	beam.ParDo0(s, &answerFn{p.Mailbox}, beam.Impulse(s), beam.SideInput{Input: reports})
	if timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("a tiny job did not end in %s (platform.timeout_seconds)", timeout))
		defer stop()
	}

	var answer []byte
	if err = runner.Run(ctx, pipeline); err == nil {
		answer, err = storage.ReadFile(ctx, storage.Join(p.Mailbox.Dir, answerFile))
	} else if errors.Is(err, fault.Answer) {
		answer, err = []byte(err.Error()), nil
	}
	if err != nil {
		return []Worker{}, err
	}
	if err := json.Unmarshal(answer, &workers); err != nil {
		return []Worker{}, fmt.Errorf("reading the workers' answer: %w", err)
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Process, b.Process)) })
	return workers, nil
}

// examined holds, by mailbox, the function that gives this process's one report.
var examined sync.Map

type examineFn struct{ Probe probe }

func (fn *examineFn) ProcessElement(ctx context.Context, _ int64) (string, error) {
	p := fn.Probe
	report, _ := examined.LoadOrStore(p.Mailbox.Dir, sync.OnceValues(func() (string, error) {
		checks, _ := checkPaths(ctx, p.Paths)
		w := Worker{examineMachine(ctx), append(checks, checkDevices()...)}
		if p.Out != "" {
			w.Checks = append(w.Checks, newCheck(p.Out, "is shared, and can be written", p.Mailbox.put(ctx, runfolder.NewID(), nil)))
		}
		text, err := json.Marshal(w)
		return string(text), err
	}))
	return report.(func() (string, error))()
}

// answerFn hands the reports to the driver. Workers that share no store with it
// are the ones to hear about, and a job's error is the only other way back.
type answerFn struct{ Mailbox mailbox }

func (fn *answerFn) ProcessElement(ctx context.Context, _ []byte, next func(*string) bool) error {
	var reports []string
	for report := ""; next(&report); {
		reports = append(reports, report)
	}
	slices.Sort(reports)
	answer := "[" + strings.Join(slices.Compact(reports), ",") + "]"
	if fn.Mailbox.put(ctx, answerFile, []byte(answer)) != nil {
		return fault.Answer.Wrap(errors.New(answer))
	}
	return nil
}
