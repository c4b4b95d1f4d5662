package jvm

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

const firstPort, ports = 20000, 12000

// Ports are taken in turn from a random one on, so that this process never picks one twice.
var (
	portOffset = rand.IntN(ports)
	portsTaken atomic.Int32
)

// FreePort picks a port for a server that will open it some seconds from now.
// It lies below the range that the kernel hands out, where any new connection
// could take it meanwhile.
func FreePort() (port int, err error) {
	for range 100 {
		port = firstPort + (portOffset+int(portsTaken.Add(1)))%ports
		var listener net.Listener
		if listener, err = net.Listen("tcp", Loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port: %w", err)
}

// Loopback is the address of a port on this machine.
func Loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
