// Package once keeps what a process opens once and never closes, such as a foreign library.
package once

import "sync"

// A Map holds such things by key. Its zero value is empty.
type Map[K comparable, V any] struct {
	mu     sync.Mutex
	opened map[K]V
}

// Open returns the key's value, and calls open for it until that succeeds. Calls take turns.
func (m *Map[K, V]) Open(key K, open func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.opened[key]; ok {
		return value, nil
	}
	value, err := open()
	if err != nil {
		return value, err
	}
	if m.opened == nil {
		m.opened = map[K]V{}
	}
	m.opened[key] = value
	return value, nil
}
