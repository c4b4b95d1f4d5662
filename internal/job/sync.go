package job

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
)

// The values of train.sync.
const (
	SyncRounds    = "rounds"
	SyncPeriodic  = "periodic"
	SyncAverage   = "average"
	SyncStep      = "step"
	SyncAllReduce = "allreduce"
	SyncServer    = "server"
)

// The values of train.compression.
const (
	CompressNone      = "none"
	CompressBF16      = "bf16"
	CompressThreshold = "threshold"
)

const unbounded = "unbounded"

// MaxPeers bounds the workers that talk directly, since each connects to all.
const MaxPeers = 256

// Direct reports whether workers exchange each step's gradients among themselves.
func (t Train) Direct() bool { return t.Sync == SyncAllReduce || t.Sync == SyncServer }

// Connects reports whether workers open connections to each other.
func (t Train) Connects() bool { return t.Direct() || t.Sync == SyncPeriodic }

// HasOuter reports whether the workers' mean change goes through the outer optimiser.
func (t Train) HasOuter() bool { return t.Sync == "" || t.Sync == SyncRounds || t.Sync == SyncPeriodic }

// StalenessBound is by how many steps a worker may lead the slowest.
func (t Train) StalenessBound() int {
	if t.Staleness == unbounded {
		return math.MaxInt32
	}
	bound, _ := strconv.Atoi(t.Staleness) // checked already, and empty is 0
	return bound
}

// Fallback gives the settings under which workers that cannot meet go on.
func (t Train) Fallback() Train {
	t.Sync, t.Staleness, t.SyncBatchNorm = SyncRounds, "", false
	if t.Compression == CompressThreshold {
		t.Compression = CompressBF16
	}
	t.resolveSync()
	return t
}

// ResolveSync fills in the defaults of train.sync and of the keys that depend on it, and checks them.
func (t *Train) ResolveSync() error {
	t.resolveSync()
	return t.checkSync()
}

func (t *Train) resolveSync() {
	t.Sync, t.Compression = cmp.Or(t.Sync, SyncRounds), cmp.Or(t.Compression, CompressNone)
	switch t.Sync {
	case SyncRounds, SyncPeriodic:
		t.Outer = Outer{Rate: cmp.Or(t.Outer.Rate, 1), Momentum: cmp.Or(t.Outer.Momentum, new(float32(0.6)))}
	case SyncServer:
		t.Staleness = cmp.Or(t.Staleness, "0")
	}
}

func (t Train) checkSync() error {
	if err := cmp.Or(
		oneOf("train.sync", t.Sync, SyncRounds, SyncPeriodic, SyncAverage, SyncStep, SyncAllReduce, SyncServer),
		oneOf("train.compression", t.Compression, CompressNone, CompressBF16, CompressThreshold),
	); err != nil {
		return err
	}
	if bound, err := strconv.ParseInt(t.Staleness, 10, 32); t.Staleness != "" && t.Staleness != unbounded && (err != nil || bound < 0) {
		return fmt.Errorf("train.staleness is %q; it must be a number of steps, or unbounded", t.Staleness)
	}
	switch sync := cmp.Or(t.Sync, SyncRounds); {
	case sync == SyncStep && t.Rounds != 0:
		return errors.New("train.rounds does not go with sync: step, where every step is a round")
	case !t.HasOuter() && t.Outer != (Outer{}):
		return fmt.Errorf("train.outer applies to sync: rounds and periodic, not to sync: %s", sync)
	case sync != SyncServer && t.StalenessBound() > 0:
		return fmt.Errorf("train.staleness applies to sync: server, not to sync: %s", sync)
	case t.Compression == CompressThreshold && !t.Direct():
		return fmt.Errorf("train.compression: threshold needs sync: allreduce or server, not sync: %s", sync)
	case t.Compression == CompressBF16 && sync == SyncStep:
		return errors.New("train.compression does not go with sync: step, which is exact; sync: allreduce takes it")
	case t.SyncBatchNorm && (!t.Direct() || t.StalenessBound() > 0):
		return errors.New("train.sync_batchnorm needs workers that step together: sync: allreduce, or server with staleness 0")
	case t.Connects() && t.Workers > MaxPeers:
		return fmt.Errorf("train.workers is %d; with sync: %s the limit is %d", t.Workers, sync, MaxPeers)
	}
	return nil
}

// Peers says how workers that talk directly find and reach each other.
type Peers struct {
	Ports     string `json:"ports,omitempty"`
	Interface string `json:"interface,omitempty"`
	Timeout   int    `json:"timeout_seconds,omitempty"`
	Fallback  string `json:"fallback,omitempty"`
}

// FallbackFail is the value of platform.peers.fallback that forbids falling back.
const FallbackFail = "fail"

// PortRange gives the first and last port, or zeros for any.
func (p Peers) PortRange() (first, last int, err error) {
	if p.Ports == "" {
		return 0, 0, nil
	}
	from, to, isRange := strings.Cut(p.Ports, "-")
	if !isRange {
		to = from
	}
	first, _ = strconv.Atoi(strings.TrimSpace(from))
	last, _ = strconv.Atoi(strings.TrimSpace(to))
	if first < 1 || last < first || last > math.MaxUint16 {
		return 0, 0, fmt.Errorf("platform.peers.ports is %q; it must be a range of ports, such as 7100-7199", p.Ports)
	}
	return first, last, nil
}

func (p Peers) check() error {
	_, _, err := p.PortRange()
	if _, bad := netip.ParsePrefix(p.Interface); bad != nil && strings.Contains(p.Interface, "/") {
		return fmt.Errorf("platform.peers.interface is %q; it must be an interface's name, or a subnet such as 10.2.0.0/16", p.Interface)
	}
	return cmp.Or(err,
		upTo("platform.peers.timeout_seconds", p.Timeout, maxCount),
		oneOf("platform.peers.fallback", p.Fallback, SyncRounds, FallbackFail),
	)
}
