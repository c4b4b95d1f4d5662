package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// trapVariable says what the command does on showing its third epoch: "wait"
// until it is stopped, or "fill" the disk. Its first job has five rounds, so
// however slowly a test acts, the run cannot have ended.
const trapVariable = "GRADBEAM_TEST_TRAP"

type trap struct {
	io.Writer
	spring func()
}

func (t trap) Write(p []byte) (int, error) {
	if bytes.HasPrefix(p, []byte("epoch 3/")) {
		t.spring()
	}
	return t.Writer.Write(p)
}

func init() {
	wrapStderr = func(ctx context.Context, w io.Writer) io.Writer {
		switch os.Getenv(trapVariable) {
		case "wait":
			return trap{w, func() { <-ctx.Done() }}
		case "fill":
			// A limit on the size of files makes writes fail part way, as a full disk does.
			return trap{w, func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 16 << 10, Max: 16 << 10}) }}
		}
		return w
	}
}

func digitsRun(out string) []string {
	return []string{
		"train", "--data", "../../examples/digits.csv", "--label", "digit", "--out", out,
		"--epochs", "8", "--set", "platform.engine.rounds_per_job=5",
	}
}

func trainedModel(t *testing.T, out string) (model []byte, stderr string) {
	t.Helper()
	got := gradbeam(t, digitsRun(out)...)
	model, err := os.ReadFile(filepath.Join(out, "model.onnx"))
	if got.code != 0 || err != nil {
		t.Fatalf("got %+v (%v)", got, err)
	}
	return model, got.stderr
}

func awaitSecondRound(t *testing.T, out string) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if found, _ := filepath.Glob(filepath.Join(out, "checkpoints", "round-00000[2-9]", "manifest.json")); found != nil {
			return
		}
	}
	t.Fatal("the command did not reach its second round")
}

// strays lists what is neither a result nor needed to resume.
func strays(out string) (names []string) {
	for _, pattern := range []string{".*", "*/.*", "*/*/.*", "live", "blocks/spill-*"} {
		found, _ := filepath.Glob(filepath.Join(out, pattern))
		names = append(names, found...)
	}
	return names
}

func TestAStoppedCommandResumesToTheSameBytes(t *testing.T) {
	unbroken, _ := trainedModel(t, t.TempDir())
	for name, c := range map[string]struct {
		trap   string
		signal os.Signal
		said   string
	}{
		"kill -9":     {"wait", os.Kill, ""},
		"Ctrl-C":      {"wait", os.Interrupt, "gradbeam: interrupted after round"},
		"a full disk": {"fill", nil, "gradbeam: cannot write "},
	} {
		t.Run(name, func(t *testing.T) {
			out, stderr := t.TempDir(), new(strings.Builder)
			command := process(t, digitsRun(out)...)
			command.Env, command.Stderr = append(command.Env, trapVariable+"="+c.trap), stderr
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			if c.signal != nil {
				awaitSecondRound(t, out)
				if second := gradbeam(t, digitsRun(out)...); c.signal == os.Kill && !strings.Contains(second.stderr, "is in use by process") {
					t.Errorf("a second command beside it gave %+v", second)
				}
				_ = command.Process.Signal(c.signal)
			}
			_ = command.Wait()

			if _, err := os.Stat(filepath.Join(out, "model.onnx")); err == nil {
				t.Error("the stopped run has a model")
			}
			if c.said != "" {
				_, message, found := strings.Cut(stderr.String(), c.said)
				if !found || strings.Count(message, "\n") > 2 || !strings.Contains(message, "same command") || command.ProcessState.ExitCode() != exitFailed || strays(out) != nil {
					t.Errorf("it ended with %v, left %v and said\n%s", command.ProcessState, strays(out), stderr)
				}
			}
			model, said := trainedModel(t, out)
			if !bytes.Equal(model, unbroken) || !strings.Contains(said, "Resuming after round") || strays(out) != nil {
				t.Errorf("same model: %v; left %v; said\n%s", bytes.Equal(model, unbroken), strays(out), said)
			}
		})
	}
}
