//go:build xla

package xla

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/pjrt"
)

// Options say which device to open.
type Options struct {
	// Device is cpu, cuda or cuda:N. By default it is of the kind that the plugin drives.
	// With no N, each call of [Open] on a host takes the GPU that has been taken least.
	Device string
	// MemoryShare is the part of the GPU's memory that this device may take. 0 means no limit.
	MemoryShare float64
}

const anyGPU = -1

// Check reports what is wrong with the options on any machine.
func (o Options) Check() error {
	_, _, err := o.parse()
	return err
}

func (o Options) parse() (platform string, number int, err error) {
	platform, digits, numbered := strings.Cut(o.Device, ":")
	number, err = strconv.Atoi(digits)
	switch {
	case !(o.MemoryShare >= 0 && o.MemoryShare <= 1):
		return "", 0, fmt.Errorf("the memory share is %v, but must be from 0 to 1", o.MemoryShare)
	case o.Device == "cpu" && o.MemoryShare != 0:
		return "", 0, fmt.Errorf("a memory share of %v is of a GPU's memory, but the device is the CPU", o.MemoryShare)
	case o.Device == "" && o.MemoryShare != 0:
		return "cuda", anyGPU, nil
	case o.Device == "" || o.Device == "cpu" || o.Device == "cuda":
		return platform, anyGPU, nil
	case platform == "cuda" && numbered && err == nil && number >= 0:
		return platform, number, nil
	}
	return "", 0, fmt.Errorf("unknown device %q; choose from cpu, cuda, cuda:N", o.Device)
}

// Open returns a device, which stays for the life of the process. The plugin is the file that
// GRADBEAM_PJRT names, or that of the Python package jax-cuda13-pjrt or jax-cuda12-pjrt.
func Open(o Options) (nn.Device, error) {
	platform, number, err := o.parse()
	if err != nil {
		return nil, err
	}
	path, err := findPlugin(platform)
	if err != nil {
		return nil, err
	}
	var gpu *pjrt.GPU
	if platform == "cuda" || platform == "" && hasGPU() {
		if number, err = chooseGPU(number); err != nil {
			return nil, fmt.Errorf("device cuda: %w", err)
		}
		gpu = &pjrt.GPU{Number: number, Share: o.MemoryShare}
	}
	client, err := clientOf(path, gpu)
	if err != nil {
		return nil, err
	}
	if platform != "" && client.Platform != platform {
		return nil, fmt.Errorf("device %s: the plugin %s is for %s (set %s to another)", platform, path, client.Platform, pluginVariable)
	}
	return client, nil
}

type clientKey struct {
	path string
	gpu  int
}

var clients = struct {
	sync.Mutex
	shared map[clientKey]*pjrt.Client
}{shared: map[clientKey]*pjrt.Client{}}

// clientOf has workers share a client, and so their compiled programs, unless each has memory of its own.
func clientOf(path string, gpu *pjrt.GPU) (*pjrt.Client, error) {
	clients.Lock()
	defer clients.Unlock()
	key := clientKey{path, anyGPU}
	if gpu != nil && gpu.Share > 0 {
		return pjrt.Open(path, gpu)
	} else if gpu != nil {
		key.gpu = gpu.Number
	}
	if client := clients.shared[key]; client != nil {
		return client, nil
	}
	client, err := pjrt.Open(path, gpu)
	clients.shared[key] = client
	return client, err
}
