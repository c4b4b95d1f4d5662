//go:build xla

package xla

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const pluginVariable = "GRADBEAM_PJRT"

// ErrNoPlugin is the error for a machine on which no plugin is named or installed.
var ErrNoPlugin = errors.New("no PJRT plugin was found")

// installedPlugins are where JAX's packages put theirs, the newest first.
var installedPlugins = []string{"jax_plugins/xla_cuda13/xla_cuda_plugin.so", "jax_plugins/xla_cuda12/xla_cuda_plugin.so"}

func findPlugin(platform string) (string, error) {
	if path := os.Getenv(pluginVariable); path != "" {
		return filepath.Abs(path)
	}
	if platform == "cpu" {
		return "", fmt.Errorf("%w: set %s to XLA's plugin for the CPU", ErrNoPlugin, pluginVariable)
	}
	folders := pythonPath()
	for _, plugin := range installedPlugins {
		for _, folder := range folders {
			path := filepath.Join(folder, plugin)
			if _, err := os.Stat(path); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%w: run pip install 'jax[cuda13]', or set %s to the plugin's file", ErrNoPlugin, pluginVariable)
}

// pythonPath returns the folders in which python3 finds packages, but for the current one.
func pythonPath() []string {
	const script = "import sys; print(*filter(None, sys.path), sep='\\n')"
	out, _ := exec.CommandContext(context.Background(), "python3", "-c", script).Output() // with no Python there are none
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}
