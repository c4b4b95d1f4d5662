package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestTheFirstCommandPrintsHeldOutAccuracy(t *testing.T) {
	command, stderr := process(t, "train", "--data", "../../examples/digits.csv", "--label", "digit", "--out", t.TempDir()), new(strings.Builder)
	command.Stderr = stderr
	stdout, err := command.Output()
	found := regexp.MustCompile(`Held-out loss [0-9.]+, accuracy ([0-9.]+)`).FindSubmatch(stdout)
	if err != nil || found == nil {
		t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}
	if accuracy, _ := strconv.ParseFloat(string(found[1]), 64); accuracy < 0.95 {
		t.Errorf("accuracy is %v", accuracy)
	}
	// Beam's logging would show here.
	for line := range strings.Lines(stderr.String()) {
		if !regexp.MustCompile(`^(tree |Trained in |[A-Za-z ]+\.\.\. )`).MatchString(line) {
			t.Errorf("standard error has %q", line)
		}
	}
}
