package pipelines_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
)

const normalised = "model.layers=[{type: dense, units: 16}, batchnorm, {type: activation, activation: tanh}]"

func (r *trial) weights() []float32 { return r.predictor().Network.Weights() }

// metEveryRound checks that no round fell back, and that the workers' files are gone.
func (r *trial) metEveryRound() *trial {
	r.t.Helper()
	if slices.ContainsFunc(r.rounds(), func(l runfolder.Line) bool { return l.Fallback }) || strings.Contains(r.printed.String(), "Warning: round") {
		r.t.Errorf("the workers did not always meet:\n%s", &r.printed)
	}
	if _, err := os.Stat(filepath.Join(r.Out, "peers")); err == nil {
		r.t.Error("peers/ outlasts the run")
	}
	return r
}

// bytesSent is what all workers sent, to each other and through the engine.
func (r *trial) bytesSent() float64 {
	r.t.Helper()
	traces, err := trace.Load(r.t.Context(), runfolder.Folder{Dir: r.Out}.TraceDir())
	noError(r.t, err)
	return float64(trace.Sum(traces.Of(trace.Train)).BytesSent)
}

func TestDirectModesEqualSyncStep(t *testing.T) {
	// Each epoch ends with two rows for three workers.
	data := toyFile(t, toyRows(4*3*16+2, 1))
	for name, settings := range map[string][]string{
		"adam, embeddings and dropout": {"model.embedding=4", "model.dropout=0.2"},
		"clipping and BatchNorm":       {normalised, "train.optimizer=sgd", "train.clip_norm=0.2"},
	} {
		ten := func() *trial {
			return newTrial(t, data, "data.label=label", "data.validation=none", "train.epochs=2", "train.workers=3", "train.batch_size=16").set(settings...)
		}
		want := ten().set("train.sync=step").train()
		if len(want.rounds()) != 10 || largestGap(want.weights(), ten().train().weights()) < 1e-3 {
			t.Errorf("%s: sync: step took %d steps, or sync: rounds is too like it", name, len(want.rounds()))
		}
		for _, sync := range []string{"allreduce", "server"} {
			got := ten().set("train.sync="+sync, "train.rounds=3").train().metEveryRound()
			if gap := largestGap(got.weights(), want.weights()); !(gap <= 1e-5) {
				t.Errorf("%s: %s is off by %v", name, sync, gap)
			}
		}
	}
}

func TestSynchronisedBatchNormEqualsOneLargeBatch(t *testing.T) {
	data := toyFile(t, toyRows(4*3*16+2, 1))
	weights := func(settings ...string) []float32 {
		return newTrial(t, data, "data.label=label", "data.validation=none", "train.epochs=2", "train.optimizer=sgd", normalised).set(settings...).train().weights()
	}
	want, three := weights("train.batch_size=48"), []string{"train.sync=allreduce", "train.workers=3", "train.batch_size=16"}
	if gap := largestGap(want, weights(append(three, "train.sync_batchnorm=true")...)); !(gap <= 1e-5) {
		t.Errorf("3 × 16 and 1 × 48 differ by %v", gap)
	}
	if gap := largestGap(want, weights(three...)); gap < 1e-3 {
		t.Errorf("without it they differ by only %v, so the comparison shows nothing", gap)
	}
}

func TestDirectModesGiveTheSameBitsThroughRetriesAndResumes(t *testing.T) {
	for _, mode := range [][]string{{"train.sync=allreduce"}, {"train.sync=server", "train.compression=threshold"}, {"train.compression=bf16"}} {
		job := func() *trial { return toyTrial(t, "train.workers=3", "train.epochs=7", "train.rounds=7").set(mode...) }
		want := job().train().metEveryRound().model()
		if job().interrupt().set("platform.engine.run_twice=true").train().metEveryRound().model() != want {
			t.Errorf("%v: the model differs", mode)
		}
	}
}

func TestTheWorkersMayChangeOnResume(t *testing.T) {
	test := toyFile(t, toyRows(1000, 2))
	r := toyTrial(t, "train.sync=server", "train.staleness=2", "train.workers=2", "train.epochs=12", "train.batch_size=8").interrupt()
	r.set("train.workers=5").train().metEveryRound().said("Resuming", "5 workers (sync: server, staleness 2)")
	r.set("train.workers=1", "train.epochs=14").train()
	var examples int64
	for _, line := range r.rounds() {
		examples += line.Examples
	}
	if accuracy := r.figure("accuracy", test); accuracy < 0.9 || examples != 14*r.run().Counts.Training {
		t.Errorf("accuracy %v after %d examples", accuracy, examples)
	}
}

func TestBF16HalvesTheBytesOfRounds(t *testing.T) {
	exact, half := toyTrial(t, "train.workers=2").train(), toyTrial(t, "train.workers=2", "train.compression=bf16").train()
	if ratio, gap := exact.bytesSent()/half.bytesSent(), largestGap(exact.weights(), half.weights()); !(ratio > 1.99) || gap == 0 || !(gap < 0.02) {
		t.Errorf("%v times fewer bytes, and weights that differ by %v", ratio, gap)
	}
}

