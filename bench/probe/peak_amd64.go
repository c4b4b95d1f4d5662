package main

import (
	"time"

	"github.com/gradbeam/gradbeam/kernels"
)

// Each turn of these is twelve independent multiply-adds of whole registers.
func multiplyAdd256(turns int)
func multiplyAdd512(turns int)

func peak() (gflops float64) {
	const turns = 20_000_000
	loop, lanes := multiplyAdd256, 8
	switch kernels.Tier() {
	case "avx512":
		loop, lanes = multiplyAdd512, 16
	case "go":
		return 0
	}
	for range 10 {
		start := time.Now()
		kernels.Parallel(kernels.Threads(), func(int) { loop(turns) })
		gflops = max(gflops, float64(kernels.Threads()*turns*12*2*lanes)/float64(time.Since(start).Nanoseconds()))
	}
	return gflops
}
