package ledger

import (
	"fmt"

	"github.com/gradbeam/gradbeam/io/storage"
)

// followLog finds the ledger's files in a snapshot. The log says all, so no file is looked at.
func (c *Changes) followLog(l *Ledger) {
	for i, f := range l.files() {
		c.fates[i] = fate{at: unlisted}
		at, found := c.request.Files.Find(c.root.listed(f.Path))
		if !found {
			continue
		}
		if c.place(i, at); c.request.Files.At(at).Stamp != f.Stamp {
			c.fates[i].drop, c.listed[at] = true, changed
		}
	}
}

// dropDead drops the scores of files that the table no longer has. A run that reads only some
// partitions leaves those of the others, since it would not score the files that replaced them.
func (c *Changes) dropDead(l *Ledger) error {
	request, snapshot := c.request, c.request.Snapshot
	read, kept := c.countLive(l)
	for i, f := range l.files() {
		ofTable := f.run.Table == snapshot.Table || storage.Within(string(f.Path), c.root.real)
		if !c.fates[i].untouched() || !ofTable || c.isLive(f) {
			continue
		}
		heir := snapshot.Heir(f.Partition)
		isRead, live := read[heir] > 0, snapshot.FilesIn(heir)
		if isRead {
			if err := c.checkFilter(f); err != nil {
				return err
			}
		}
		sameRows := f.run.Data == request.Run.Data && f.run.Where == request.Run.Where
		switch {
		case !snapshot.Partial, sameRows, request.Prune, live == 0:
			c.fates[i].drop = true
		case !isRead:
			c.Gone.add(f.Path)
		case read[heir]+kept[heir] < live:
			return &RewriteError{string(f.Path)}
		default:
			c.fates[i].drop = true
		}
	}
	return nil
}

// untouched reports whether a file is not read, and so far keeps its scores.
func (f fate) untouched() bool { return f.at == unlisted && !f.drop }

func (c *Changes) isLive(f scoredFile) bool {
	return c.request.Snapshot.HasFile(c.root.listed(f.Path), f.Stamp)
}

// countLive counts, by partition, the live files that the run reads, and the others that have scores.
// Partition 0 is the whole table.
func (c *Changes) countLive(l *Ledger) (read, kept map[uint64]int) {
	read, kept = map[uint64]int{}, map[uint64]int{}
	for _, f := range c.request.Files.All() {
		read[c.request.Snapshot.Partition(f.Stamp)]++
	}
	all := 0
	for i, f := range l.files() {
		if c.fates[i].untouched() && c.isLive(f) {
			kept[f.Partition]++
			all++
		}
	}
	read[0], kept[0] = c.request.Files.Len(), all
	return read, kept
}

// A RewriteError says that the rows of a dead file may now be in files that a run reads, or in
// files that it leaves unscored. Keeping their scores could double them, and dropping could lose them.
type RewriteError struct{ File string }

func (e *RewriteError) Error() string {
	return fmt.Sprintf("the output has the scores of %s, which the table has since changed or replaced, "+
		"and this run reads only some of the files that may now hold its rows", e.File)
}

// A FilterError says that a run wants other rows of a file than those whose scores the folder holds.
type FilterError struct{ File, Was, Now string }

func (e *FilterError) Error() string {
	rows := func(condition string) string {
		if condition == "" {
			return "all the rows"
		}
		return "the rows where " + condition
	}
	return fmt.Sprintf("the output has the scores of %s in %s, and this run takes %s", rows(e.Was), e.File, rows(e.Now))
}

// checkFilter allows any other filter that picks only whole files.
func (c *Changes) checkFilter(f scoredFile) error {
	now := c.request.Run
	if c.request.Rescore || f.run.Where == now.Where || !f.run.FiltersRows && !now.FiltersRows {
		return nil
	}
	return &FilterError{string(f.Path), f.run.Where, now.Where}
}

func (c *Changes) checkFilters(l *Ledger) error {
	for i, f := range l.files() {
		if c.fates[i].at == unlisted {
			continue
		}
		if err := c.checkFilter(f); err != nil {
			return err
		}
	}
	return nil
}
