package main

import (
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var writeStoredScores = flag.Bool("write-stored-scores", false, "make testdata/scores-format-1, which is done once for each format")

// Every release must take up the folders that earlier ones left.
func TestAStoredFolderOfScoresIsCarriedOn(t *testing.T) {
	stored, err := filepath.Abs("testdata/scores-format-1")
	d := newDesk(t)
	d.check(err)
	here, err := os.Getwd()
	d.check(err)
	const ledgerPath, portable = "scores/_ledger/ledger.jsonl", "/shop"
	move := func(from, to string) {
		rejects, _ := filepath.Glob("scores/_rejects/*")
		for _, path := range append(rejects, ledgerPath, "scores/_SUCCESS") {
			d.write(path, strings.ReplaceAll(d.read(path), from, to))
		}
	}
	for name, rows := range map[string]string{"a": customers("a1", "a2") + "short\n", "b": customers("b1") + "short\n", "c": customers("c1")} {
		d.write("in/"+name+".csv", rows)
		d.check(os.Chtimes("in/"+name+".csv", time.Time{}, time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)))
	}
	if *writeStoredScores {
		d.ok(nightly)
		move(here, portable)
		d.check(os.CopyFS(stored, os.DirFS("scores")))
		return
	}
	d.check(os.CopyFS("scores", os.DirFS(stored)))
	move(portable, here)
	d.ok(nightly)
	d.equal(d.lastRun(), "scored 0, unchanged 3, dropped 0, holds 4")

	d.retrain()
	d.write("in/b.csv", customers("b2"))
	d.write("in/d.csv", customers("d1"))
	d.ok(nightly)
	d.equal(d.lastRun(), "scored 2, unchanged 2, dropped 1, holds 5")
	d.equal(d.scores(), "[a1=0.5 a2=0.5 b2=0.73 c1=0.5 d1=0.73]")
	d.equal(d.success("scores").Rejects, 1)
}

// npy returns a file of NumPy's format, version 1.
func npy(descr, shape, data string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s}\n", descr, shape)
	return string(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))) + header + data
}

func TestAChangeToAnArrayBesideTheDataIsSeen(t *testing.T) {
	d := newDesk(t)
	d.write("in/X.npy", npy("[('more', '|u1', (2,)), ('calls', '|u1'), ('months', '|u1'), ('plan', '|S3')]", "(2,)", strings.Repeat("..\x01\x00pro", 2)))
	d.write("in/id.npy", npy("'|S2'", "(2,)", "a1a2"))
	d.ok(nightly)
	d.contains(d.ok(nightly).stdout, "Nothing new to score")
	d.write("in/id.npy", npy("'|S2'", "(2,)", "b1b2"))
	d.check(os.Chtimes("in/id.npy", time.Time{}, time.Now().Add(-time.Hour)))
	d.ok(nightly)
	d.equal(d.ids("scores"), "[b1 b2]")
}
