// Package seq picks from sequences without holding them.
package seq

import "iter"

// Filter gives the values that keep accepts.
func Filter[T any](values iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for v := range values {
			if keep(v) && !yield(v) {
				return
			}
		}
	}
}

// Take returns up to n values from the start. n must be positive.
func Take[T any](values iter.Seq[T], n int) (taken []T) {
	for v := range values {
		if taken = append(taken, v); len(taken) == n {
			break
		}
	}
	return taken
}

// First returns the first value, or the zero value if there is none.
func First[T any](values iter.Seq[T]) (first T) {
	for v := range values {
		return v
	}
	return first
}
