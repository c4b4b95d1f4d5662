package trace

import (
	"maps"
	"math"
	"slices"
)

// Machines adds up all processes over at most so many equal periods, of a second or more,
// and leaves out those in which none ran. It fills in what was used, and the memory.
func (t Trace) Machines(most int) []Sample {
	type holder struct {
		period  int
		process string
	}
	all := t.Usage()
	count := max(1, min(float64(most), math.Floor(all.End-all.Start)))
	length := max((all.End-all.Start)/count, 1e-6)
	periods, memory := map[int]Sample{}, map[holder]int64{}
	for _, s := range t.Samples {
		for i := max(0, int((s.Start-all.Start)/length)); float64(i) < count; i++ {
			p := periods[i]
			p.Start, p.End = all.Start+float64(i)*length, all.Start+float64(i+1)*length
			if p.Start >= s.End {
				break
			}
			share := max(0, min(p.End, s.End)-max(p.Start, s.Start)) / max(s.End-s.Start, 1e-6)
			p.CPU, p.GC = p.CPU+share*s.CPU, p.GC+share*s.GC
			p.NetworkSent += int64(share * float64(s.NetworkSent))
			p.NetworkReceived += int64(share * float64(s.NetworkReceived))
			p.Loopback += int64(share * float64(s.Loopback))
			key := holder{i, s.Process}
			more := max(0, s.Memory-memory[key])
			p.Memory, memory[key] = p.Memory+more, memory[key]+more
			periods[i] = p
		}
	}
	var sums []Sample
	for _, i := range slices.Sorted(maps.Keys(periods)) {
		sums = append(sums, periods[i])
	}
	return sums
}
