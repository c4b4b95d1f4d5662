//go:build xla

package backends

import (
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/xla"
)

func init() { compiler = xlaCompiler{} }

type xlaCompiler struct{}

func optionsOf(b job.Backend) xla.Options {
	return xla.Options{Device: b.Device, MemoryShare: b.MemoryShare}
}

func (xlaCompiler) check(b job.Backend) error             { return optionsOf(b).Check() }
func (xlaCompiler) open(b job.Backend) (nn.Device, error) { return xla.Open(optionsOf(b)) }

func (xlaCompiler) examine() (lines []string, err error) {
	found, err := xla.Examine()
	if errors.Is(err, xla.ErrNoPlugin) { // this may be a driver, which needs none
		return []string{"not in use here; " + err.Error()}, nil
	}
	for _, m := range found {
		lines = append(lines, fmt.Sprintf("%s; %.0f GFLOP/s in float32 and %.0f in bf16; copies %.1f GB/s", m.Device, m.GFLOPS, m.BF16GFLOPS, m.CopyGBs))
	}
	return lines, err
}
