//go:build !unix

package jvm

import (
	"errors"
	"os/exec"
)

func ownProcessGroup(*exec.Cmd) error {
	return errors.New("that needs a Unix system: start Beam's job server yourself, and give its endpoint")
}
