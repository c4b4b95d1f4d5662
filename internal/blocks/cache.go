package blocks

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/gradbeam/gradbeam/io/storage"
)

// remote holds blocks from other stores for all workers of the process. Local
// blocks are mapped instead, which leaves caching to the operating system.
var remote = cache{limit: 1 << 30}

func load(ctx context.Context, path string) (rows []byte, release func(), err error) {
	if storage.IsLocal(path) {
		return storage.Map(ctx, path)
	}
	rows, err = remote.get(ctx, path)
	return rows, func() {}, err
}

func prefetch(ctx context.Context, path string) {
	if !storage.IsLocal(path) {
		// A failure shows when the block is really needed.
		go func() { _, _ = remote.get(ctx, path) }()
	}
}

// cache keeps the most recently used files, up to limit bytes. Blocks are named
// by their content, so an entry is never stale.
type cache struct {
	limit   int
	reads   singleflight.Group
	mu      sync.Mutex
	size    int
	entries []cached // oldest first
}

type cached struct {
	path string
	data []byte
}

func (c *cache) get(ctx context.Context, path string) ([]byte, error) {
	data, err, _ := c.reads.Do(path, func() (any, error) {
		if data, ok := c.touch(path); ok {
			return data, nil
		}
		// Others wait for this read too, so one caller's end must not fail it.
		data, err := storage.ReadFile(context.WithoutCancel(ctx), path)
		if err == nil {
			c.put(cached{path, data})
		}
		return data, err
	})
	if err != nil {
		return nil, err
	}
	return data.([]byte), nil
}

func (c *cache) touch(path string) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(e cached) bool { return e.path == path })
	if i < 0 {
		return nil, false
	}
	entry := c.entries[i]
	c.entries = append(slices.Delete(c.entries, i, i+1), entry)
	return entry.data, true
}

func (c *cache) put(entry cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries, c.size = append(c.entries, entry), c.size+len(entry.data)
	for c.size > c.limit {
		c.size -= len(c.entries[0].data)
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
