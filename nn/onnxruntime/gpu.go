//go:build onnxruntime

package onnxruntime

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

type gpu struct {
	number int
	share  float64 // of its memory; 0 for no limit
}

// parseDevice returns nil for the CPU.
func parseDevice(device string, share float64) (*gpu, error) {
	if device == "cuda" {
		device = "cuda:0"
	}
	digits, isGPU := strings.CutPrefix(device, "cuda:")
	switch number, err := strconv.Atoi(digits); {
	case !(share >= 0 && share <= 1):
		return nil, fmt.Errorf("the memory share is %v, but must be from 0 to 1", share)
	case isGPU && err == nil && number >= 0:
		return &gpu{number, share}, nil
	case device != "" && device != "cpu":
		return nil, fmt.Errorf("unknown device %q; choose from cpu, cuda, cuda:N", device)
	case share != 0:
		return nil, fmt.Errorf("a memory share of %v is of a GPU's memory, but the device is the CPU", share)
	}
	return nil, nil //nolint:nilnil // there is no GPU
}

// providerOptions returns the settings of the CUDA provider for a GPU with that many bytes.
func (g *gpu) providerOptions(memory uint64) (keys, values []string) {
	keys, values = []string{"device_id"}, []string{strconv.Itoa(g.number)}
	if g.share > 0 { // an arena that doubles would reach the limit with half of it unused
		keys = append(keys, "gpu_mem_limit", "arena_extend_strategy")
		values = append(values, strconv.FormatUint(uint64(g.share*float64(memory)), 10), "kSameAsRequested")
	}
	return keys, values
}

func (l *library) useGPU(options uintptr, g *gpu) error {
	var provider uintptr
	err := l.try(createCUDAProviderOptions, uintptr(unsafe.Pointer(&provider)))
	if err != nil {
		return err
	}
	defer l.call(releaseCUDAProviderOptions, provider)
	var memory uint64
	if g.share > 0 {
		if memory, err = g.memory(); err != nil {
			return err
		}
	}
	keys, values := g.providerOptions(memory)
	if err := l.try(updateCUDAProviderOptions, provider, uintptr(first(cStrings(keys...))), uintptr(first(cStrings(values...))), uintptr(len(keys))); err != nil {
		return err
	}
	return l.try(appendExecutionProviderCUDA, options, provider)
}

// memory asks NVIDIA's driver how many bytes the GPU has.
func (g *gpu) memory() (bytes uint64, err error) {
	driver, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	var (
		start    func(flags uint32) int32
		find     func(device *int32, number int32) int32
		totalMem func(bytes *uint64, device int32) int32
		device   int32
	)
	for name, f := range map[string]any{"cuInit": &start, "cuDeviceGet": &find, "cuDeviceTotalMem_v2": &totalMem} {
		address, err := purego.Dlsym(driver, name)
		if err != nil {
			return 0, err
		}
		purego.RegisterFunc(f, address)
	}
	code := start(0)
	if code == 0 {
		code = find(&device, int32(g.number))
	}
	if code == 0 {
		code = totalMem(&bytes, device)
	}
	if code != 0 {
		return 0, fmt.Errorf("the CUDA driver gives error %d", code)
	}
	return bytes, nil
}
