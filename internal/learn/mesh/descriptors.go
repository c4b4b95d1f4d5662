package mesh

import (
	"fmt"
	"sync/atomic"

	"github.com/prometheus/procfs"
)

// reserved counts the file descriptors that this process's workers are about to use, or do.
var reserved atomic.Int64

// reserveDescriptors sets aside those of one worker. It is done beforehand, since a
// process that has run out of them could not even post its verdict.
func reserveDescriptors(workers int) (release func(), err error) {
	const besideLinks, spare = 8, 32
	needed := int64(workers + besideLinks)
	all := reserved.Add(needed)
	release = func() { reserved.Add(-needed) }
	if limit, known := descriptorLimit(); known && uint64(all+spare) > limit {
		err = fmt.Errorf("its process may open only %d files, and each worker in it needs %d (raise ulimit -n)", limit, needed)
	}
	return release, err
}

func descriptorLimit() (limit uint64, known bool) {
	self, err := procfs.Self()
	if err != nil {
		return 0, false
	}
	limits, err := self.Limits()
	return limits.OpenFiles, err == nil
}
