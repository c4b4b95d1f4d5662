package runfolder

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func claimed(t *testing.T) Folder {
	t.Helper()
	f := Folder{Dir: t.TempDir(), Attempt: NewID()}
	must(t, f.Claim(t.Context()))
	return f
}

func commitRound(t *testing.T, f Folder, round, best int) Checkpoint {
	t.Helper()
	file, err := f.WriteShard(t.Context(), round, 0, Shard{Weights: []float32{float32(round)}})
	must(t, err)
	c := Checkpoint{Position: Position{Round: round}, Best: Best{Position: Position{Round: best}}, Shards: []ShardFile{file}}
	must(t, f.Commit(t.Context(), c))
	return c
}

func TestOnlyTheBestAndTheLatestRoundsAreKept(t *testing.T) {
	f := claimed(t)
	for round := 1; round <= 8; round++ {
		commitRound(t, f, round, min(round, 2))
	}
	rounds, err := f.committedRounds(t.Context())
	if err != nil || !slices.Equal(rounds, []int{2, 6, 7, 8}) {
		t.Errorf("kept %v (%v)", rounds, err)
	}
}

func TestLatestPassesOverDamage(t *testing.T) {
	f := claimed(t)
	want := commitRound(t, f, 1, 1)
	second := commitRound(t, f, 2, 1)
	commitRound(t, f, 3, 1)
	must(t, os.WriteFile(f.manifestPath(3), []byte(`{"round": 3, "sha`), 0o600))
	shard := f.path("checkpoints", roundDir(2), second.Shards[0].Name)
	data, err := os.ReadFile(shard)
	must(t, err)
	data[len(data)-1] ^= 1
	must(t, os.WriteFile(shard, data, 0o600))

	got, damaged, err := f.Latest(t.Context())
	if err != nil || !reflect.DeepEqual(got, want) || len(damaged) != 2 || !strings.Contains(damaged[1].Error(), "checksum") {
		t.Errorf("got %+v, damage %v, error %v", got, damaged, err)
	}
}

func TestOneDriverAtATime(t *testing.T) {
	first := claimed(t)
	second := Folder{Dir: first.Dir, Attempt: NewID()}
	if err := second.Claim(t.Context()); err == nil || !strings.Contains(err.Error(), "in use by process") {
		t.Fatalf("a second claim gave %v", err)
	}
	must(t, first.Release(t.Context()))
	must(t, second.Claim(t.Context()))
}

func TestADeadDriversClaimExpires(t *testing.T) {
	gone := thisProcess()
	gone.PID, gone.Started = 1<<22+1, "1"
	elsewhere := process{Host: "another-host", PID: 7}
	for name, c := range map[string]struct {
		claim claim
		age   time.Duration
		held  bool
	}{
		"dead on this host":         {claim{Process: gone}, 0, false},
		"alive on this host":        {claim{Process: thisProcess()}, 2 * claimLife, true},
		"fresh, from a slow clock":  {claim{Process: elsewhere, Renewed: time.Now().Add(-time.Hour)}, 0, true},
		"stale, from a quick clock": {claim{Process: elsewhere, Renewed: time.Now().Add(time.Hour)}, 2 * claimLife, false},
		"with no driver at all":     {claim{}, 0, false},
	} {
		f := Folder{Dir: t.TempDir(), Attempt: NewID()}
		c.claim.Attempt = NewID()
		must(t, jsonfile.Write(t.Context(), f.claimPath(1), c.claim))
		must(t, os.Chtimes(f.claimPath(1), time.Time{}, time.Now().Add(-c.age)))
		if err := f.Claim(t.Context()); (err != nil) != c.held {
			t.Errorf("%s: the next claim gave %v", name, err)
		}
	}
}

func TestAnAbandonedAttemptCannotCommit(t *testing.T) {
	old := claimed(t)
	next, err := old.NextAttempt(t.Context())
	must(t, err)
	commitRound(t, next, 1, 1)
	for _, err := range []error{
		old.Commit(t.Context(), Checkpoint{}), old.WriteRun(t.Context(), Run{}), old.WriteIndex(t.Context(), Index{}),
		old.Record(t.Context(), 0, nil), old.Rewind(t.Context(), 0), old.Release(t.Context()),
	} {
		if !errors.Is(err, ErrClaimLost) {
			t.Errorf("the old attempt got %v", err)
		}
	}
}

func TestRecordCanBeRepeated(t *testing.T) {
	f, figures := claimed(t), map[string]float64{"loss": 1e-7}
	must(t, f.Record(t.Context(), 0, nil, Line{Round: 1, Loss: 2}))
	must(t, f.Record(t.Context(), 1, figures, Line{Round: 2, Loss: 9}))
	must(t, f.Record(t.Context(), 2, nil, Line{Round: 3}))
	must(t, f.Record(t.Context(), 1, figures, Line{Round: 2, Loss: 1}))
	lines, err := f.Metrics(t.Context(), 1)
	if want := []Line{{Round: 1, Loss: 2, Validation: figures}, {Round: 2, Loss: 1}}; err != nil || !reflect.DeepEqual(lines, want) {
		t.Errorf("got %+v (%v)", lines, err)
	}
}

func TestOverwriteRemovesOnlyOurFiles(t *testing.T) {
	f := claimed(t)
	request := Request{Job: job.Job{Train: job.Train{Seed: 1}}, Slots: 1, Remedy: "--overwrite"}
	_, err := f.Begin(t.Context(), request)
	must(t, err)
	commitRound(t, f, 1, 1)
	theirs := []string{"checkpoints/mine.pt", "checkpoints/round-000001/notes.txt", "notes.txt"}
	for _, name := range theirs {
		must(t, os.WriteFile(filepath.Join(f.Dir, name), nil, 0o600))
	}

	request.Job.Train.Seed = 2
	if _, err := f.Begin(t.Context(), request); err == nil || !strings.Contains(err.Error(), "train.seed was 1 and is now 2") {
		t.Fatalf("another job gave %v", err)
	}
	request.Overwrite = true
	_, err = f.Begin(t.Context(), request)
	must(t, err)
	must(t, f.Release(t.Context()))
	if names, err := f.Names(t.Context()); err != nil || !slices.Equal(names, append(theirs, "run.json")) {
		t.Errorf("left %v (%v)", names, err)
	}
}

func TestOtherPeoplesFilesAreNeverReplaced(t *testing.T) {
	for name, c := range map[string][2]string{
		"model.onnx": {"theirs", "belongs to no gradbeam run"},
		"run.json":   {`{"name": "theirs"}`, "not written by gradbeam"},
	} {
		f := claimed(t)
		must(t, os.WriteFile(f.path(name), []byte(c[0]), 0o600))
		if _, err := f.Begin(t.Context(), Request{Overwrite: true}); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	f := claimed(t)
	must(t, f.WriteRun(t.Context(), Run{Format: Format + 1}))
	if _, err := f.ReadRun(t.Context()); err == nil || !strings.Contains(err.Error(), "newer gradbeam") {
		t.Errorf("got %v", err)
	}
}
