package predicting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder/ledger"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
	"github.com/gradbeam/gradbeam/pipelines/internal/paths"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

// Params are pipelines.PredictParams, which says what they are.
type Params struct {
	Job         job.Job
	Model       string
	Out, Format string
	Options     predictor.Options
	Verbatim    bool
	Date        string
	Rescore     bool
	Prune       bool
	Copies      string
	Table       string
	PartitionBy []string
	ModelID     bool

	Console console.Console
}

// Predict is pipelines.Predict.
func Predict(ctx context.Context, p Params) (result scorefolder.Result, err error) {
	if p.Out == "" {
		return result, console.Usage(errors.New("no output: give `Out` NAME.csv for one file, or `Out` DIR for parts"))
	}
	if err := cmp.Or(p.Options.Check(), p.checkOutput(ctx)); err != nil {
		return result, console.Usage(err)
	}
	s, err := newScoring(ctx, p.Job, p.Model, p.Date, p.Console, &p.Out)
	if err != nil {
		return result, err
	}
	r := &run{scoring: s, params: p, options: p.Options}
	if err := r.inspect(ctx); err != nil {
		return result, err
	}
	if err := r.open(ctx); err != nil {
		return result, withRemedy(err)
	}
	defer func() { err = errors.Join(err, r.close()) }()
	statement, err := r.hiveStatement()
	if err != nil {
		return result, err
	}
	if err := r.predict(); err != nil {
		return result, err
	}
	if result, err = r.commit(); err != nil {
		return result, err
	}
	if r.hasWork() {
		p.Console.WarnOfTrace(r.task.KeepTrace(context.WithoutCancel(r.ctx), r.tracing, result))
	}
	r.printOutcome(result, statement)
	return result, nil
}

// inspect looks at the data, and checks that it suits the model and the output.
func (r *run) inspect(ctx context.Context) error {
	p := r.params
	r.sink = table.Sink{Path: p.Out, Format: p.Format, Verbatim: p.Verbatim, RejectLimit: r.settings.Data.RejectLimit(), PartitionBy: p.PartitionBy}
	if err := paths.MakeAbsolute(&r.sink.Path); err != nil {
		return err
	}
	var settled func(storage.File) bool
	var last ledger.Run
	if !r.sink.IsFile() && !p.Rescore {
		if earlier, err := ledger.Read(ctx, r.sink.Path); err == nil { // what is wrong with the folder shows when it is claimed
			settled, _ = earlier.Settled(ctx, r.sink)
			last = earlier.LastOf(r.ref.ID)
		}
	}
	if r.options.Inputs == nil {
		r.options.Inputs = last.Inputs // tonight's columns may be in another order
	}
	if image := &r.settings.Data.Image; last.NoImages && image.Column == "" {
		image.Column = "none"
	}
	read := p.Options.Keep
	if read != nil { // the model's own columns may name folders too
		read = append(slices.Clip(read), slices.DeleteFunc(slices.Clone(p.PartitionBy), r.isAnswer)...) // none is not nil
		r.options.Keep = read
	}
	if err := r.describe(ctx, read, slices.Concat(r.options.Inputs, p.PartitionBy), settled); err != nil {
		return err
	}
	if err := r.checkAdditions(); err != nil {
		return console.Usage(err)
	}
	if err := r.model.CheckPredict(r.data.Schema, r.options); err != nil {
		return err
	}
	if err := paths.CheckSinkApart(ctx, r.sink, r.source.Path, r.data.Files); err != nil {
		return err
	}
	if r.data.Snapshot != nil && settled != nil && r.data.Files.Without(settled).Len() == 0 {
		return nil // nothing is new, so no row is read
	}
	return r.settleInputs(ctx, &r.options)
}

// checkAdditions looks at the columns that name folders, and at the one that names the model.
func (r *run) checkAdditions() error {
	for _, name := range r.params.PartitionBy {
		at, found := table.FindColumn(r.data.Schema, name)
		switch {
		case !found && !r.isAnswer(name):
			return fmt.Errorf("`PartitionBy`: the data has no column %q%s", name, suggest.Hint(name, features.ColumnNames(r.data.Schema)))
		case found && r.options.Keep == nil && r.data.Schema.Field(at).Metadata.FindKey(bridge.NestedKey) >= 0:
			return fmt.Errorf("`PartitionBy` names the nested field %q, so list the columns to write with `Keep`", name)
		}
	}
	passed := r.data.Schema
	if r.options.Keep != nil {
		passed = namesSchema(r.options.Keep)
	}
	if _, clash := table.FindColumn(passed, scorefolder.ModelIDColumn); clash && r.params.ModelID {
		return fmt.Errorf("the data has a column %q already; list the columns to pass on, without it, with `Keep`", scorefolder.ModelIDColumn)
	}
	return nil
}

