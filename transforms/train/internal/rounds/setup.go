package rounds

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// setup is what stays the same through all rounds of an attempt.
type setup struct {
	folder  runfolder.Folder
	run     *learn.Run
	trainer learn.Trainer
}

// setups is shared by the process, since Beam keeps a DoFn for every slot and never tears one down.
var setups struct {
	sync.Mutex
	recent []*setup
}

const keptSetups = 4

func loadSetup(ctx context.Context, folder runfolder.Folder) (*setup, error) {
	setups.Lock()
	defer setups.Unlock()
	if i := slices.IndexFunc(setups.recent, func(s *setup) bool { return s.folder == folder }); i >= 0 {
		return setups.recent[i], nil
	}
	run, trainer, err := learners.OpenLean(ctx, folder)
	if err != nil {
		return nil, err
	}
	if !run.Encoded && run.Record.State != runfolder.Finished {
		return nil, fault.BlocksDamaged.Wrap(fmt.Errorf("the decoded data in %s is gone: the same command will decode it again", folder.BlocksDir()))
	}
	s := &setup{folder, run, trainer}
	setups.recent = append(setups.recent[max(0, len(setups.recent)-keptSetups+1):], s)
	return s, nil
}

// forget frees the memory of a run that has ended.
func (s *setup) forget() {
	setups.Lock()
	defer setups.Unlock()
	setups.recent = slices.DeleteFunc(setups.recent, func(other *setup) bool { return other == s })
}

func (s *setup) next(c runfolder.Checkpoint) learn.Round {
	// A finished run needs no checkpoints, so its owner may have removed them.
	if s.run.Record.State == runfolder.Finished {
		return learn.Round{}
	}
	return s.trainer.Next(c)
}
