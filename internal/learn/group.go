package learn

// A Group is some of a round's workers, whose updates are added up and rounded before they meet the others'.
// There are two or more, so that no one machine has to take in all of a shard's updates.
type Group struct{ Number, Of, Size int }

// GroupOf gives a worker's. Groups are runs of neighbours.
func GroupOf(worker, workers int) Group {
	const mostMembers = 32
	groups := min(workers, max(2, (workers+mostMembers-1)/mostMembers))
	firstOf := func(number int) int { return (number*workers + groups - 1) / groups }
	number := worker * groups / workers
	return Group{number, groups, firstOf(number+1) - firstOf(number)}
}

// Total adds up an update from each worker, to the bits that the combiner and a shard come to.
func Total(updates []Update) (total Update) {
	for first := 0; first < len(updates); {
		var sum Update
		end := first + GroupOf(first, len(updates)).Size
		for _, u := range updates[first:end] {
			sum.Add(u)
		}
		sum.Round()
		total.Add(sum)
		first = end
	}
	return total
}
