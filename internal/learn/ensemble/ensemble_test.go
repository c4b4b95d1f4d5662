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
	random, rights, goLeft := rand.New(rand.NewPCG(1, 2)), new([slabRows]uint16), new(sides)
	cells := make([]byte, slabRows)
	for i := range cells {
		cells[i] = byte(random.IntN(255))
	}
	for _, count := range []int{0, 1, 4, 7, 255, 256, 259, 1000, slabRows} {
		for _, last := range []int{-1, 100, 255} {
			var rows, left, right []uint16
			for _, row := range random.Perm(slabRows)[:count] {
				if rows = append(rows, uint16(row)); int(cells[row]) <= last {
					left = append(left, uint16(row))
				} else {
					right = append(right, uint16(row))
				}
			}
			goLeft.set(new(upTo(last)))
			if got := partition(rows, rights, cells, goLeft); int(got) != len(left) || !slices.Equal(rows, append(left, right...)) {
				t.Errorf("%d rows, up to bin %d: %d go left, want %d", count, last, got, len(left))
			}
		}
	}
}
