//go:build xla

package pjrt

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A GPU is the one that a client is to use.
type GPU struct {
	Number int
	// Share is the part of its memory that the client may take. 0 is all that is free.
	Share float64
}

// A Client is an [hlo.Device]. It stays for the life of the process.
type Client struct {
	plugin         *plugin
	client, device handle
	// Platform is "cpu" or "cuda".
	Platform string
	name     string
	about    string
	share    float64
	buffers  atomic.Int64

	mu          sync.Mutex
	executables []*executable // the latest first
}

// A namedValue is an option of a client.
type namedValue struct {
	header
	name  span[byte]
	kind  int32
	value uint64
	count int
}

const int64List, floatValue, boolValue = 2, 3, 4

func option(name string, kind int32, value uint64) namedValue {
	return namedValue{header{size: unsafe.Sizeof(namedValue{})}, spanOf([]byte(name)), kind, value, 1}
}

// options has memory taken as it is needed, so that others can use the rest.
func (g *GPU) options(pin *runtime.Pinner) []namedValue {
	if g == nil {
		return nil
	}
	number, share := new(int64(g.Number)), float32(g.Share)
	if share == 0 {
		share = 1
	}
	pin.Pin(number)
	return []namedValue{
		option("visible_devices", int64List, uint64(uintptr(unsafe.Pointer(number)))),
		option("memory_fraction", floatValue, uint64(math.Float32bits(share))),
		option("preallocate", boolValue, 0),
	}
}

// Open loads the plugin at path, and makes a client of one device. gpu is nil for the CPU.
func Open(path string, gpu *GPU) (*Client, error) {
	p, err := load(path)
	if err != nil {
		return nil, err
	}
	var pin runtime.Pinner
	defer pin.Unpin()
	args := struct {
		header
		options span[namedValue]
		_       [4]uintptr // callbacks, for a client of several hosts
		client  handle
		_       [2]uintptr
	}{options: spanOf(gpu.options(&pin))}
	if err := call(p, clientCreate, &args); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := &Client{plugin: p, client: args.client}
	kind, err := c.findDevice()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c.name = c.Platform
	if gpu != nil && !c.IsCPU() {
		c.name, c.share = fmt.Sprintf("%s:%d (%s)", c.Platform, gpu.Number, kind), gpu.Share
	}
	c.about = fmt.Sprintf("%s, through %s (PJRT %d.%d)", c.name, path, p.major, p.minor)
	return c, nil
}

func (c *Client) findDevice() (kind string, err error) {
	if c.Platform, err = c.plugin.text(clientPlatformName, c.client); err != nil {
		return "", err
	}
	all := struct {
		header
		client  handle
		devices span[handle]
	}{client: c.client}
	if err := call(c.plugin, clientAddressableDevices, &all); err != nil {
		return "", err
	}
	if all.devices.count == 0 {
		return "", errors.New("it finds no device")
	}
	c.device = *all.devices.first
	about := struct {
		header
		device, description handle
	}{device: c.device}
	if err := call(c.plugin, deviceGetDescription, &about); err != nil {
		return "", err
	}
	return c.plugin.text(deviceDescriptionKind, about.description)
}

func (c *Client) String() string { return c.about }

// IsCPU implements [hlo.Device].
func (c *Client) IsCPU() bool { return c.Platform == "cpu" }

// Buffers implements [hlo.Device].
func (c *Client) Buffers() int { return int(c.buffers.Load()) }

// explained names the device, and makes one line of XLA's account of its memory.
func (c *Client) explained(err error) error {
	s, ok := errors.AsType[*status](err)
	switch {
	case !ok:
		return err
	case s.code != resourceExhausted:
		return fmt.Errorf("device %s: %w", c.name, err)
	case c.share > 0:
		return fmt.Errorf("out of memory on device %s, of which this worker has %v: raise the memory share, or use a smaller batch or model", c.name, c.share)
	default:
		return fmt.Errorf("out of memory on device %s: use a smaller batch or model, or fewer workers on it", c.name)
	}
}
