//go:build !unix

package kernels

import "testing"

func guarded(_ *testing.T, n int) (x []float32, free func()) { return make([]float32, n), func() {} }
