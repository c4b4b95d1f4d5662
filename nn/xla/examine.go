//go:build xla

package xla

import (
	"time"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/pjrt"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A Measurement is what [Examine] found of one device.
type Measurement struct {
	// Device names it and its plugin.
	Device string
	// GFLOPS and BF16GFLOPS are measured on a matrix product.
	GFLOPS, BF16GFLOPS float64
	// CopyGBs is how many gigabytes a second go to the device and back.
	CopyGBs float64
}

// Examine measures each device that the plugin drives.
func Examine() (found []Measurement, err error) {
	path, err := findPlugin("")
	if err != nil {
		return nil, err
	}
	gpus, _ := visibleGPUs() // with none, the plugin may be the CPU's
	for i := range max(len(gpus), 1) {
		device, err := clientOf(path, &pjrt.GPU{Number: i})
		if err != nil {
			return found, err
		}
		m, err := measure(device)
		if found = append(found, m); err != nil || device.IsCPU() {
			return found, err
		}
	}
	return found, nil
}

func measure(d hlo.Device) (m Measurement, err error) {
	n := 8192
	if d.IsCPU() {
		n = 768
	}
	matrix := tensor.New(tensor.Float32, n, n)
	for i := range matrix.Floats {
		matrix.Floats[i] = float32(i%7) - 3
	}
	array := hlo.ArrayOf(matrix)
	m.Device = d.String()
	m.CopyGBs, err = billionsASecond(2*len(array.Data), func() error {
		buffer, err := d.Upload(array)
		if err != nil {
			return err
		}
		defer buffer.Free()
		return buffer.Download(array.Data)
	})
	if err == nil {
		m.GFLOPS, err = measureProduct(d, array, hlo.F32)
	}
	if err == nil {
		m.BF16GFLOPS, err = measureProduct(d, array, hlo.BF16)
	}
	return m, err
}

func measureProduct(d hlo.Device, matrix hlo.Array, e hlo.Element) (gflops float64, err error) {
	var f hlo.Func
	x := f.Param(matrix.Type).Convert(e)
	program, err := d.Compile(f.Text([]*hlo.Value{x.MatMul(x).Reduce("maximum", 0, 1)}), 1)
	if err != nil {
		return 0, err
	}
	buffer, err := d.Upload(matrix)
	if err != nil {
		return 0, err
	}
	defer buffer.Free()
	return billionsASecond(2*matrix.Size()*matrix.Shape[0], func() error {
		results, err := program.Start([]hlo.Buffer{buffer})
		if err != nil {
			return err
		}
		defer results[0].Free()
		return results[0].Download(make([]byte, tensor.Float32.Bytes()))
	})
}

// billionsASecond takes the best of several tries, since other work only ever slows one.
func billionsASecond(work int, try func() error) (best float64, err error) {
	for i := 0; i < 4 && err == nil; i++ {
		began := time.Now()
		err = try()
		best = max(best, float64(work)/float64(max(time.Since(began).Nanoseconds(), 1)))
	}
	return best, err
}
