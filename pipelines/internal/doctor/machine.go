package doctor

import (
	"context"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/gradbeam/gradbeam/internal/base/java"
	"github.com/gradbeam/gradbeam/kernels"
)

// A Machine is pipelines.Machine, which says what its fields are.
type Machine struct {
	Host           string
	Process        int
	System         string
	CPU            string
	Features       []string
	KernelTier     string
	FastPrecisions []string
	Cores          int
	UsableCores    int
	Threads        int
	GFLOPS         float64
	Java           string
}

var arithmeticFeatures = []cpuid.FeatureID{cpuid.SSE42, cpuid.AVX, cpuid.AVX2, cpuid.FMA3, cpuid.AVX512F, cpuid.AVX512VNNI, cpuid.AVX512BF16, cpuid.AMXTILE, cpuid.ASIMD, cpuid.SVE}

func examineMachine(ctx context.Context) Machine {
	m := Machine{
		Process: os.Getpid(), System: runtime.GOOS + "/" + runtime.GOARCH, CPU: cpuid.CPU.BrandName, Features: []string{}, FastPrecisions: []string{},
		KernelTier: kernels.Tier(), Cores: runtime.NumCPU(), UsableCores: runtime.GOMAXPROCS(0),
		Threads: kernels.Threads(), GFLOPS: measureGFLOPS(),
	}
	m.Host, _ = os.Hostname() // may stay empty
	m.Java, _ = java.Version(ctx)
	for _, feature := range arithmeticFeatures {
		if cpuid.CPU.Has(feature) {
			m.Features = append(m.Features, strings.ToLower(feature.String()))
		}
	}
	for _, p := range []kernels.Precision{kernels.BF16, kernels.Int8} {
		if p.Fast() {
			m.FastPrecisions = append(m.FastPrecisions, p.String())
		}
	}
	return m
}

// measureGFLOPS takes the best of several products, since other work only ever slows one.
func measureGFLOPS() float64 {
	const n, span = 768, 200 * time.Millisecond
	a, c := kernels.Matrix{Data: make([]float32, n*n), Stride: n}, make([]float32, n*n)
	for i := range a.Data {
		a.Data[i] = float32(i%7) - 3
	}
	var best float64
	for began := time.Now(); time.Since(began) < span || best == 0; {
		start := time.Now()
		kernels.Gemm(n, n, n, a, a, c, n, kernels.Epilogue{})
		best = max(best, 2*n*n*n/float64(max(time.Since(start).Nanoseconds(), 1)))
	}
	return best
}
