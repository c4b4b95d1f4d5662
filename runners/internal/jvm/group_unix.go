//go:build unix

package jvm

import (
	"os/exec"
	"syscall"
)

// ownProcessGroup lets the supervisor kill all that the server starts. It also
// keeps Ctrl-C from the server, which must live long enough to cancel its job.
func ownProcessGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return nil
}
