package blocks

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/base/mix"
)

func TestPermutationVisitsEveryIndexOnce(t *testing.T) {
	for n := range int64(300) {
		p, seen := newPermutation(n, uint64(n)), make([]bool, n)
		for i := range n {
			seen[p.at(i)] = true
		}
		if slices.Contains(seen, false) {
			t.Fatalf("a permutation of %d misses an index", n)
		}
	}
}

// write shuffles examples 0..n-1, whose target is their number, from so many input splits.
func write(t *testing.T, dir string, n, splits, blocks int) (set Set) {
	t.Helper()
	pieces := make([][]Piece, blocks)
	for split := range splits {
		spiller := Shuffle{Dir: dir, Blocks: blocks}.NewSpiller()
		spiller.limit = 4000 // so that there are several spills
		for i := split; i < n; i += splits {
			e := Example{Key: mix.Hash(uint64(i)), Target: float32(i), Weight: 2, Features: binary.LittleEndian.AppendUint16(nil, uint16(i))}
			if err := spiller.Add(t.Context(), e); err != nil {
				t.Fatal(err)
			}
		}
		spilled, err := spiller.Close(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range spilled {
			pieces[p.Bucket] = append(pieces[p.Bucket], p)
		}
	}
	for _, bucket := range pieces {
		made, err := Shuffle{Dir: dir, Blocks: blocks, FeatureBytes: 2}.Pack(t.Context(), bucket)
		if err != nil {
			t.Fatal(err)
		}
		set = append(set, made...)
	}
	return set
}

func readEpoch(t *testing.T, dir string, set Set, seed uint64, batch int64) (order []float32) {
	t.Helper()
	r := NewReader(dir, set, 2, seed)
	defer r.Close()
	var b Batch
	for at, n := int64(0), set.Rows(); at < n; at += batch {
		if err := r.Read(t.Context(), &b, at, min(at+batch, n), n); err != nil {
			t.Fatal(err)
		}
		for i, target := range b.Targets {
			if float32(binary.LittleEndian.Uint16(b.Features[i])) != target || b.Weights[i] != 2 {
				t.Fatalf("example %v has features %v and weight %v", target, b.Features[i], b.Weights[i])
			}
		}
		order = append(order, b.Targets...)
	}
	return order
}

func TestBlocksDoNotDependOnSplits(t *testing.T) {
	if one, many := write(t, t.TempDir(), 1000, 1, 5), write(t, t.TempDir(), 1000, 7, 5); !slices.Equal(one, many) {
		t.Errorf("one split gives %v, and seven give %v", one, many)
	}
}

func TestAnEpochIsAShuffleFixedByItsSeed(t *testing.T) {
	const n = 1000
	dir := t.TempDir()
	set := write(t, dir, n, 3, 5)
	order := readEpoch(t, dir, set, 1, 64)
	for i, target := range slices.Sorted(slices.Values(order)) {
		if len(order) != n || target != float32(i) {
			t.Fatalf("example %d is missing or repeated", i)
		}
	}
	if !slices.Equal(order, readEpoch(t, dir, set, 1, 7)) {
		t.Error("the order depends on the batch size")
	}
	if slices.Equal(order, readEpoch(t, dir, set, 2, 64)) {
		t.Error("the order does not depend on the seed")
	}
	early := 0
	for _, target := range order[:200] {
		if target < n/2 {
			early++
		}
	}
	if early < 75 || early > 125 {
		t.Errorf("%d of the first 200 examples come from the first half of the input", early)
	}
}

func TestADamagedBlockIsReported(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"cut short": func(path string) error { return os.Truncate(path, 20) },
		"zeroed":    func(path string) error { return os.WriteFile(path, make([]byte, Bytes(10, 2)), 0o600) },
		"removed":   os.Remove,
	} {
		for _, mapped := range []bool{false, true} {
			dir := t.TempDir()
			set := write(t, dir, 10, 1, 1)
			if err := damage(filepath.Join(dir, set[0].Name)); err != nil {
				t.Fatal(err)
			}
			r := NewReader(dir, set, 2, 0)
			r.mapped = mapped
			if err := r.Read(t.Context(), &Batch{}, 0, 10, 10); !errors.Is(err, ErrDamaged) {
				t.Errorf("%s, mapped %v: got %v", name, mapped, err)
			}
		}
	}
}

func TestReadingAllocatesNothing(t *testing.T) {
	dir := t.TempDir()
	r := NewReader(dir, write(t, dir, 100, 1, 1), 2, 0)
	defer r.Close()
	var b Batch
	if n := testing.AllocsPerRun(10, func() {
		if err := r.Read(t.Context(), &b, 0, 32, 100); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("a batch takes %v allocations", n)
	}
}

func TestCacheDropsTheLeastRecentlyUsed(t *testing.T) {
	dir, c := t.TempDir(), cache{limit: 8}
	pathOf := func(content string) string { return filepath.Join(dir, contentName("block", []byte(content))) }
	for _, content := range []string{"aaaa", "bbbb", "aaaa", "cccc"} {
		if err := os.WriteFile(pathOf(content), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if data, err := c.get(t.Context(), pathOf(content)); err != nil || string(data) != content {
			t.Fatalf("got %q, %v", data, err)
		}
	}
	for content, want := range map[string]bool{"aaaa": true, "bbbb": false, "cccc": true} {
		if _, kept := c.touch(pathOf(content)); kept != want {
			t.Errorf("%s kept: %v", content, kept)
		}
	}
}
