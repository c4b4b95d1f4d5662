//go:build unix

// Scale measures how the time and peak memory of train and predict grow with ten
// times the data: rows in one file, rows in many files, and small images.
//
//	go run ./bench/scale
//
// It prints a Markdown table, and fails if anything grows more than it may.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	growth           = 10
	mostTimeGrowth   = 12
	mostMemoryGrowth = 1.5
	mostMegabytes    = 1000
)

var (
	command = flag.String("gradbeam", "", "the command to measure (default: build it from this module)")
	scratch = flag.String("dir", "", "where to put the data, which takes about 3 GB (default: the temporary folder)")
	rows    = flag.Int("rows", 1_000_000, "rows of the smaller table")
	files   = flag.Int("files", 1000, "files that both tables are divided into")
	images  = flag.Int("images", 20_000, "images in the smaller folder")
	only    = flag.String("only", "", "measure only the data whose description has this word")
)

// A workload is a kind of data, and its smaller size.
type workload struct {
	name  string
	size  int
	write func(dir string, size int) error
	label []string
}

type cost struct{ seconds, megabytes float64 }

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func run() error {
	dir, err := os.MkdirTemp(*scratch, "gradbeam-scale-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *command == "" {
		*command = filepath.Join(dir, "gradbeam")
		if _, err := measure("go", "build", "-o", *command, "github.com/gradbeam/gradbeam/cmd/gradbeam"); err != nil {
			return err
		}
	}
	label := []string{"--label", "churned"}
	fmt.Println("| data | job | seconds | growth | peak MB | growth |\n|---|---|---|---|---|---|")
	var misses []error
	for _, w := range []workload{
		{"rows in one file", *rows, func(dir string, n int) error { return writeTable(dir, n, 1) }, label},
		{fmt.Sprintf("rows in %d files", *files), *rows, func(dir string, n int) error { return writeTable(dir, n, *files) }, label},
		{"images", *images, writeImages, nil},
	} {
		if !strings.Contains(w.name, *only) {
			continue
		}
		small, err := w.costs(filepath.Join(dir, "work"), w.size)
		if err != nil {
			return err
		}
		large, err := w.costs(filepath.Join(dir, "work"), growth*w.size)
		if err != nil {
			return err
		}
		misses = append(misses, w.report("train", small[0], large[0]), w.report("predict", small[1], large[1]), w.report("predict again", small[2], large[2]))
	}
	return errors.Join(misses...)
}

func (w workload) report(job string, small, large cost) error {
	slower, larger := large.seconds/small.seconds, large.megabytes/small.megabytes
	fmt.Printf("| %d to %d %s | %s | %.1f to %.1f | %.1f× | %.0f to %.0f | %.2f× |\n",
		w.size, growth*w.size, w.name, job, small.seconds, large.seconds, slower, small.megabytes, large.megabytes, larger)
	if slower > mostTimeGrowth || larger > mostMemoryGrowth || large.megabytes > mostMegabytes {
		return fmt.Errorf("%s on %s is past the bounds: %d× the time, %v× the memory, %d MB", job, w.name, mostTimeGrowth, mostMemoryGrowth, mostMegabytes)
	}
	return nil
}

// costs trains for one epoch and predicts twice, the second time with nothing new, and checks that every row was scored.
func (w workload) costs(dir string, size int) (costs [3]cost, err error) {
	defer os.RemoveAll(dir)
	data, model, scores := filepath.Join(dir, "data"), filepath.Join(dir, "model"), filepath.Join(dir, "scores")
	if err := w.write(data, size); err != nil {
		return costs, err
	}
	syscall.Sync() // or the kernel would be writing the data out while it is timed
	if costs[0], err = measure(*command, append([]string{"train", "--data", data, "--out", model, "--model", "mlp", "--epochs", "1"}, w.label...)...); err != nil {
		return costs, err
	}
	for i := 1; i < len(costs); i++ {
		if costs[i], err = measure(*command, "predict", "--model", model, "--data", data, "--out", scores); err != nil {
			return costs, err
		}
	}
	var summary struct{ Rows int }
	text, err := os.ReadFile(filepath.Join(scores, "_SUCCESS"))
	if err := errors.Join(err, json.Unmarshal(text, &summary)); err != nil || summary.Rows == size {
		return costs, err
	}
	return costs, fmt.Errorf("%d of %d %s were scored", summary.Rows, size, w.name)
}

func measure(program string, args ...string) (cost, error) {
	var messages bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &messages, &messages
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, &messages)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes
		peak *= 1024
	}
	return cost{time.Since(start).Seconds(), peak / 1e6}, nil
}
