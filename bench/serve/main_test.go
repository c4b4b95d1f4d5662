//go:build linux

package main

import (
	"os"
	"strings"
	"testing"
	"time"
)

// Memory is still settling after a second, so only the full run judges it.
func TestShortForm(t *testing.T) {
	command := os.Getenv("GRADBEAM_COMMAND")
	if command == "" {
		t.Skip("set GRADBEAM_COMMAND to a built gradbeam")
	}
	var report strings.Builder
	megabytes, err := settings{command: command, clients: 64, duration: time.Second}.run(&report)
	if err != nil || len(megabytes) != memorySamples {
		t.Errorf("%v\n%s", err, &report)
	}
}

func TestCheckFlat(t *testing.T) {
	if checkFlat([]float64{90, 100, 130, 99, 104, 101}) != nil || checkFlat([]float64{90, 100, 110, 120, 130, 140}) == nil {
		t.Error("steady and growing memory are not told apart")
	}
}
