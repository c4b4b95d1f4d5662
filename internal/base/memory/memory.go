// Package memory knows how much memory this process may use, so that caches fit
// in it and what cannot fit is refused before it is allocated.
package memory

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// ShareVariable holds the MiB that are a worker's in a container that it shares with a JVM.
const ShareVariable = "GRADBEAM_WORKER_MEMORY_MB"

// A limit is a cap on memory, and what sets it.
type limit struct {
	bytes  int64
	source string
	remedy string
}

func (l limit) String() string { return fmt.Sprintf("%s (%s)", Format(l.bytes), l.source) }

var tightest = sync.OnceValue(func() limit {
	least := limit{math.MaxInt64, "no limit", ""}
	for _, l := range append(processLimits(), machineLimits()...) {
		if l.bytes < least.bytes {
			least = l
		}
	}
	return least
})

func machineLimits() []limit {
	var limits []limit
	if bytes, err := memlimit.FromSystem(); err == nil {
		limits = append(limits, limit{int64(min(bytes, math.MaxInt64)), "all that the machine has", "use a larger machine"})
	}
	if bytes, err := memlimit.FromCgroup(); err == nil {
		limits = append(limits, limit{int64(min(bytes, math.MaxInt64)), "its container's limit", "raise that limit"})
	}
	if mb, err := strconv.ParseInt(os.Getenv(ShareVariable), 10, 32); err == nil && mb > 0 {
		limits = append(limits, limit{mb << 20, "its share of a YARN container", "raise platform.engine.worker_memory_mb"})
	}
	return limits
}

// Limit returns the bytes that this process may allocate: the least of the
// machine's memory, the cgroup's limit and what ulimit leaves.
func Limit() int64 { return tightest().bytes }

// Budget returns the size for a cache or a buffer: wanted, or less if that is
// over one part in so many of the limit.
func Budget(wanted, parts int64) int64 { return min(wanted, Limit()/parts) }

// A Shortage is the error for something that does not fit in memory.
type Shortage struct {
	what  string
	bytes int64
}

func (s *Shortage) Error() string {
	limit := tightest()
	return fmt.Sprintf("out of memory: %s needs %s, and this process may use %v; %s", s.what, Format(s.bytes), limit, limit.remedy)
}

// Check returns a [Shortage] if so many bytes can never be allocated.
func Check(what string, bytes int64) error {
	if bytes > Limit() {
		return &Shortage{what, bytes}
	}
	return nil
}

// Format spells a size, as in "8.6 GB".
func Format(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
