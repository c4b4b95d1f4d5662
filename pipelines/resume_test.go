package pipelines_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnInterruptedRunEndsInTheSameBytes(t *testing.T) {
	remove := func(pattern string) func(*trial) {
		return func(r *trial) { eachMatch(r, pattern, os.Remove) }
	}
	cut := func(pattern string) func(*trial) {
		return func(r *trial) { eachMatch(r, pattern, func(path string) error { return os.Truncate(path, 40) }) }
	}
	start := func(t *testing.T) *trial { return toyTrial(t, "train.epochs=6", "train.workers=2", "train.rounds=6") }
	unbroken := start(t).train()
	for name, c := range map[string]struct {
		damage func(*trial)
		said   string
	}{
		"as it was left":      {func(*trial) {}, "Resuming after round 4"},
		"a shard cut short":   {cut("checkpoints/round-000004/shard-*"), "its checksum is wrong; going back to an earlier round"},
		"a manifest cut":      {cut("checkpoints/round-000004/manifest.json"), "Resuming after round 3"},
		"every shard removed": {remove("checkpoints/round-*/shard-*"), "going back to an earlier round"},
		"the blocks removed":  {remove("blocks/*"), "Resuming after round 4"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t).interrupt()
			if _, made := r.files()["model.onnx"]; made {
				t.Error("an unfinished run has a model")
			}
			c.damage(r)
			r.train().said(c.said)
			if r.model() != unbroken.model() || len(r.rounds()) != 6 || r.rounds()[5].Loss != unbroken.rounds()[5].Loss {
				t.Errorf("the result differs from an unbroken run's:\n%s", r.read("metrics.jsonl"))
			}
		})
	}
}

func eachMatch(r *trial, pattern string, do func(path string) error) {
	r.t.Helper()
	paths, err := filepath.Glob(filepath.Join(r.Out, pattern))
	if err != nil || len(paths) == 0 {
		r.t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	for _, path := range paths {
		noError(r.t, do(path))
	}
}

func TestDamagedBlocksAreMadeAgain(t *testing.T) {
	r := toyTrial(t, "train.epochs=6").interrupt()
	// Under a new name, since this process still holds the blocks that it read.
	moved := r.Out + "-moved"
	noError(t, os.Rename(r.Out, moved))
	r.Out = moved
	eachMatch(r, "blocks/block-*", func(path string) error { return os.Truncate(path, 40) })
	r.fails("is missing or damaged", "run the same command")
	if r.train().model() != toyTrial(t, "train.epochs=6").train().model() {
		t.Error("the result differs from an unbroken run's")
	}
}

func TestAFinishedRunIsLeftAlone(t *testing.T) {
	r := toyTrial(t).train()
	before := r.files()
	// The same rows in another place, and a default spelled out, are the same run.
	r.set("data.path="+toyFile(t, toyRows(300, 1)), "train.optimizer=adamw").train().said("finished already", "Held-out")
	for setting, want := range map[string]string{
		"train.learning_rate=0.5": "train.learning_rate was the default and is now 0.5",
		"train.seed=4":            "train.seed",
		"model=linear":            "model.preset",
		"data.ignore=x":           "data.ignore",
		"train.epochs=2":          "3 epochs, which cannot become 2",
		"data.path=" + toyFile(t, toyRows(300, 2)): "other data",
	} {
		other := toyTrial(t, setting)
		other.Out = r.Out
		other.fails(want, "`Overwrite`")
	}
	if after := r.files(); !maps.Equal(before, after) {
		t.Errorf("the files were %v and are now %v", before, after)
	}

	noError(t, os.RemoveAll(filepath.Join(r.Out, "checkpoints")))
	r.train().said("finished already", "Held-out")
	r.set("train.epochs=9").fails("cannot go on", "start.onnx")
}

func TestMoreEpochsOrOtherWorkersContinueARun(t *testing.T) {
	r := toyTrial(t, "model=linear", "train.epochs=6").interrupt() // whose last epoch is its best
	early := r.rounds()[:3]
	r.set("train.workers=3").train().said("Resuming after round 4", "3 workers")
	shorter := r.model()
	r.set("train.epochs=9").train().said("Resuming after round")
	lines, examples := r.rounds(), int64(0)
	for _, line := range lines {
		examples += line.Examples
	}
	if examples != 9*269 || lines[2].Seconds != early[2].Seconds || lines[len(lines)-1].Epoch != 9 || r.model() == shorter {
		t.Errorf("the run did not go on to nine epochs:\n%s", r.read("metrics.jsonl"))
	}
}

func TestOverwriteRemovesOnlyWhatGradbeamWrote(t *testing.T) {
	r := toyTrial(t, "train.epochs=5").train()
	for _, name := range []string{"notes.txt", "checkpoints/mine.pt"} {
		noError(t, os.WriteFile(filepath.Join(r.Out, name), []byte("mine"), 0o600))
	}
	before := r.files()
	r.Overwrite = true
	r.set("model=mpl").fails(`"mlp"`)
	if !maps.Equal(before, r.files()) {
		t.Error("a job that could not start cost the earlier run")
	}

	r.set("model=linear", "train.epochs=2").train()
	if r.model() != toyTrial(t, "model=linear", "train.epochs=2").train().model() || len(r.rounds()) != 2 {
		t.Error("the earlier run shows in the new one")
	}
	if r.read("notes.txt")+r.read("checkpoints/mine.pt") != "minemine" {
		t.Error("the user's files changed")
	}
}

var writeStoredRun = flag.Bool("write-stored-run", false, "make testdata/run-format-1, which is done once for each format")

// Every release must take up the runs that earlier ones left.
func TestAStoredRunResumesAndPredicts(t *testing.T) {
	const stored = "testdata/run-format-1"
	r := toyTrial(t, "train.epochs=8", "train.rounds=8", "train.workers=2", "train.learning_rate=0.03", "model.hidden=6", "data.ignore=shop,day")
	if *writeStoredRun {
		r.interrupt()
		noError(t, os.RemoveAll(filepath.Join(r.Out, "blocks")))
		portable := strings.ReplaceAll(r.read("run.json"), r.run().Job.Data.Path, "rows.csv")
		noError(t, os.WriteFile(filepath.Join(r.Out, "run.json"), []byte(portable), 0o600))
		noError(t, os.CopyFS(stored, os.DirFS(r.Out)))
		return
	}
	noError(t, os.CopyFS(r.Out, os.DirFS(stored)))
	r.train().said("Resuming after round 4")
	lines := r.rounds()
	if accuracy := r.figure("accuracy", toyFile(t, toyRows(1000, 2))); accuracy < 0.93 || len(lines) != 8 || lines[4].Loss > lines[2].Loss {
		t.Errorf("accuracy is %v after\n%s", accuracy, r.read("metrics.jsonl"))
	}
}
