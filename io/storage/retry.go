package storage

import (
	"context"
	"math/rand/v2"
	"time"
)

// The pauses add up to about a minute, which outlasts a namenode's failover.
const (
	firstPause   = 10 * time.Millisecond
	longestPause = 5 * time.Second
	maxAttempts  = 24
)

// retry calls op until it succeeds, fails for good, or ctx ends.
func retry(ctx context.Context, transient func(error) bool, op func() error) error {
	start, pause := time.Now(), firstPause
	for attempt := 1; ctx.Err() == nil; attempt++ {
		err := op()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			continue
		case !transient(err):
			return err
		case attempt == maxAttempts || time.Since(start) > maxAttempts*longestPause:
			// The cause is not wrapped: a broken connection's io.EOF must not pass for the end of a file.
			return explain(nil, "%s (gave up after %d attempts)", cause(err), attempt)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
		pause = min(2*pause, longestPause)
	}
	return context.Cause(ctx)
}
