//go:build unix

package learn

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

func mapMemory(bytes int, inFile bool) (data []byte, release func(), err error) {
	descriptor, flags := -1, unix.MAP_PRIVATE|unix.MAP_ANON
	if inFile {
		file, err := os.CreateTemp("", "gradbeam-examples-")
		if err != nil {
			return nil, nil, err
		}
		defer file.Close()
		// The space goes back when the mapping or the process ends. Writing it now shows a full disk as an error.
		if err := errors.Join(os.Remove(file.Name()), fillFile(file, bytes)); err != nil {
			return nil, nil, err
		}
		descriptor, flags = int(file.Fd()), unix.MAP_SHARED
	}
	if data, err = unix.Mmap(descriptor, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, flags); err != nil {
		return nil, nil, err
	}
	if runtime.GOOS == "linux" {
		const hugePages = 14
		_ = unix.Madvise(data, hugePages) // only a hint
	}
	return data, func() { _ = unix.Munmap(data) }, nil
}

func fillFile(file *os.File, bytes int) (err error) {
	zeros := make([]byte, 1<<20)
	for ; bytes > 0 && err == nil; bytes -= len(zeros) {
		_, err = file.Write(zeros)
	}
	return err
}
