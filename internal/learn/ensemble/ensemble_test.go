package ensemble

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/learn"
)

func TestBinsAreAboutEqualAndCommonValuesKeepTheirOwn(t *testing.T) {
	r, x := rand.New(rand.NewPCG(1, 2)), make([]float32, 20_000)
	for i := range x[:10_000] {
		x[i] = float32(r.NormFloat64())
	}
	b := binNumbers(slices.Clone(x))
	cells, counts := make([]byte, len(x)), make([]int, b.count)
	b.put(cells, 1, x, make([]int32, len(x)))
	for i, bin := range cells {
		if counts[bin]++; x[i] > b.thresholds[bin] || bin > 0 && x[i] <= b.thresholds[bin-1] {
			t.Fatalf("%v is in bin %d", x[i], bin)
		}
	}
	slices.Sort(counts)
	if n := len(counts); n < 250 || n > 256 || counts[n-1] > 10_020 || counts[n-2] > 60 {
		t.Errorf("the bins hold %v", counts)
	}
	if few := binNumbers([]float32{3, 1, 1, 1, 2}); !slices.Equal(few.thresholds[:2], []float32{1.5, 2.5}) {
		t.Errorf("the thresholds are %v", few.thresholds)
	}
}

func TestExpIsNear(t *testing.T) {
	for x := float32(-79); x < 79; x += 0.0137 {
		if ratio := float64(exp(x)) / math.Exp(float64(x)); math.Abs(ratio-1) > 2e-5 {
			t.Fatalf("exp(%v) is off by the factor %v", x, ratio)
		}
	}
}

// The largest gradients, in one bin of more rows than a packed word can add up.
func TestHistogramsDoNotOverflow(t *testing.T) {
	const slabs = 5
	arena, err := learn.NewArena(3*slabs*slabRows, 2*slabs)
	if err != nil {
		t.Fatal(err)
	}
	row := binary.LittleEndian.AppendUint32(nil, 0x8001_ffff)
	tb := &table{bins: []binning{{count: 2}}, stride: 8, rows: 1 << 30, arena: arena}
	for range slabs {
		tb.slabs = append(tb.slabs, slab{cells: bytes.Repeat(append(row, 0, 0, 0, 0), slabRows), targets: make([]float32, slabRows)})
	}
	g := newGrower(tb, settings{leaves: 2, rate: 1, mostStep: 1})
	g.team, g.gradientUnit, g.hessianUnit = &learn.Team{Workers: 1}, 1, 1
	if _, err := g.grow(0); err != nil || g.nodes[0].sum != (sum{-math.MaxInt16 * slabs * slabRows, math.MaxUint16 * slabs * slabRows}) {
		t.Errorf("got %v, %v", g.nodes[0].sum, err)
	}
}

func TestPartitionKeepsTheOrderOfBothSides(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), new(parting)
	scattered := binSet{random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()}
	for _, length := range []int{slabRows, 2001} {
		cells := make([]byte, length, length+overread)
		for i := range cells {
			cells[i] = byte(random.IntN(256))
		}
		for _, count := range []int{0, 1, 4, 7, 255, 256, 259, sparseRows + 1, 1000, 1024, length} {
			for _, set := range []binSet{upTo(-1), upTo(100), upTo(255), scattered} {
				var rows, left, right []uint16
				for _, row := range slices.Sorted(slices.Values(random.Perm(length)[:count])) {
					if rows = append(rows, uint16(row)); set.has(cells[row]) == 1 {
						left = append(left, uint16(row))
					} else {
						right = append(right, uint16(row))
					}
				}
				p.set(set)
				const next = 0xffff // stands for the next node's rows
				for _, part := range []func([]uint16, *parting, []byte) int32{partitionGo, partition} {
					got := append(slices.Clone(rows), next)
					if lefts := part(got[:count], p, cells); int(lefts) != len(left) || !slices.Equal(got, slices.Concat(left, right, []uint16{next})) {
						t.Errorf("%d of %d rows, bins %x: %d go left, want %d", count, length, set, lefts, len(left))
					}
				}
			}
		}
	}
}

func TestACounterAddsEachRowToABinOfEachField(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, groups := range []int{1, 2, 3, 7} {
		stride := gradientBytes + groups*fieldGroup
		cells := make([]byte, countedRows*stride)
		for i := range cells {
			cells[i] = byte(random.IntN(256))
		}
		c, bins := counter{packed: make([][fieldGroup][256]int64, groups)}, slices.Repeat([]binning{{count: 256}}, groups*fieldGroup)
		got, want := make(histogram, 256*len(bins)+1), make(histogram, 256*len(bins)+1)
		for _, count := range []int{countedRows, 0, 1, 100} {
			var rows []uint16
			for _, row := range random.Perm(countedRows)[:count] {
				rows = append(rows, uint16(row))
				both := binary.LittleEndian.Uint32(cells[row*stride:])
				for f, bin := range cells[row*stride+gradientBytes : (row+1)*stride] {
					want[256*f+int(bin)] = want[256*f+int(bin)].plus(sum{int64(int16(both >> 16)), int64(uint16(both))})
				}
			}
			want[len(want)-1].g += int64(count)
			c.add(batch{cells, rows}, batch{}, stride)
		}
		if c.flush(got, bins); !slices.Equal(got, want) {
			t.Errorf("the histogram of %d groups is wrong", groups)
		}
	}
}

func TestEachFieldHasOneOwner(t *testing.T) {
	bins := []binning{{count: 256}, {count: 2}, {count: 3}, {count: 256}, {count: 40}}
	for workers := 1; workers < 9; workers++ {
		owned, next := cutFields(bins, workers), fieldRange{}
		for _, p := range owned {
			if p.firstField != next.endField || p.firstBin != next.endBin || p.endField <= p.firstField {
				t.Errorf("%d workers own %v", workers, owned)
			}
			next = p
		}
		if len(owned) > workers || len(owned) < min(workers, 2) || next.endField != len(bins) || next.endBin != 557 {
			t.Errorf("%d workers own %v", workers, owned)
		}
	}
}

// Sums of the most rows that are packed, and of one more, with the largest gradients.
func TestAHistogramReachesItsOwnerWhole(t *testing.T) {
	p := fieldRange{firstBin: 1, endBin: 3}
	for _, rows := range []int64{0, mostHeld, mostHeld + 1, 1 << 30} {
		sent := histogram{{1, 1}, {-math.MaxInt16 * rows, math.MaxUint16 * rows}, {math.MaxInt16 * rows, 0}, {rows, 0}}
		got := make(histogram, len(sent))
		rest := got.addFields(append(sent.appendFields(nil, p), 7), p)
		if !slices.Equal(got[1:], sent[1:]) || got[0] != (sum{}) || !slices.Equal(rest, []int64{7}) {
			t.Errorf("sent %v, got %v and %v", sent, got, rest)
		}
	}
}
