//go:build !amd64

package main

// peak is measured only on amd64.
func peak() float64 { return 0 }
