//go:build long && linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
)

type realAnswer struct {
	Prediction  string
	Probability float64
	Embedding   []float64
}

func TestRealModelsAgreeWithPython(t *testing.T) {
	models, python := os.Getenv("GRADBEAM_MODELS"), os.Getenv("GRADBEAM_PYTHON")
	if models == "" || python == "" {
		t.Skip("GRADBEAM_MODELS and GRADBEAM_PYTHON are not both set")
	}
	script, _ := filepath.Abs("testdata/real_models.py")
	d := newDesk(t)
	if text, err := exec.CommandContext(t.Context(), python, script, models, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	var expected map[string][]realAnswer
	d.check(json.Unmarshal([]byte(d.read("expected.json")), &expected))
	for name, args := range map[string]string{
		"resnet18":   "--data photos --preprocess imagenet --labels %s/labels.txt",
		"vit":        "--data photos --preprocess vit --labels %s/labels.txt",
		"distilbert": "--data texts.jsonl --labels %s/labels.txt",
		"minilm":     "--data texts.jsonl --output embedding --tokenizer %s",
	} {
		folder := filepath.Join(models, name)
		d.ok("predict --out got.jsonl --model " + folder + " " + fmt.Sprintf(args, folder))
		lines := json.NewDecoder(strings.NewReader(d.read("got.jsonl")))
		for i, want := range expected[name] {
			var got realAnswer
			d.check(lines.Decode(&got))
			cosine := 1.0
			if want.Embedding != nil {
				cosine = floats.Dot(got.Embedding, want.Embedding) / floats.Norm(got.Embedding, 2) / floats.Norm(want.Embedding, 2)
			}
			t.Logf("%s %d: %q at %.4f, Python %.4f; cosine %.7f", name, i, got.Prediction, got.Probability, want.Probability, cosine)
			if got.Prediction != want.Prediction || math.Abs(got.Probability-want.Probability) > 0.02 || !(cosine >= 0.999) {
				t.Errorf("%s %d: Python gives %q", name, i, want.Prediction)
			}
		}
	}
}

func (d desk) writeNarrow(dir string, files, rows int) {
	d.check(os.MkdirAll(dir, 0o755))
	for file := range files {
		f, err := os.Create(fmt.Sprintf("%s/%04d.csv", dir, file))
		d.check(err)
		w := bufio.NewWriter(f)
		fmt.Fprint(w, customerHeader)
		for row := file * rows / files; row < (file+1)*rows/files; row++ {
			fmt.Fprintf(w, "customer-%09d,%d.%d,%d,%s\n", row, row%7, row%10, row%31, []string{"basic", "pro"}[row%2])
		}
		d.check(w.Flush())
		d.check(f.Close())
	}
}

// peakMB runs a command in a process of its own, and returns its peak resident
// memory. It asks /proc, because a child's rusage starts from its parent's peak.
func (d desk) peakMB(line string) (peak float64) {
	command := process(d.T, strings.Fields(line)...)
	d.check(command.Start())
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()
	for ; len(done) == 0; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kB float64
		if _, err := fmt.Sscan(rest, &kB); err == nil {
			peak = kB / 1024
		}
	}
	d.check(<-done)
	return peak
}

func TestPredictsMemoryDoesNotGrowWithRows(t *testing.T) {
	d := newDesk(t)
	for _, c := range []struct {
		files int
		out   string
	}{{1, "scores.csv"}, {1000, "scores"}} {
		var peaks []float64
		for _, rows := range []int{1_000_000, 10_000_000} {
			d.writeNarrow("in", c.files, rows)
			peaks = append(peaks, d.peakMB("predict --model . --data in --threads 2 --out "+c.out))
			d.check(os.RemoveAll("in"))
			d.check(os.RemoveAll(c.out))
		}
		t.Logf("%d files into %s: %.0f MB for 1 million rows, %.0f MB for 10 million", c.files, c.out, peaks[0], peaks[1])
		if peaks[1] == 0 || peaks[1] > 1.5*peaks[0] || peaks[1] > 1000 {
			t.Error("memory grows with the rows")
		}
	}
}
