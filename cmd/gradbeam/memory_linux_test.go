package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// capped runs a command with 3 GB of address space, of which the program takes about half by itself.
func (d desk) capped(line string) outcome {
	ctx, cancel := context.WithTimeout(d.Context(), 2*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", `ulimit -v 3000000 && exec "$0" `+line, os.Args[0])
	// The C library would reserve 64 MB for each thread of a binary that is linked with it.
	command.Env = append(os.Environ(), asCommand+"=1", "MALLOC_ARENA_MAX=1")
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	_ = command.Run() // the exit code tells
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func TestRunningOutOfMemoryIsOneLine(t *testing.T) {
	d := newDesk(t)
	d.write("rows.csv", "a,b,c,y\n"+strings.Repeat("1,2,3,no\n2,3,4,yes\n", 20_000))
	d.write("numbers.csv", "a,b,c\n1,2,3\n")
	train := "train --data rows.csv --label y --epochs 1 --overwrite --out run "
	if got := d.capped(train); got.code != 0 {
		t.Fatalf("a job that fits: %+v", got)
	}
	for line, want := range map[string][]string{
		"predict --data numbers.csv --out o.csv --model " + fixtures + "/greedy.onnx": {"needs 8.0 GB", "[2000000000]"},
		train + "--set model.hidden=30000,30000":                                      {"needs 22 GB", "model.hidden"},
		train + "--set model.hidden=20000 --set train.batch_size=30000":               {"needs", "train.batch_size (now 30000)"},
		// No one allocation is too large here.
		train + "--set model.hidden=3000,3000 --workers 32 --set train.sync=allreduce": {"needs more than", "the model's size"},
	} {
		got := d.capped(line)
		_, message, _ := strings.Cut(got.stderr, "gradbeam: ")
		if got.code != exitFailed || strings.Count(message, "\n") != 1 || strings.Contains(got.stderr, "goroutine") {
			t.Errorf("%s: %.1000v", line, got)
		}
		d.contains(message, append(want, "out of memory", "ulimit -v")...)
	}
}
