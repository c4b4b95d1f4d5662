//go:build linux

package enginetest_test

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// skewVariable has each worker on a host put its clock an hour back, and leave the file skewSign.
const (
	skewVariable = "GRADBEAM_TEST_SKEW"
	skewSign     = "/tmp/skewed"
)

const canSkew = runtime.GOARCH == "amd64"

// skewClock diverts this process's own copy of the kernel's clock_gettime. No namespace
// shifts the time of day, and Go reads it without the C library, where libfaketime would step in.
func skewClock() error {
	const skew = -time.Hour
	code := binary.LittleEndian.AppendUint32([]byte{
		0xb8, 228, 0, 0, 0, 0x0f, 0x05, // the system call
		0x85, 0xff, 0x75, 0x07, // unless the clock is CLOCK_REALTIME, return
		0x48, 0x81, 0x06, // add to the seconds
	}, uint32(1<<32+skew/time.Second))
	page, err := syscall.Mmap(-1, 0, os.Getpagesize(), syscall.PROT_READ|syscall.PROT_WRITE|syscall.PROT_EXEC, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return err
	}
	copy(page, append(code, 0xc3))
	jump := append(binary.LittleEndian.AppendUint64([]byte{0x48, 0xb8}, uint64(uintptr(unsafe.Pointer(&page[0])))), 0xff, 0xe0)

	memory, err := os.OpenFile("/proc/self/mem", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer memory.Close()
	entry, err := findClock(memory)
	if err != nil {
		return err
	}
	before := time.Now().Round(0)
	if _, err := memory.WriteAt(jump, entry); err != nil {
		return err
	}
	if moved := time.Since(before); moved > skew/2 {
		return fmt.Errorf("the clock moved by %s", moved)
	}
	return os.WriteFile(skewSign, nil, 0o600)
}

func findClock(memory io.ReaderAt) (address int64, err error) {
	const vdsoKey = 33 // AT_SYSINFO_EHDR
	vector, err := unix.Auxv()
	i := slices.IndexFunc(vector, func(pair [2]uintptr) bool { return pair[0] == vdsoKey })
	if i < 0 {
		return 0, errors.Join(err, errors.New("this process has no vDSO"))
	}
	base := int64(vector[i][1])
	vdso, err := elf.NewFile(io.NewSectionReader(memory, base, 1<<20))
	if err != nil {
		return 0, err
	}
	symbols, err := vdso.DynamicSymbols()
	for _, symbol := range symbols {
		if symbol.Name == "__vdso_clock_gettime" {
			return base + int64(symbol.Value), nil
		}
	}
	return 0, errors.Join(err, errors.New("the vDSO has no clock_gettime"))
}
