package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const tuneJob = `data: {path: digits.csv, label: digit, sample: 400}
model: {hidden: [16]}
train: {epochs: 2}
tune:
  trials: 4
  space:
    train.learning_rate: {min: 1e-3, max: 1e-1, log: true}
    train.workers: [1, 2]
`

func TestAKilledSearchGoesOnAndItsFilesAreUsed(t *testing.T) {
	digits, err := os.ReadFile("../../examples/digits.csv")
	d := newDesk(t)
	d.check(err)
	d.write("digits.csv", string(digits))
	d.write("job.yaml", tuneJob)
	d.ok("tune job.yaml --out whole")

	command := process(t, "tune", "job.yaml", "--out", "tuned", "--trials", "1000")
	stderr, err := command.StderrPipe()
	d.check(err)
	d.check(command.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.HasPrefix(lines.Text(), "trial 1 "); {
	}
	d.check(command.Process.Kill())
	_ = command.Wait() // it was killed
	d.contains(d.ok("report tuned").stdout, "The best is trial", filepath.Join("tuned", "report.html"))

	d.contains(d.ok("tune job.yaml --out tuned").stdout, "Best      accuracy", "best.yaml")
	// On a busy machine it may have got further than four trials before it died.
	whole, tuned := strings.Split(d.read("whole/trials.csv"), "\n"), strings.Split(d.read("tuned/trials.csv"), "\n")
	for i := 1; i <= 4; i++ {
		const quality = 3
		d.equal(strings.Split(tuned[i], ",")[quality], strings.Split(whole[i], ",")[quality])
	}

	d.ok("train tuned/best.yaml --out again")
	d.equal(d.read("again/model.onnx") == d.read("tuned/model.onnx"), true)
	d.contains(d.ok("evaluate --model tuned --data digits.csv").stdout, "accuracy")
	d.contains(d.ok("report tuned/trials/0001").stdout, "Wrote")
	d.contains(d.ok("train job.yaml --out plain").stdout, "1 worker", "at 0.004")

	d.fails(exitUsage, "tune job.yaml", "--out DIR")
	d.fails(exitUsage, "tune job.yaml --out other --strategy jiont", `did you mean "joint"?`)
	d.fails(exitUsage, "tune job.yaml --out other --set tune.train.lr=1,2", `did you mean "train.learning_rate"?`)
}
