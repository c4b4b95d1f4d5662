//go:build xla

package pjrt

import (
	"runtime"
	"unsafe"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

var elements = map[hlo.Element]int32{hlo.Bool: 1, hlo.I64: 5, hlo.U8: 6, hlo.F32: 11}

type buffer struct {
	client *Client
	handle handle
}

func (c *Client) newBuffer(h handle) hlo.Buffer {
	c.buffers.Add(1)
	return buffer{c, h}
}

// Upload implements [hlo.Device].
func (c *Client) Upload(a hlo.Array) (hlo.Buffer, error) {
	args := struct {
		header
		client         handle
		data           *byte
		element        int32
		shape, strides span[int]
		semantics      int32 // 0 has the plugin copy the data during the call
		device         handle
		memory, layout handle
		copied, buffer handle
	}{client: c.client, data: unsafe.SliceData(a.Data), element: elements[a.Element], shape: spanOf(a.Shape), device: c.device}
	if err := call(c.plugin, clientBufferFromHostBuffer, &args); err != nil {
		return nil, c.explained(err)
	}
	c.plugin.destroy(eventDestroy, args.copied)
	return c.newBuffer(args.buffer), nil
}

func (b buffer) Download(to []byte) error {
	if len(to) == 0 {
		return nil
	}
	args := struct {
		header
		buffer, layout handle
		to             span[byte]
		copied         handle
	}{buffer: b.handle, to: spanOf(to)}
	err := call(b.client.plugin, bufferToHostBuffer, &args)
	if err == nil {
		err = b.client.plugin.await(args.copied)
	}
	runtime.KeepAlive(to)
	return b.client.explained(err)
}

func (b buffer) Free() {
	b.client.plugin.destroy(bufferDestroy, b.handle)
	b.client.buffers.Add(-1)
}
