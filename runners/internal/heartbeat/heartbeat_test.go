package heartbeat

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"
)

const timeout = 2 * time.Second

func TestAJobLivesWhileAWorkerWorksAndNoLonger(t *testing.T) {
	dir, givenUp := t.TempDir(), make(chan bool)
	idleFrom := time.Now().Add(2 * timeout)
	err := Watch(t.Context(), dir, timeout, func(ctx context.Context) error {
		go func() {
			givenUp <- FromContext(ctx).Beat(t.Context(), func() bool { return time.Now().Before(idleFrom) })
		}()
		<-ctx.Done()
		return context.Cause(ctx)
	})
	if !errors.Is(err, ErrSilent) || time.Now().Before(idleFrom) {
		t.Errorf("got %v, %v after the worker fell idle", err, time.Since(idleFrom))
	}
	if !<-givenUp {
		t.Error("the worker did not learn that its job was given up")
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestAWorkerThatCannotSeeTheFolderWorksOn(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	if (Plan{t.TempDir() + "/elsewhere", time.Millisecond}).Beat(ctx, func() bool { return true }) {
		t.Error("it took the job for given up")
	}
}
