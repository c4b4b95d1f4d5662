package jvm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"time"
)

// FreePort picks a port for a server that will open it some seconds from now.
// It lies below the range that the kernel hands out, where any new connection
// could take it meanwhile.
func FreePort() (port int, err error) {
	for range 100 {
		port = 20000 + rand.IntN(12000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", Loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port: %w", err)
}

// Loopback is the address of a port on this machine.
func Loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// Listens returns a check that something accepts connections at address.
func Listens(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
