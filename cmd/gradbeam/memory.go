package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/gradbeam/gradbeam/internal/base/memory"
)

// guardMemory makes running out of memory one line and an ordinary failure. Every
// file is committed whole, so the same command can go on from where this one ends.
func guardMemory() {
	fail := func(err error) {
		fmt.Fprintf(os.Stderr, "gradbeam: %v\n", err)
		os.Exit(exitFailed)
	}
	memory.Supervise(fail)
	memory.Watch(fail)
}

// Go lets a heap double between collections. A large heap here is mostly weights
// and buffers, which cost a collection nothing, so it is given less room.
const (
	roomBytes        = 64 << 20 // the most room, which a heap of this size gets. A larger one gets less
	leastRoomPercent = 10
)

// limitGarbage keeps the collector's target in step with the live heap, unless GOGC is set.
func limitGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(roomPercent(live[0].Value.Uint64(), live[1].Value.Uint64()))
	// The next collection frees this, and so comes back here.
	runtime.AddCleanup(new([32]byte), func(struct{}) { limitGarbage() }, struct{}{})
}

// roomPercent leaves at least as much room as there are bytes with pointers, which each collection has to read.
func roomPercent(liveBytes, scannedBytes uint64) int {
	percent := 100 * roomBytes / max(liveBytes, roomBytes) * roomBytes / max(liveBytes, roomBytes)
	return int(max(percent, min(100*scannedBytes/(liveBytes+1), 100), leastRoomPercent))
}
