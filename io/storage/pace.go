package storage

import (
	"context"
	"maps"
	"sync"
	"time"
)

// A pacer keeps this process's writes to each object a second apart. GCS refuses more.
type pacer struct {
	mu sync.Mutex
	// written has the objects that were written in about the last second, and when.
	written map[string]time.Time
}

const writeInterval = time.Second

// await returns once the object may be written again.
func (p *pacer) await(ctx context.Context, path string) error {
	p.mu.Lock()
	pause := time.Until(p.written[path].Add(writeInterval))
	p.mu.Unlock()
	if pause <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

func (p *pacer) note(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.written == nil {
		p.written = map[string]time.Time{}
	}
	maps.DeleteFunc(p.written, func(_ string, at time.Time) bool { return time.Since(at) > writeInterval })
	p.written[path] = time.Now()
}
