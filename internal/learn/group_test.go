package learn

import "testing"

func TestGroupsShareOutTheWorkers(t *testing.T) {
	for workers := 1; workers < 300; workers++ {
		members := map[Group]int{}
		for worker := range workers {
			members[GroupOf(worker, workers)]++
		}
		for g, n := range members {
			if n != g.Size || n > 32 || g.Of != len(members) || g.Of < min(workers, 2) {
				t.Fatalf("of %d workers, %d are in %+v", workers, n, g)
			}
		}
	}
}
