//go:build xla

package xla

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/ebitengine/purego"
	"github.com/gofrs/flock"
)

const visibleVariable = "CUDA_VISIBLE_DEVICES"

// visibleGPUs names those that this process may use, as all on the host know them. CUDA numbers them in this order.
var visibleGPUs = sync.OnceValues(func() ([]string, error) {
	if _, set := os.LookupEnv(visibleVariable); !set {
		if assigned := assignedGPUs(ancestors(), flinkAssignments); assigned != nil {
			// The engines number GPUs as nvidia-smi does.
			err := errors.Join(os.Setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID"), os.Setenv(visibleVariable, strings.Join(assigned, ",")))
			if err != nil {
				return nil, err
			}
		}
	}
	count, err := countGPUs()
	if err != nil {
		return nil, err
	}
	return nameGPUs(count, os.Getenv(visibleVariable)), nil
})

func nameGPUs(count int, visible string) []string {
	names := strings.FieldsFunc(visible, func(r rune) bool { return r == ',' || r == ' ' })
	for len(names) < count {
		names = append(names, strconv.Itoa(len(names)))
	}
	return names[:count]
}

// countGPUs asks NVIDIA's driver, which leaves out those that a container, YARN or the variable hides.
func countGPUs() (int, error) {
	driver, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, fmt.Errorf("this machine has no NVIDIA driver: %w", err)
	}
	var (
		start    func(flags uint32) int32
		getCount func(count *int32) int32
		count    int32
	)
	purego.RegisterLibFunc(&start, driver, "cuInit")
	purego.RegisterLibFunc(&getCount, driver, "cuDeviceGetCount")
	code := start(0)
	if code == 0 {
		code = getCount(&count)
	}
	if count == 0 {
		return 0, fmt.Errorf("NVIDIA's driver shows this process no GPU (CUDA's code is %d): check nvidia-smi and %s", code, visibleVariable)
	}
	return int(count), nil
}

func hasGPU() bool {
	_, err := visibleGPUs()
	return err == nil
}

func chooseGPU(number int) (int, error) {
	gpus, err := visibleGPUs()
	switch {
	case err != nil:
		return 0, err
	case number >= len(gpus):
		return 0, fmt.Errorf("there is no cuda:%d; this process sees cuda:0 to cuda:%d", number, len(gpus)-1)
	case number != anyGPU || len(gpus) == 1:
		return max(number, 0), nil
	}
	// Not TMPDIR, which an engine may set for each of its workers.
	number, seat, err := takeSeat(fmt.Sprint("/tmp/gradbeam-gpus-", os.Getuid()), gpus)
	seats.Store(seat, true)
	return number, err
}

// seats keeps the locks from the garbage collector, until the process ends.
var seats sync.Map

// takeSeat locks a file that stands for one worker on one GPU. Every GPU gets a worker before any gets another.
func takeSeat(folder string, gpus []string) (number int, seat *flock.Flock, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return 0, nil, err
	}
	for i := 0; ; i++ {
		number = i % len(gpus)
		seat = flock.New(filepath.Join(folder, fmt.Sprintf("%x-%d", gpus[number], i/len(gpus))))
		if taken, err := seat.TryLock(); taken || err != nil {
			return number, seat, err
		}
	}
}
