// Package runfolder alone knows what a training run stores.
//
//	run.json        format version, the job, the data's fingerprint, state
//	model.onnx      the best model
//	metrics.jsonl   a line per round
//	checkpoints/    start.onnx (the untrained model), and a folder per kept round
//	blocks/         the decoded data, while the run lasts
//	_rejects/       rows that could not be used
//	trace/          where the time went, in the format of package trace
//	live/           the driver's claim and the workers' progress, while a job runs
//	peers/          the notes of workers that talk directly, while a job runs
//
// Every file is committed atomically, and a file that refers to others is
// written after them, so a folder is valid at whatever moment its writers die.
package runfolder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
)

// Folder is a run folder as one attempt sees it. It is plain data that can sit in a DoFn.
type Folder struct {
	Dir string
	// Attempt identifies the job that is writing. Only the attempt that holds
	// the claim may commit, since a cancelled job can live on.
	Attempt string
	// Untraced turns the recording of traces off.
	Untraced bool
	// AnyStore allows a store that has no conditional writes. Of two runs that start at once, the last to claim then wins.
	AnyStore bool
}

func (f Folder) path(elem ...string) string { return storage.Join(f.Dir, elem...) }

// ModelPath is where the best model is published.
func (f Folder) ModelPath() string { return f.path("model.onnx") }

// WeightsPath has that model's weights under their own names, if its network was trained as it is.
func (f Folder) WeightsPath() string { return f.path("weights.safetensors") }

// StartPath holds the untrained network with its feature spec. Checkpoints hold
// only numbers, so this file is what gives them a meaning in any later release.
func (f Folder) StartPath() string { return f.path("checkpoints", "start.onnx") }

// LiveDir holds what matters only while a job runs.
func (f Folder) LiveDir() string { return f.path("live") }

// RejectsDir holds the rows that could not be used.
func (f Folder) RejectsDir() string { return f.path("_rejects") }

// RejectsPath names the rejects of the input split with this id.
func (f Folder) RejectsPath(split uint64) string {
	return storage.Join(f.RejectsDir(), fmt.Sprintf("part-%016x.jsonl", split))
}

// The files that a run writes, by their place in the folder. Nothing else is ever removed.
var (
	blockFiles      = regexp.MustCompile(`^blocks/(index\.json|(groups|inputs|sources)\.gob|(spill|block)-[0-9a-f]{16}\.bin|staged-[0-9a-f-]+\.arrow)$`)
	spillFiles      = regexp.MustCompile(`^blocks/spill-[0-9a-f]{16}\.bin$`)
	rejectFiles     = regexp.MustCompile(`^_rejects/part-[0-9a-f]{16}\.jsonl$`)
	checkpointFiles = regexp.MustCompile(`^checkpoints/(start\.onnx|round-\d+/(manifest\.json|shard-\d+-[0-9a-f]{16}\.safetensors|state-[0-9a-f]{16}\.bin))$`)
	traceFiles      = regexp.MustCompile(`^trace/(` + trace.Files + `)$`)
	resultFiles     = regexp.MustCompile(`^(model\.onnx|metrics\.jsonl)$`)
	liveFiles       = regexp.MustCompile(`^live/((claim-\d+|pulse-[0-9a-f]+)\.json|heartbeats-\w+/[\w-]+)$`)
	progressFiles   = regexp.MustCompile(`^live/pulse-[0-9a-f]+\.json$`)
	ownFolders      = regexp.MustCompile(`^(\.|blocks|_rejects|live|trace(/parts|/tensorboard)?|checkpoints(/round-\d+)?)$`)
)

// Names lists the files below the folder's subfolder sub, relative to the folder.
func (f Folder) Names(ctx context.Context, sub ...string) ([]string, error) {
	files, err := storage.List(ctx, f.path(sub...))
	names := make([]string, len(files))
	for i, file := range files {
		names[i], _ = storage.Below(file.Path, f.Dir)
	}
	return names, err
}

// removeIf removes the files below sub that match, then the folders that this leaves empty.
func (f Folder) removeIf(ctx context.Context, match func(name string) bool, sub ...string) error {
	names, err := f.Names(ctx, sub...)
	if err != nil {
		return err
	}
	var parents []string
	for _, name := range names {
		if !match(name) {
			continue
		}
		if err := storage.Remove(ctx, f.path(name)); err != nil {
			return err
		}
		for i := strings.LastIndex(name, "/"); i > 0; i = strings.LastIndex(name[:i], "/") {
			parents = append(parents, name[:i])
		}
	}
	slices.Sort(parents)
	for _, parent := range slices.Backward(slices.Compact(parents)) {
		if err := storage.Remove(ctx, f.path(parent)); err != nil {
			return err
		}
	}
	return nil
}

// Tidy removes what writers that died or were cancelled left half-written.
// No job may be running.
func (f Folder) Tidy(ctx context.Context) error {
	return f.removeIf(ctx, func(name string) bool {
		return progressFiles.MatchString(name) || spillFiles.MatchString(name) ||
			scratch.IsTemporary(name) && ownFolders.MatchString(storage.Dir(name))
	})
}

// WriteJSON replaces a file, if f's attempt is the one that may write.
func (f Folder) WriteJSON(ctx context.Context, path string, value any) error {
	if err := f.CheckClaim(ctx); err != nil {
		return err
	}
	return jsonfile.Write(ctx, path, value)
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
