package tune

import (
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/training"
	"github.com/gradbeam/gradbeam/pipelines/internal/tune/study"
	"github.com/gradbeam/gradbeam/transforms/train/stages"
)

// mostDecoded is how many copies of the data a search keeps, where its trials differ in their data settings.
const mostDecoded = 3

// decodedData is a run that was profiled and encoded, and never trains. Trials take its profile and read its blocks.
type decodedData struct {
	name    string
	folder  runfolder.Folder
	order   *training.Order
	run     *learn.Run
	trainer learn.Trainer
}

// profiles reports whether j would come to the same profile as d did.
func (d *decodedData) profiles(j job.Job) bool {
	j.Data.BlockMB = d.order.Request.Job.Data.BlockMB
	return study.DecodedName(j) == d.name
}

func (d *decodedData) baseline(engine *tuneEngine) study.Baseline {
	b := study.Baseline{
		Run: d.run.Record, Rounds: d.trainer.Next(runfolder.Checkpoint{}).Last,
		Bytes: blocks.Bytes(d.run.Record.Counts.Training, d.run.Start.Spec().MeanRecordSize()), Blocks: len(d.run.Index.Training),
		Cluster: !engine.runner.Traits().InProcess, Tunable: engine.runner.Traits().Tunable, Slots: engine.runner.Slots(),
	}
	if b.Run.Job.Train.Sync == job.SyncPeriodic { // where train.rounds counts the merges
		b.Rounds = d.run.Schedule(runfolder.Checkpoint{}).Rounds
	}
	if worksInProcess(engine.opened) {
		b.Threads = nn.Threads()
	}
	return b
}

// decodedName keeps apart the blocks of another learner than the job's own, whose records may differ.
func (s *search) decodedName(j job.Job) string {
	if len(s.decoded) == 0 {
		return study.DecodedName(j)
	}
	own := s.decoded[0].run
	j.Train.Workers = max(j.Train.Workers, 1)
	resolved, err := learners.Resolve(s.ctx, j, own.Start.Spec())
	if err != nil {
		resolved = j // the trial tells what is wrong
	}
	if learners.For(resolved) != learners.For(own.Record.Job) {
		j.Model.From += fmt.Sprintf("\n%T", learners.For(resolved))
	}
	return study.DecodedName(j)
}

// decode gives the data of j, and reads the source only if no earlier trial or command has left it.
func (s *search) decode(j job.Job) (d *decodedData, err error) {
	name := s.decodedName(j)
	if i := slices.IndexFunc(s.decoded, func(d *decodedData) bool { return d.name == name }); i >= 0 {
		if d = s.decoded[i]; i > 0 {
			s.decoded = append(slices.Delete(s.decoded, i, i+1), d)
		}
		return d, s.load(d, j)
	}
	d = &decodedData{name: name, folder: s.folder.Run(name), order: s.order}
	if len(s.decoded) > 0 {
		if d.order, err = training.Check(s.ctx, training.Params{Job: j, Out: s.order.Out, Date: s.order.Date}); err != nil {
			return nil, err
		}
	}
	if len(s.decoded) == mostDecoded {
		s.decoded = slices.Delete(s.decoded, 1, 2)
	}
	if len(s.decoded) > 0 {
		kept := []string{name}
		for _, other := range s.decoded {
			kept = append(kept, other.name)
		}
		if err := s.folder.RemoveBlocks(s.ctx, kept); err != nil {
			return nil, err
		}
	}
	if err := s.load(d, j); err != nil {
		return nil, err
	}
	s.decoded = append(s.decoded, d)
	return d, nil
}

// load reads what d's folder holds, after making whatever it lacks.
func (s *search) load(d *decodedData, j job.Job) error {
	if d.read(s) {
		return nil
	}
	err := s.inRun(s.ctx, d.name, d.order, j, console.Console{Progress: s.console.Progress}, func(t *training.Session) error {
		if len(s.decoded) > 0 && s.decoded[0] != d && s.decoded[0].profiles(j) {
			if err := learners.Derive(t.Ctx, t.Folder, s.decoded[0].run); err != nil {
				return err
			}
		}
		// Each pass is skipped if the folder has its result.
		err := t.ReadData("Decoding the data", func(scope beam.Scope, folder runfolder.Folder) {
			stages.Encode(scope, folder, stages.ProfileInSearch(scope, folder, stages.List(scope, folder)))
		})
		s.engine.warm = err == nil
		return err
	})
	if err == nil && !d.read(s) {
		err = fmt.Errorf("the decoded data in %s cannot be read", d.folder.Dir)
	}
	return err
}

// read reports whether d's folder is complete. Whatever is wrong with it shows when it is made again.
func (d *decodedData) read(s *search) bool {
	run, trainer, err := learners.Open(s.ctx, d.folder)
	if err != nil {
		return false
	}
	d.run, d.trainer = run, trainer
	asked := d.order.Request
	return run.Encoded && run.Record.Fingerprint == asked.Fingerprint && run.Record.BaseFingerprint == asked.BaseFingerprint
}
