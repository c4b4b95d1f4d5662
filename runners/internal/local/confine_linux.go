package local

import (
	"errors"
	"fmt"
	"io"
	"net/netip"

	"golang.org/x/sys/unix"
)

// maxDescriptor ends the search for a socket: it is Linux's default ceiling on open files.
const maxDescriptor = 1 << 20

// confine moves this process's listener on port to the loopback address.
// Shutting it down first resets whoever connected while it was open to all.
func confine(port int, _ io.Writer) error {
	fd, err := findListener(port)
	if err != nil {
		return err
	}
	address, err := unix.Getsockname(fd)
	if err != nil {
		return err
	}
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		a.Addr = loopback.As4()
	case *unix.SockaddrInet6:
		a.Addr = loopback.As16()
	}
	if err := unix.Shutdown(fd, unix.SHUT_RDWR); err != nil {
		return err
	}
	err = unix.Bind(fd, address)
	if errors.Is(err, unix.EINVAL) { // some kernels and sandboxes keep the old binding
		err = unix.BindToDevice(fd, "lo")
	}
	if err != nil {
		return err
	}
	return unix.Listen(fd, unix.SOMAXCONN)
}

// findListener tries descriptors in turn, since /proc may not be mounted.
func findListener(port int) (int, error) {
	for fd := range maxDescriptor {
		listening, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
		if err == nil && listening == 1 && boundPort(fd) == port {
			return fd, nil
		}
	}
	return 0, fmt.Errorf("no socket listens on port %d", port)
}

func boundPort(fd int) int {
	address, _ := unix.Getsockname(fd) // nil on error
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return a.Port
	case *unix.SockaddrInet6:
		return a.Port
	default:
		return 0
	}
}
