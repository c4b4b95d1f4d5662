package memory

import "runtime/debug"

// Large is the size of an allocation from which it pays to [Reclaim].
const Large = 64 << 20

// Reclaim gives garbage back to the system before so many bytes are allocated, if they are [Large].
// The collector would look only afterwards, and could seldom reuse the holes that it finds.
func Reclaim(bytes int64) {
	if bytes >= Large {
		debug.FreeOSMemory()
	}
}