// takenPort gives a setting under which no worker can listen.
func takenPort(t *testing.T) string {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	noError(t, err)
	t.Cleanup(func() { noError(t, taken.Close()) })
	return fmt.Sprint("platform.peers.ports=", netip.MustParseAddrPort(taken.Addr().String()).Port())
}

func TestPeriodicMergesEqualRounds(t *testing.T) {
	// Each epoch ends with two rows for five workers.
	data := toyFile(t, toyRows(6*5*8+2, 1))
	for name, settings := range map[string][]string{
		"adam, embeddings and dropout": {"model.embedding=4", "model.dropout=0.2"},
		"SGD, BatchNorm and bf16":      {normalised, "train.optimizer=sgd", "train.compression=bf16"},
	} {
		job := func(more ...string) *trial {
			return newTrial(t, data, "data.label=label", "data.validation=none", "train.epochs=2", "train.workers=5", "train.batch_size=8", "train.rounds=14").
				set(settings...).set(more...)
		}
		want, got := job().train(), job("train.sync=periodic").train().metEveryRound()
		if !slices.Equal(got.weights(), want.weights()) || len(got.rounds()) != 2 || len(want.rounds()) != 14 {
			t.Errorf("%s: off by %v, after %d rounds and %d", name, largestGap(got.weights(), want.weights()), len(got.rounds()), len(want.rounds()))
		}
	}
}

func TestPeriodicGivesOneModelWhateverHappens(t *testing.T) {
	job := func() *trial {
		return toyTrial(t, "train.sync=periodic", "train.workers=3", "train.epochs=7", "train.rounds=16")
	}
	want := job().train().metEveryRound().model()
	if job().interrupt().set("platform.engine.run_twice=true").train().metEveryRound().model() != want {
		t.Error("the model differs after retries")
	}
	apart := job().interrupt().set(takenPort(t)).train()
	apart.said("sync: periodic cannot meet", "gives the same model")
	if apart.model() != want || strings.Count(apart.printed.String(), "cannot meet") != 1 {
		t.Errorf("the model differs once the workers are apart, or they tried again:\n%s", &apart.printed)
	}
}

func TestWorkersThatCannotMeetFallBackOrFail(t *testing.T) {
	noPort := takenPort(t)
	job := func() *trial { return toyTrial(t, "train.workers=3", "train.rounds=3") }

	r := job().set("train.sync=allreduce", noPort).train()
	r.said("Warning: round 1: the workers of sync: allreduce cannot meet", "no port from", "Going on with sync: rounds")
	if !slices.Equal(r.weights(), job().set("train.momentum=0.9").train().weights()) || strings.Count(r.read("metrics.jsonl"), `"fallback":true`) != 3 {
		t.Errorf("the run is not one of sync: rounds, or does not say so:\n%s", r.read("metrics.jsonl"))
	}
	job().set("train.sync=server", noPort, "platform.peers.fallback=fail").fails("sync: server cannot meet", "no port from", "platform.peers.fallback")
}

func TestDivergenceEndsAllWorkers(t *testing.T) {
	for _, mode := range []string{"train.staleness=unbounded", "train.compression=threshold"} {
		toyTrial(t, "train.sync=server", mode, "train.workers=3", "train.optimizer=sgd", "train.learning_rate=1e30").fails("training diverged in round 1")
	}
}

func TestSyncSettingsThatDoNotGoTogether(t *testing.T) {
	for complaint, settings := range map[string][]string{
		"applies to sync: server, not to sync: rounds": {"train.staleness=3"},
		"a number of steps, or unbounded":              {"train.sync=server", "train.staleness=-1"},
		"threshold needs sync: allreduce or server":    {"train.compression=threshold"},
		`did you mean "bf16"`:                          {"train.compression=fp16"},
		"needs workers that step together":             {"train.sync=server", "train.staleness=1", "train.sync_batchnorm=true"},
		"the limit is 256":                             {"train.sync=allreduce", "train.workers=300"},
		"such as 7100-7199":                            {"platform.peers.ports=7199-7100"},
		"such as 10.2.0.0/16":                          {"platform.peers.interface=10.2.0/16"},
	} {
		toyTrial(t, settings...).fails(complaint)
	}
}

func TestAUsersOwnPeersAreLeftAlone(t *testing.T) {
	for name, sync := range map[string]string{"peers": "rounds", "peers/list.txt": "allreduce"} {
		r := toyTrial(t, "train.workers=2", "train.sync="+sync)
		noError(t, storage.WriteFile(t.Context(), filepath.Join(r.Out, name), []byte("mine")))
		if _, claimed := r.train().files()["live/claim-000001.json"]; r.read(name) != "mine" || claimed {
			t.Errorf("%s was changed, or the run did not end cleanly", name)
		}
	}
}
