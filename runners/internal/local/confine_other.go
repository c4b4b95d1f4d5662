//go:build !linux

package local

import (
	"fmt"
	"io"
	"runtime"
)

// confine can only warn: other systems do not let a listener be bound again.
func confine(port int, notices io.Writer) error {
	fmt.Fprintf(notices, "warning: on %s the local runner listens on all interfaces (port %d), and whoever reaches it can run commands as you; let the firewall refuse incoming connections\n", runtime.GOOS, port)
	return nil
}
