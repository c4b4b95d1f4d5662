//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
)

const tableRows = 2000

// runs name the two models, and are their seeds.
var runs = []string{"1", "2"}

type bench struct {
	command, dir string
	url          string

	rows     [][]byte
	answers  map[string][][]byte // by model version, what predict wrote for each row
	first    string              // the version served at the start
	swapSeen atomic.Bool
}

// prepare trains the models, has predict score the rows with each, and publishes the first.
func (b *bench) prepare() (err error) {
	if b.command == "" {
		b.command = filepath.Join(b.dir, "gradbeam")
		if out, err := exec.Command("go", "build", "-o", b.command, "github.com/gradbeam/gradbeam/cmd/gradbeam").CombinedOutput(); err != nil {
			return fmt.Errorf("go build: %w\n%s", err, out)
		}
	} else if strings.ContainsRune(b.command, filepath.Separator) {
		if b.command, err = filepath.Abs(b.command); err != nil {
			return err
		}
	}
	b.rows, b.answers = customers(), map[string][][]byte{}
	if err := os.WriteFile(filepath.Join(b.dir, "rows.jsonl"), bytes.Join(b.rows, []byte("\n")), 0o644); err != nil {
		return err
	}
	for _, run := range runs {
		if err := b.train(run); err != nil {
			return err
		}
		version, err := b.predict(run)
		if err != nil {
			return err
		}
		if b.first == "" {
			b.first = version
		}
	}
	return b.publish(runs[0])
}

func customers() [][]byte {
	r := rand.New(rand.NewPCG(1, 2))
	rows := make([][]byte, tableRows)
	for i := range rows {
		calls, months := r.IntN(10), r.IntN(60)
		rows[i] = fmt.Appendf(nil, `{"id":%d,"calls":%d,"months":%d,"spend":%v,"plan":%q,"city":"city %d","joined":"2025-%02d-%02d","paperless":%t,"churned":%t}`,
			i, calls, months, float64(r.IntN(20000))/100, []string{"basic", "plus", "pro"}[r.IntN(3)], r.IntN(200), 1+r.IntN(12), 1+r.IntN(28),
			r.IntN(2) == 0, float64(calls)-float64(months)/6+r.NormFloat64() > 0)
	}
	return rows
}

func (b *bench) gradbeam(args ...string) *exec.Cmd {
	command := exec.Command(b.command, args...)
	command.Dir = b.dir
	command.Env = append(os.Environ(), "GRADBEAM_TOKEN=")
	return command
}

func (b *bench) train(run string, more ...string) error {
	args := []string{"train", "--data", "rows.jsonl", "--label", "churned", "--model", "mlp", "--epochs", "2", "--seed", run, "--out", run}
	if out, err := b.gradbeam(append(args, more...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("train: %w\n%s", err, out)
	}
	return nil
}

// publish finds the run finished, and so only replaces the served file.
func (b *bench) publish(run string) error { return b.train(run, "--publish", "served.onnx") }

func (b *bench) predict(run string) (version string, err error) {
	command := b.gradbeam("predict", "--model", run, "--data", "rows.jsonl", "--keep", "id", "--out", "scores.jsonl", "--json")
	var summary struct {
		LastRun struct {
			ModelID string `json:"model_id"`
		} `json:"last_run"`
	}
	out, err := command.Output()
	if err == nil {
		err = json.Unmarshal(out, &summary)
	}
	if err != nil {
		return "", fmt.Errorf("predict: %w", err)
	}
	scores, err := os.ReadFile(filepath.Join(b.dir, "scores.jsonl"))
	version = summary.LastRun.ModelID
	for line := range bytes.Lines(scores) {
		b.answers[version] = append(b.answers[version], fmt.Appendf(nil, "[%s]\n", bytes.TrimSpace(line)))
	}
	return version, err
}

// startServer returns the function that stops it, which wants exit code 0.
func (b *bench) startServer() (stop func() error, err error) {
	command := b.gradbeam("serve", "--model", "served.onnx", "--keep", "id", "--listen", "127.0.0.1:0")
	command.Stderr = os.Stderr
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(command.Process.Signal(syscall.SIGTERM), command.Wait()) }
	if _, err := fmt.Fscanf(bufio.NewReader(stdout), "Listening on %s", &b.url); err != nil {
		return nil, errors.Join(fmt.Errorf("the server printed no address: %w", err), stop())
	}
	return stop, nil
}
