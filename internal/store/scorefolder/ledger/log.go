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
	read := map[uint64]bool{}
	for _, f := range request.Files.All() {
		read[snapshot.Partition(f.Stamp)] = true
	}
	for i, f := range l.files() {
		fate := &c.fates[i]
		ofTable := f.run.Table == snapshot.Table || storage.Within(string(f.Path), c.root.real)
		if fate.at != unlisted || fate.drop || !ofTable || snapshot.HasFile(c.root.listed(f.Path), f.Stamp) {
			continue
		}
		if read[f.Partition] {
			if err := c.checkFilter(f); err != nil {
				return err
			}
		}
		sameRows := f.run.Data == request.Run.Data && f.run.Where == request.Run.Where
		fate.drop = !snapshot.Partial || sameRows || request.Prune || read[f.Partition] || !snapshot.HasPartition(f.Partition)
		if !fate.drop {
			c.Gone.add(f.Path)
		}
	}
	return nil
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
