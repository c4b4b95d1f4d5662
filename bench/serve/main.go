//go:build linux

// Serve measures gradbeam serve: one client, and then many while train --publish
// replaces the model. Each client sends one row and waits for the answer, which
// must be the predict command's, byte for byte.
//
//	go run ./bench/serve
//
// It prints Markdown, and fails on any error, on a swap that no client saw, and on memory that grows.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	memorySamples = 12
	// The last third of the samples may peak this much above the first third.
	mostMemoryGrowth = 1.2
)

type settings struct {
	command  string
	clients  int
	duration time.Duration
}

func main() {
	var s settings
	flag.StringVar(&s.command, "gradbeam", "", "the command to measure (default: build it from this module)")
	flag.IntVar(&s.clients, "clients", 64, "clients at once")
	flag.DurationVar(&s.duration, "time", time.Minute, "how long they send")
	flag.Parse()
	megabytes, err := s.run(os.Stdout)
	if err == nil {
		err = checkFlat(megabytes)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "serve:", err)
		os.Exit(1)
	}
}

// run returns the server's resident memory over time.
func (s settings) run(out io.Writer) (megabytes []float64, err error) {
	dir, err := os.MkdirTemp("", "gradbeam-serve-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	b := &bench{command: s.command, dir: dir}
	if err := b.prepare(); err != nil {
		return nil, err
	}
	stop, err := b.startServer()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stop()) }()

	alone := b.load(1, func() { time.Sleep(s.duration / 12) })
	many := b.load(s.clients, func() { megabytes, err = b.sampleAndSwap(s.duration) })
	fmt.Fprintln(out, "| clients | requests | a second | errors | p50 ms | p99 ms | slowest ms | models | rows a batch |\n|---|---|---|---|---|---|---|---|---|")
	fmt.Fprintf(out, "%s\n%s\n\n", alone, many)
	fmt.Fprintf(out, "Resident MB, every %v: %s\n", s.duration/memorySamples, strings.Trim(fmt.Sprintf("%.0f", megabytes), "[]"))
	if err == nil && len(many.versions) != len(runs) {
		err = errors.New("the clients did not see both models")
	}
	return megabytes, errors.Join(err, alone.err, many.err)
}

// sampleAndSwap publishes the second model half way, and lasts until the server has taken it up.
func (b *bench) sampleAndSwap(duration time.Duration) (megabytes []float64, err error) {
	published := make(chan error, 1)
	for ticks := time.Tick(duration / memorySamples); len(megabytes) < memorySamples; {
		if len(megabytes) == memorySamples/2 {
			go func() { published <- b.publish(runs[1]) }()
		}
		<-ticks
		bytes, failure := b.metric("process_resident_memory_bytes")
		megabytes, err = append(megabytes, bytes/1e6), errors.Join(err, failure)
	}
	err = errors.Join(err, <-published)
	for deadline := time.Now().Add(time.Minute); err == nil && !b.swapSeen.Load() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	return megabytes, err
}

func checkFlat(megabytes []float64) error {
	third := len(megabytes) / 3
	if early, late := slices.Max(megabytes[:third]), slices.Max(megabytes[2*third:]); late > mostMemoryGrowth*early {
		return fmt.Errorf("memory grew from %.0f to %.0f MB", early, late)
	}
	return nil
}
