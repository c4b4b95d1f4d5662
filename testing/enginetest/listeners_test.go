//go:build linux

package enginetest_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A listener is a listening socket of this process or of one below it.
type listener struct {
	path    string         // of a Unix socket
	port    netip.AddrPort // of any other
	command string         // its process's
}

func (l listener) String() string {
	if l.path != "" {
		return l.path
	}
	return l.port.String()
}

// family lists a process and all below it.
func family(pid string) []string {
	pids := []string{pid}
	for _, other := range names("/proc") {
		stat, _ := os.ReadFile("/proc/" + other + "/stat") // not every name is a process's
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) > 1 && fields[1] == pid && other != "self" {
			pids = append(pids, family(other)...)
		}
	}
	return pids
}

func commandLine(pid string) string {
	text, _ := os.ReadFile("/proc/" + pid + "/cmdline") // it may have exited
	return strings.ReplaceAll(string(text), "\x00", " ")
}

func listeners(pids []string) (found []listener) {
	for _, pid := range pids {
		byInode := listeningSockets(pid)
		descriptors, _ := filepath.Glob("/proc/" + pid + "/fd/*")
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor) // it may have been closed
			if l, ok := byInode[target]; ok {
				l.command = commandLine(pid)
				found = append(found, l)
			}
		}
	}
	return found
}

// listeningSockets reads the kernel's tables of a process's network. Its keys are the targets of the links in /proc/PID/fd.
func listeningSockets(pid string) map[string]listener {
	const tcpListens, unixListens = "0A", "00010000"
	sockets := map[string]listener{}
	for _, table := range []string{"tcp", "tcp6", "unix"} {
		text, _ := os.ReadFile("/proc/" + pid + "/net/" + table) // IPv6 may be off
		for line := range strings.Lines(string(text)) {
			switch f := strings.Fields(line); {
			case table == "unix" && f[3] == unixListens:
				sockets[fmt.Sprintf("socket:[%s]", f[6])] = listener{path: f[7]}
			case table != "unix" && f[3] == tcpListens:
				sockets[fmt.Sprintf("socket:[%s]", f[9])] = listener{port: parseKernelAddress(f[1])}
			}
		}
	}
	return sockets
}

// parseKernelAddress reads ADDRESS:PORT in hexadecimal, where the address is in words of the machine's byte order.
func parseKernelAddress(text string) netip.AddrPort {
	host, port, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for i := 0; i < len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	ip, _ := netip.AddrFromSlice(raw)
	number, _ := strconv.ParseUint(port, 16, 16)
	return netip.AddrPortFrom(ip.Unmap(), uint16(number))
}
