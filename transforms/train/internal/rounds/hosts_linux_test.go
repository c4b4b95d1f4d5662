package rounds_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/transforms/train/internal/rounds"
)

// orderVariable makes the test binary one worker, and holds its order.
const orderVariable = "GRADBEAM_TEST_WORKER"

type order struct {
	Folder runfolder.Folder
	Peers  job.Peers
	Worker int
}

func TestMain(m *testing.M) {
	if text := os.Getenv(orderVariable); text != "" {
		log.SetFlags(0)
		if err := obey(text); err != nil {
			log.Fatal(err)
		}
		return
	}
	runners.Init()
	m.Run()
}

// obey says that the process is up, and works once its input closes.
func obey(text string) error {
	var o order
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		return err
	}
	fmt.Println("up")
	_, _ = io.Copy(io.Discard, os.Stdin)
	updates, err := rounds.Work(context.Background(), o.Folder, o.Peers, o.Worker)
	if err == nil {
		_, err = os.Stdout.Write(updates)
	}
	if err != nil {
		return err
	}
	self, err := procfs.Self()
	if err != nil {
		return err
	}
	status, err := self.NewStatus()
	log.Printf(peakFormat, status.VmHWM)
	return err
}

// peakFormat gives the last words of a worker that did its work.
const peakFormat = "held %d bytes at most"

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trained runs a job of one round in this process, and keeps what is needed to do that round again.
func trained(t testing.TB, jobFile string, settings ...string) (dir string, shards []runfolder.ShardFile) {
	t.Helper()
	p := pipelines.TrainParams{Out: filepath.Join(t.TempDir(), "run")}
	if jobFile != "" {
		var err error
		p.Job, err = pipelines.ReadJob(t.Context(), jobFile)
		noError(t, err)
	}
	for _, setting := range append(settings, "train.rounds=1", "data.validation=none", "platform.keep_blocks=true") {
		key, value, _ := strings.Cut(setting, "=")
		noError(t, p.Job.Set(key, value))
	}
	_, err := pipelines.Train(t.Context(), p)
	noError(t, err)
	c, err := runfolder.Folder{Dir: p.Out}.ReadCheckpoint(t.Context(), 1)
	noError(t, err)
	return p.Out, c.Shards
}

// hosts are network namespaces that stand for machines. Host i has 10.77.0.(i+1)
// on its interface wire, and they reach nothing but each other.
type hosts struct {
	t      testing.TB
	prefix string
	count  int
	order
}

func hostAddress(i int) string { return fmt.Sprintf("10.77.0.%d", i+1) }

// newHosts makes them, unconnected, with a copy of a run folder to work in.
func newHosts(t testing.TB, count int, dir string) *hosts {
	t.Helper()
	h := &hosts{t: t, prefix: "gradbeam-" + runfolder.NewID()[:8], count: count}
	h.Folder = runfolder.Folder{Dir: filepath.Join(t.TempDir(), "run"), Attempt: runfolder.NewID()}
	noError(t, os.CopyFS(h.Folder.Dir, os.DirFS(dir)))
	noError(t, h.Folder.ClaimUnattended(t.Context()))
	noError(t, h.Folder.BeginPeers(t.Context()))
	for i := range count {
		h.addNamespace(h.name(i))
		h.ip("-n %s link set lo up", h.name(i))
	}
	return h
}

func needNamespaces(t testing.TB) {
	t.Helper()
	if os.Getenv("GRADBEAM_NAMESPACES") == "" {
		t.Skip("GRADBEAM_NAMESPACES is not set; see docs/development.md")
	}
}

func (h *hosts) name(i int) string { return fmt.Sprint(h.prefix, "-", i) }

func (h *hosts) addNamespace(name string) {
	h.ip("netns add %s", name)
	h.t.Cleanup(func() { h.ip("netns delete %s", name) })
}

func (h *hosts) ip(format string, args ...any) {
	h.t.Helper()
	words := strings.Fields(fmt.Sprintf(format, args...))
	if output, err := exec.CommandContext(context.WithoutCancel(h.t.Context()), "ip", words...).CombinedOutput(); err != nil {
		h.t.Fatalf("ip %v: %v: %s", words, err, output)
	}
}

// bridged joins the hosts through a switch, on which host i has the port named "port" and i.
func (h *hosts) bridged() *hosts {
	h.addNamespace(h.prefix)
	h.ip("-n %s link add switch up type bridge", h.prefix)
	for i := range h.count {
		h.ip("-n %s link add port%d master switch up type veth peer name wire netns %s", h.prefix, i, h.name(i))
		h.raiseWire(i)
	}
	return h
}

func (h *hosts) raiseWire(i int) {
	h.ip("-n %s address add %s/24 dev wire", h.name(i), hostAddress(i))
	h.ip("-n %s link set wire up", h.name(i))
}

// process is a worker on its host.
type process struct {
	*exec.Cmd
	output *bufio.Reader
	said   bytes.Buffer
}

// start deals the workers out to the hosts, and lets them begin together,
// however long their processes take to come up.
func (h *hosts) start(workers ...int) (processes []*process) {
	h.t.Helper()
	for _, h.Worker = range workers {
		text, err := json.Marshal(h.order)
		noError(h.t, err)
		p := &process{Cmd: exec.CommandContext(h.t.Context(), "ip", "netns", "exec", h.name(h.Worker%h.count), os.Args[0])}
		p.Env, p.Stderr = append(os.Environ(), orderVariable+"="+string(text), "GRADBEAM_THREADS=1"), &p.said
		input, err := p.StdinPipe()
		noError(h.t, err)
		defer input.Close() //nolint:gocritic // all are to begin when this returns
		output, err := p.StdoutPipe()
		noError(h.t, err)
		noError(h.t, p.Start())
		h.t.Cleanup(func() { _ = p.Wait() })
		p.output = bufio.NewReader(output)
		_, err = p.output.ReadString('\n')
		noError(h.t, err)
		processes = append(processes, p)
	}
	return processes
}

// result waits for the worker, and gives its updates or its last words.
func (p *process) result() ([]byte, error) {
	updates, _ := io.ReadAll(p.output) // Wait tells if it was cut short
	if err := p.Wait(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, &p.said)
	}
	return updates, nil
}

// combine waits for the workers, and gives the shards that they lead to.
func (h *hosts) combine(processes []*process) []runfolder.ShardFile {
	h.t.Helper()
	var outputs [][]byte
	for _, p := range processes {
		updates, err := p.result()
		noError(h.t, err)
		outputs = append(outputs, updates)
	}
	shards, err := rounds.Combine(h.t.Context(), h.Folder, outputs)
	noError(h.t, err)
	return shards
}
