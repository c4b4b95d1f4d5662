package storage

import "sync"

// A clientPool holds one client for each key, for the life of the process.
type clientPool[K comparable, C any] struct {
	mu      sync.Mutex
	clients map[K]func() (C, error)
}

// get returns key's client, calling connect the first time and after a failure.
func (p *clientPool[K, C]) get(key K, connect func() (C, error)) (C, error) {
	p.mu.Lock()
	if p.clients == nil {
		p.clients = map[K]func() (C, error){}
	}
	if p.clients[key] == nil {
		p.clients[key] = sync.OnceValues(func() (C, error) {
			c, err := connect()
			if err != nil {
				p.mu.Lock()
				defer p.mu.Unlock()
				delete(p.clients, key)
			}
			return c, err
		})
	}
	client := p.clients[key]
	p.mu.Unlock()
	return client()
}
