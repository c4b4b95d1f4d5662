//go:build linux

package enginetest_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// gatewayVariable marks the copy of a test that runs in namespaces of its own.
const gatewayVariable = "GRADBEAM_TEST_GATEWAY"

// hostNames are those of a test's machines. The one at index i has the address 10.78.0.(i+1).
var hostNames = []string{"gateway", "master", "host0", "host1", "host2"}

func addressOf(name string) string { return fmt.Sprint("10.78.0.", 1+slices.Index(hostNames, name)) }

// isolated is a command that has its own network, mounts, host name and processes. None of them outlives it, or this process.
func isolated(t *testing.T, args ...string) *exec.Cmd {
	namespaces := []string{"--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"}
	cmd := exec.CommandContext(t.Context(), "unshare", append(namespaces, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func shell(t *testing.T, format string, args ...any) {
	t.Helper()
	if output, err := exec.Command("sh", "-ec", fmt.Sprintf(format, args...)).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", format, err, output)
	}
}

// onGateway runs body in a copy of this process, on a machine that reaches only the hosts that it starts.
// So fetch must get all that body needs from the network. It may set variables for body.
func onGateway(t *testing.T, fetch, body func()) {
	t.Helper()
	if os.Getenv("GRADBEAM_NAMESPACES") == "" || os.Getenv("GRADBEAM_ENGINES") == "" {
		t.Skip("GRADBEAM_NAMESPACES or GRADBEAM_ENGINES is not set; see docs/development.md")
	}
	if os.Getenv(gatewayVariable) == "" {
		fetch()
		t.Setenv(gatewayVariable, "1")
		copied := isolated(t, os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
		var output bytes.Buffer
		copied.Stdout = io.MultiWriter(&output, t.Output())
		copied.Stderr = copied.Stdout
		if err := copied.Run(); err != nil || !strings.Contains(output.String(), "--- PASS: "+t.Name()) {
			t.Errorf("on the gateway, the test did not pass: %v", err)
		}
		return
	}
	if os.Getpid() != 1 {
		t.Fatalf("%s is set outside the test's own namespaces", gatewayVariable)
	}
	names := "127.0.0.1 localhost\n"
	for _, name := range hostNames {
		names += addressOf(name) + " " + name + "\n"
	}
	table := filepath.Join(t.TempDir(), "hosts")
	check(t, os.WriteFile(table, []byte(names), 0o644))
	shell(t, `hostname gateway; mount --bind '%s' /etc/hosts; ip link set lo up
		ip link add switch up type bridge; ip address add %s/24 dev switch`, table, addressOf("gateway"))
	body()
}

// A machine says what a host has and runs.
type machine struct {
	// software is mounted below /opt, by name, and cannot be written. Files are copied, by their paths on the host.
	software map[string]string
	files    map[string][]byte
	env      []string
	command  string
}

// A host sees only the system's programs, what its machine has, and a disk of its own.
type host struct {
	name, root string
	process    *exec.Cmd
}

// boot waits for its network cable, and then leaves the gateway's files behind.
const boot = `name=$1 address=$2 command=$3; shift 3
	echo; read -r _
	hostname "$name"; ip link set lo up; ip address add "$address/24" dev wire; ip link set wire up
	exec >log 2>&1
	mkdir -p dev etc proc sys usr; mkdir -m 1777 tmp
	for folder in dev etc proc sys usr; do mount --rbind /$folder $folder; done
	cp -P /bin /lib /lib64 /sbin . || true
	while [ $# -gt 0 ]; do mkdir -p "opt/$1"; mount --bind -o ro "$2" "opt/$1"; shift 2; done
	exec chroot . bash -c "$command"`

// quickJava keeps JVMs from spending the test's cores on optimising.
const quickJava = "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:ActiveProcessorCount=1 -XX:-UsePerfData"

func startHost(t *testing.T, name string, m machine) *host {
	t.Helper()
	h := &host{name: name, root: t.TempDir()}
	for path, text := range m.files {
		check(t, os.MkdirAll(filepath.Dir(h.root+path), 0o755))
		check(t, os.WriteFile(h.root+path, text, 0o600))
	}
	args := []string{"sh", "-ec", boot, "boot", name, addressOf(name), m.command}
	for _, name := range slices.Sorted(maps.Keys(m.software)) {
		args = append(args, name, m.software[name])
	}
	h.process = isolated(t, args...)
	h.process.Dir, h.process.Stderr = h.root, t.Output()
	h.process.Env = append([]string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "NO_GCE_CHECK=true", quickJava}, m.env...)
	plugged, err := h.process.StdinPipe()
	check(t, err)
	ready, err := h.process.StdoutPipe()
	check(t, err)
	check(t, h.process.Start())
	t.Cleanup(func() {
		_ = h.process.Wait() // the end of the test has killed it
		if log := h.log(); t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, log[max(0, len(log)-3000):])
		}
	})
	_, err = ready.Read(make([]byte, 1))
	check(t, err)
	// While this is open, a killed host refuses connections, and does not leave them waiting.
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", h.process.Process.Pid))
	check(t, err)
	t.Cleanup(func() { _ = network.Close() })
	shell(t, "ip link add name to-%s master switch up type veth peer name wire netns %d", name, h.process.Process.Pid)
	_, err = io.WriteString(plugged, "\n")
	check(t, err)
	return h
}

func (h *host) log() string {
	text, _ := os.ReadFile(h.root + "/log") // none before it has booted
	return string(text)
}

// await returns when the host's log has text so many times.
func (h *host) await(t *testing.T, text string, times int) {
	t.Helper()
	eventually(t, h.name+" says "+text, func() bool {
		if len(h.pids()) < 2 {
			t.Fatal(h.name, "has stopped")
		}
		return strings.Count(h.log(), text) >= times
	})
}

func (h *host) pids() []string { return family(fmt.Sprint(h.process.Process.Pid)) }

// kill ends all of the host's processes.
func (h *host) kill() { _ = h.process.Process.Kill() }

// running lists the command lines on the host that have text in them.
func (h *host) running(text string) (commands []string) {
	for _, pid := range h.pids() {
		if command := commandLine(pid); strings.Contains(command, text) {
			commands = append(commands, command)
		}
	}
	return commands
}
