package local

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"golang.org/x/sys/unix"
)

// loopbackOnly inspects this process's listener on port.
func loopbackOnly(t *testing.T, port int) bool {
	t.Helper()
	fd, err := findListener(port)
	if err != nil {
		t.Fatal(err)
	}
	if device, _ := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device == "lo" {
		return true
	}
	address, err := unix.Getsockname(fd)
	if err != nil {
		t.Fatal(err)
	}
	if a, ok := address.(*unix.SockaddrInet4); ok {
		return net.IP(a.Addr[:]).IsLoopback()
	}
	return net.IP(address.(*unix.SockaddrInet6).Addr[:]).IsLoopback()
}

func TestPrismServesOnlyLoopbackAndNobodyWhoCameEarly(t *testing.T) {
	var early net.Conn
	var port int
	client, err := startPrism(func(p int) (err error) {
		if port = p; loopbackOnly(t, port) {
			t.Error("Prism now binds to loopback itself: confine is no longer needed")
		}
		if early, err = net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err != nil {
			return err
		}
		return confine(port, nil)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer early.Close()
	if !loopbackOnly(t, port) {
		t.Error("Prism listens beyond loopback")
	}
	// A gRPC server greets each connection that it accepts.
	if n, err := early.Read(make([]byte, 1)); err == nil {
		t.Errorf("a connection made while the socket was open to all was served %d bytes", n)
	}
	if _, err := client.GetJobs(t.Context(), &jobpb.GetJobsRequest{}); err != nil {
		t.Error(err)
	}
}

func TestPrismDoesNotStartUnconfined(t *testing.T) {
	client, err := startPrism(func(int) error { return errors.New("not permitted") })
	if client != nil || !strings.HasSuffix(fmt.Sprint(err), "loopback interface: not permitted") {
		t.Errorf("got %v, %v", client, err)
	}
}
