//go:build xla

package pjrt

import (
	"crypto/sha256"
	"math"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

// maxExecutables bounds those that a client keeps for programs that may come again, as each validation's does.
const maxExecutables = 256

type executable struct {
	client  *Client
	handle  handle
	sum     [sha256.Size]byte
	results int
	// ready compiles it, for the first who asks.
	ready func() error
}

// Compile implements [hlo.Device]. Different programs compile side by side.
func (c *Client) Compile(text string, results int) (hlo.Executable, error) {
	e := c.executableOf([]byte(text), results)
	if err := e.ready(); err != nil {
		c.forget(e) // it may have lacked memory
		return nil, err
	}
	return e, nil
}

func (c *Client) executableOf(code []byte, results int) *executable {
	e := &executable{client: c, sum: sha256.Sum256(code), results: results}
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.executables, func(known *executable) bool { return known.sum == e.sum }); i >= 0 {
		return c.executables[i]
	}
	e.ready = sync.OnceValue(func() error { return e.compile(code) })
	c.executables = slices.Insert(c.executables[:min(len(c.executables), maxExecutables-1)], 0, e)
	return e
}

func (c *Client) forget(e *executable) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.executables = slices.DeleteFunc(c.executables, func(known *executable) bool { return known == e })
}

func (e *executable) compile(code []byte) error {
	c := e.client
	type program struct {
		header
		code, format span[byte]
	}
	args := struct {
		header
		client     handle
		program    *program
		options    span[byte]
		executable handle
	}{
		client: c.client, options: spanOf(compileOptions()),
		program: &program{header{size: unsafe.Sizeof(program{})}, spanOf(code), spanOf([]byte("mlir"))},
	}
	if err := call(c.plugin, clientCompile, &args); err != nil {
		return c.explained(err)
	}
	e.handle = args.executable
	runtime.AddCleanup(e, func(h handle) { c.plugin.destroy(loadedExecutableDestroy, h) }, e.handle)
	return nil
}

// compileOptions is XLA's CompileOptionsProto for a program of one device that repeats its bits.
func compileOptions() []byte {
	const buildOptions, portable, overrides = 3, 4, 7
	const deviceOrdinal, replicas, partitions = 1, 4, 5
	const key, value, boolField = 1, 2, 2
	const anyDevice = math.MaxUint64 // -1
	number := func(field protowire.Number, n uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), n)
	}
	message := func(field protowire.Number, parts ...[]byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
	}
	return slices.Concat(
		message(buildOptions, number(deviceOrdinal, anyDevice), number(replicas, 1), number(partitions, 1)),
		number(portable, 1),
		message(overrides, message(key, []byte("xla_gpu_deterministic_ops")), message(value, number(boolField, 1))),
	)
}

// executeOptions leaves every one at its default.
type executeOptions struct {
	header
	_ [12]uintptr
}

func (e *executable) Start(arguments []hlo.Buffer) ([]hlo.Buffer, error) {
	in, out := make([]handle, len(arguments)), make([]handle, e.results)
	for i, argument := range arguments {
		in[i] = argument.(buffer).handle
	}
	args := struct {
		header
		executable         handle
		options            *executeOptions
		arguments          **handle
		devices, count     int
		results            **handle
		events, onlyDevice handle
	}{
		executable: e.handle, options: &executeOptions{header: header{size: unsafe.Sizeof(executeOptions{})}},
		arguments: new(unsafe.SliceData(in)), devices: 1, count: len(in),
		results: new(unsafe.SliceData(out)), onlyDevice: e.client.device,
	}
	if err := call(e.client.plugin, loadedExecutableExecute, &args); err != nil {
		return nil, e.client.explained(err)
	}
	results := make([]hlo.Buffer, len(out))
	for i, h := range out {
		results[i] = e.client.newBuffer(h)
	}
	return results, nil
}