// isAnswer reports whether a column is one that the run adds.
func (r *run) isAnswer(name string) bool {
	added := r.model.AddedNames(r.options)
	if r.params.ModelID {
		added = append(added, scorefolder.ModelIDColumn)
	}
	_, found := table.FindColumn(namesSchema(added), name)
	return found
}

// withRemedy names the options that settle what the ledger cannot.
func withRemedy(err error) error {
	if _, copied := errors.AsType[*ledger.CopyError](err); copied {
		err = fmt.Errorf("%w\nif these are the same rows, `Copies=same` keeps their scores and `Rescore` replaces them; if they are more rows, give `Copies=add`", err)
	}
	if _, filtered := errors.AsType[*ledger.FilterError](err); filtered {
		err = fmt.Errorf("%w\nchoose another folder, or replace the scores of the files that this run reads with `Rescore`", err)
	}
	if _, rewritten := errors.AsType[*ledger.RewriteError](err); rewritten {
		err = fmt.Errorf("%w\nscore its whole partition, or the whole table, to bring them up to date; or drop them with `Prune`", err)
	}
	if _, turned := errors.AsType[*ledger.LinkError](err); turned {
		err = fmt.Errorf("%w\nif the new folder replaces the old, `Prune` drops the old one's scores; if it has more rows, give `Copies=add`", err)
	}
	return err
}

// unwritable are endings that name a kind of file, and so are hardly meant as a folder's name.
var unwritable = strings.Fields(".json .ndjson .tsv .txt .xls .xlsx .pq .parq .avro .orc .arrow .feather .npz .zip .bz2 .xz .lz4 .snappy .zstd .gzip")

func (p Params) checkOutput(ctx context.Context) error {
	sink := table.Sink{Path: p.Out, Format: p.Format, PartitionBy: p.PartitionBy}
	if err := sink.Validate(); err != nil {
		return err
	}
	switch {
	case p.Copies != "" && p.Copies != ledger.SameCopies && p.Copies != ledger.AddCopies:
		return fmt.Errorf("`Copies` is %q; it must be %s or %s", p.Copies, ledger.SameCopies, ledger.AddCopies)
	case sink.IsFile() && (p.Prune || p.Table != "" || p.Copies != ""):
		return errors.New("`Prune`, `Copies` and `Table` are for a folder of parts, and `Out` names one file")
	case slices.Contains(unwritable, strings.ToLower(path.Ext(p.Out))):
		if _, err := storage.Stat(ctx, p.Out); !errors.Is(err, storage.ErrFolder) {
			return fmt.Errorf("cannot write a %s file: end `Out` in .csv, .jsonl, .parquet, .npy, .csv.gz or .jsonl.gz, or in / for a folder", path.Ext(p.Out))
		}
	}
	return nil
}

// predict runs the job, if there is anything to score.
func (r *run) predict() (err error) {
	if !r.hasWork() {
		return r.begin()
	}
	if err := r.checkPrecision(r.ctx, r.options); err != nil {
		return err
	}
	runner, err := driver.OpenThreaded(r.ctx, r.settings.Platform, r.console)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	if err := r.begin(); err != nil {
		return err
	}
	return r.showing("Predicting", r.throttledProgress(), func() error {
		scratchDir := storage.Join(r.task.WorkDir(), "scratch")
		supervisor := driver.Supervisor{Runner: runner, Platform: r.settings.Platform, Console: r.console, Scratch: scratchDir}
		return supervisor.Run(r.ctx, func(s beam.Scope) { infer.PredictFiles(s, r.task, r.ref, r.options) })
	})
}

// throttledProgress asks how far the job has come, the less often the longer that takes.
func (r *run) throttledProgress() func() float64 {
	const restPerLook, longestRest = 50, 10 * time.Second
	var done float64
	var due time.Time
	return func() float64 {
		if began := time.Now(); began.After(due) {
			if now, err := r.progress(r.ctx); err == nil { // the job reports a store's faults
				done = now
			}
			due = began.Add(min(restPerLook*time.Since(began), longestRest))
		}
		return done
	}
}
