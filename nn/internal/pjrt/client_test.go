//go:build xla

package pjrt

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

func TestRunningOutOfMemoryIsOneLine(t *testing.T) {
	path := os.Getenv("GRADBEAM_PJRT")
	if path == "" {
		t.Skip("set GRADBEAM_PJRT to a PJRT plugin")
	}
	c, err := Open(path, &GPU{})
	if err != nil {
		t.Fatal(err)
	}
	// A petabyte is more than any address space, so nothing is really taken.
	var f hlo.Func
	huge := f.Param(hlo.Type{Element: hlo.F32}).Broadcast(1<<24, 1<<24)
	program, err := c.Compile(f.Text([]*hlo.Value{huge}), 1)
	var results []hlo.Buffer
	if err == nil {
		x, _ := c.Upload(hlo.Array{Type: hlo.Type{Element: hlo.F32}, Data: make([]byte, 4)})
		results, err = program.Start([]hlo.Buffer{x})
	}
	if err == nil {
		err = results[0].Download(make([]byte, 4))
	}
	if got := fmt.Sprint(err); !strings.HasPrefix(got, "out of memory on device") || strings.Contains(got, "\n") {
		t.Errorf("got %q", got)
	}
}
