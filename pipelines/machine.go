package pipelines

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/runners"
)

// A Machine is what one process finds around itself.
type Machine struct {
	Host    string `json:"host"`
	Process int    `json:"process"`
	// System is the operating system and architecture, such as linux/amd64.
	System string `json:"system"`
	CPU    string `json:"cpu"`
	// Features are those of the CPU that matter to arithmetic.
	Features   []string `json:"cpu_features"`
	KernelTier string   `json:"kernel_tier"`
	// Cores is how many the process may run on, and UsableCores what its cgroup's quota leaves of them.
	Cores       int `json:"cores"`
	UsableCores int `json:"usable_cores"`
	Threads     int `json:"threads"`
	// GFLOPS is measured on a float32 matrix product, with all Threads.
	GFLOPS float64 `json:"gflops"`
	// Java is its version, and empty if there is none.
	Java string `json:"java"`
}

var arithmeticFeatures = []cpuid.FeatureID{cpuid.SSE42, cpuid.AVX, cpuid.AVX2, cpuid.FMA3, cpuid.AVX512F, cpuid.AMXTILE, cpuid.ASIMD, cpuid.SVE}

func examineMachine(ctx context.Context) Machine {
	m := Machine{
		Process: os.Getpid(), System: runtime.GOOS + "/" + runtime.GOARCH, CPU: cpuid.CPU.BrandName, Features: []string{},
		KernelTier: kernels.Tier(), Cores: runtime.NumCPU(), UsableCores: runtime.GOMAXPROCS(0),
		Threads: kernels.Threads(), GFLOPS: measureGFLOPS(),
	}
	m.Host, _ = os.Hostname() // may stay empty
	m.Java, _ = runners.JavaVersion(ctx)
	for _, feature := range arithmeticFeatures {
		if cpuid.CPU.Has(feature) {
			m.Features = append(m.Features, strings.ToLower(feature.String()))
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

func (m Machine) describe(w *strings.Builder) {
	java := m.Java
	if java == "" {
		java = "none (only Flink and Spark need it)"
	}
	cores := fmt.Sprint(m.Cores)
	if m.UsableCores != m.Cores {
		cores = fmt.Sprintf("%d usable, of %d", m.UsableCores, m.Cores)
	}
	fmt.Fprintf(w, "  CPU      %s\n", strings.TrimSpace(fmt.Sprintf("%s (%s; %s)", m.CPU, m.System, strings.Join(m.Features, " "))))
	fmt.Fprintf(w, "  Cores    %s\n", cores)
	fmt.Fprintf(w, "  Kernels  %s, %.1f GFLOP/s on %s\n", m.KernelTier, m.GFLOPS, count(int64(m.Threads), "thread"))
	fmt.Fprintf(w, "  Java     %s\n", java)
}
