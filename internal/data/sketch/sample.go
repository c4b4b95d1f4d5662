// Package sketch has bounded summaries of a stream whose answers do not depend
// on the order of the stream, nor on how it was cut up and merged.
//
// Zero values are empty. Fields are exported only for encoding/gob. Merge
// leaves its argument as it was.
package sketch

import (
	"cmp"
	"math/bits"
	"slices"
)

// A Sample keeps the items with the smallest keys. When keys are hashes, that
// is a uniform sample. Items with equal keys are taken to be equal, and counted.
type Sample[T any] struct {
	Size    int       // how many items to keep
	Sorted  []Item[T] // distinct keys, ascending
	Pending []Item[T]
}

// An Item is a value of a Sample, and how often its key was added.
type Item[T any] struct {
	Key   uint64
	Count int64
	Value T
}

// Limit keeps at most size items from now on. The smallest limit ever set holds.
func (s *Sample[T]) Limit(size int) {
	if size > 0 && (s.Size == 0 || size < s.Size) {
		s.Size = size
	}
}

// Wants reports whether an item with this key may be kept, so that the others
// need not be built.
func (s *Sample[T]) Wants(key uint64) bool {
	return len(s.Sorted) < s.Size || key <= s.Sorted[len(s.Sorted)-1].Key
}

// Add offers an item. A limit must have been set.
func (s *Sample[T]) Add(key uint64, value T) {
	if !s.Wants(key) {
		return
	}
	if i, found := search(s.Sorted, key); found {
		s.Sorted[i].Count++
		return
	}
	s.AddNew(key, value)
}

// AddNew is Add for a key that is wanted and seldom repeats, which is not worth looking up.
func (s *Sample[T]) AddNew(key uint64, value T) {
	s.Pending = append(s.Pending, Item[T]{key, 1, value})
	if len(s.Pending) > len(s.Sorted)+8 {
		s.compact()
	}
}

// Merge adds what t has seen.
func (s *Sample[T]) Merge(t *Sample[T]) {
	s.Limit(t.Size)
	s.Pending = append(s.Pending, t.Pending...)
	s.compact()
	s.Sorted = mergeItems(s.Sorted, t.Sorted, s.Size)
}

// Items returns the sample, by ascending key.
func (s *Sample[T]) Items() []Item[T] {
	s.compact()
	return s.Sorted
}

func (s *Sample[T]) compact() {
	if len(s.Pending) == 0 && len(s.Sorted) <= s.Size {
		return
	}
	s.Sorted = mergeItems(s.Sorted, byKey(s.Pending), s.Size)
	s.Pending = s.Pending[:0]
}

// byKey sorts items into new memory. Keys are hashes as a rule, so their first bits all but sort them.
func byKey[T any](items []Item[T]) []Item[T] {
	var all uint64
	for i := range items {
		all |= items[i].Key
	}
	shift := max(bits.Len64(all)-bits.Len(uint(len(items))), 0)
	ends := make([]int32, all>>shift+2)
	for i := range items {
		ends[items[i].Key>>shift+1]++
	}
	for bucket := 1; bucket < len(ends); bucket++ {
		ends[bucket] += ends[bucket-1]
	}
	sorted := make([]Item[T], len(items))
	for i := range items {
		end := &ends[items[i].Key>>shift]
		sorted[*end] = items[i]
		*end++
	}
	start := int32(0)
	for _, end := range ends {
		if end-start > 1 {
			slices.SortFunc(sorted[start:end], func(a, b Item[T]) int { return cmp.Compare(a.Key, b.Key) })
		}
		start = end
	}
	return sorted
}

// mergeItems returns the first size keys of two sorted lists, in new memory.
func mergeItems[T any](a, b []Item[T], size int) []Item[T] {
	merged := make([]Item[T], 0, min(size, len(a)+len(b)))
	for len(a)+len(b) > 0 {
		var next Item[T]
		if len(b) == 0 || len(a) > 0 && a[0].Key <= b[0].Key {
			next, a = a[0], a[1:]
		} else {
			next, b = b[0], b[1:]
		}
		switch n := len(merged); {
		case n > 0 && merged[n-1].Key == next.Key:
			merged[n-1].Count += next.Count
		case n == size:
			return merged
		default:
			merged = append(merged, next)
		}
	}
	return merged
}

func search[T any](items []Item[T], key uint64) (index int, found bool) {
	low, high := 0, len(items)
	for low < high {
		if middle := (low + high) / 2; items[middle].Key < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(items) && items[low].Key == key
}
