package trees

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const testInputs = 5

var nan = float32(math.NaN())

// randomTree splits inputs 0 to 2 as numbers and the others as categories.
func randomTree(r *rand.Rand, leaves, output, width int) Tree {
	t := Tree{Output: output, Width: width, Nodes: []Node{{Cover: 1000}}}
	open := []int{0}
	for len(open) < leaves {
		at, test := r.IntN(len(open)), Node{Input: r.Int32N(testInputs), Threshold: float32(r.IntN(700)-350) / 100, MissingLeft: r.IntN(2) == 0}
		var members []int32
		for range bit(test.Input > 2) * (1 + r.IntN(4)) {
			members = append(members, r.Int32N(9))
		}
		left, cover := t.Split(open[at], test, members), t.Nodes[open[at]].Cover
		t.Nodes[left].Cover = cover * (0.1 + 0.8*r.Float32())
		t.Nodes[left+1].Cover = cover - t.Nodes[left].Cover
		open = append(open, left+1)
		open[at] = left
	}
	for _, leaf := range open {
		t.SetLeaf(leaf)
		for range width {
			t.Values = append(t.Values, r.Float32()-0.5)
		}
	}
	return t
}

func randomRow(r *rand.Rand) (x []float32) {
	odd := []float32{nan, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.Copysign(0, -1)), -1, 1e9}
	for input := range testInputs {
		switch {
		case r.IntN(8) == 0:
			x = append(x, odd[r.IntN(len(odd))])
		case input > 2:
			x = append(x, float32(r.IntN(11)))
		default:
			x = append(x, float32(r.IntN(700)-350)/100)
		}
	}
	return x
}

// expected is the mean of a tree's value over the training data, where only the inputs in known are x's.
func (t *Tree) expected(node int32, x []float32, known, value int) float64 {
	n := t.Nodes[node]
	if n.Input == Leaf {
		return float64(t.Values[int(n.Left)+value])
	}
	if known>>n.Input&1 == 0 {
		l, r := float64(t.Nodes[n.Left].Cover), float64(t.Nodes[n.Right].Cover)
		return (l*t.expected(n.Left, x, known, value) + r*t.expected(n.Right, x, known, value)) / (l + r)
	}
	v := x[n.Input]
	isMember := func(m int32) bool { return float32(m) == v }
	if math.IsNaN(float64(v)) && n.MissingLeft || n.Set == 0 && v <= n.Threshold || n.Set > 0 && slices.ContainsFunc(t.Sets[n.Set-1], isMember) {
		return t.expected(n.Left, x, known, value)
	}
	return t.expected(n.Right, x, known, value)
}

func checkScores(t *testing.T) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	e := &Ensemble{Inputs: testInputs, Base: []float32{1, -1}}
	for i, leaves := range []int{1, 2, 31, 255, 256, 256, 256, 256, 256, 256, 256, 256, 257, 600} {
		e.Trees = append(e.Trees, randomTree(r, leaves, i%2, 1))
	}
	e.Trees = append(e.Trees, randomTree(r, 20, 0, 2))
	if err := e.Check(); err != nil {
		t.Fatal(err)
	}
	for _, count := range []int{1, 30, blockRows + 101} {
		var rows [][]float32
		var want []float32
		for range count {
			x, sums := randomRow(r), slices.Clone(e.Base)
			for _, tree := range e.Trees {
				for value := range tree.Width {
					sums[tree.Output+value] += float32(tree.expected(0, x, -1, value))
				}
			}
			rows, want = append(rows, x), append(want, sums...)
		}
		got := e.Score(count, func(dst []float32, input, first int) {
			for i := range dst {
				dst[i] = rows[first+i][input]
			}
		})
		if !slices.Equal(got, want) {
			t.Errorf("%d rows: got %.4v, want %.4v", count, got[:2], want[:2])
		}
	}
	if e.program.sieves[4] == nil || !slices.ContainsFunc(e.program.columns, func(c column) bool { return len(c.thresholds) > planeRanks }) {
		t.Error("no full tree was sifted, or no input took two planes")
	}
}

func useSift(t *testing.T, routine func(leaves, planes []byte, steps []step)) {
	before := sift
	t.Cleanup(func() { sift = before })
	sift = routine
}

// siftGo is the loop that the vector routines equal.
func siftGo(leaves, planes []byte, steps []step) {
	clear(leaves)
	for _, s := range steps {
		for row, leaf := range leaves {
			if leaf == byte(s[1]) && int8(planes[int(s[0])+row]) > int8(s[3]) {
				leaves[row] = byte(s[2])
			}
		}
	}
}

func TestEveryWayOfScoringFollowsTheTrees(t *testing.T) {
	for name, routine := range map[string]func([]byte, []byte, []step){"walk": nil, "go": siftGo, "best": sift} {
		t.Run(name, func(t *testing.T) {
			useSift(t, routine)
			checkScores(t)
		})
	}
}

func TestExplanationsAreShapleyValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	factorial := []float64{1, 1, 2, 6, 24, 120}
	for range 50 {
		tree, x := randomTree(r, 1+r.IntN(40), 0, 2), randomRow(r)
		got := make([]float64, testInputs)
		(&Ensemble{Trees: []Tree{tree}}).Explain(got, x, 1)
		for input := range testInputs {
			want := 0.0
			for known := range 1 << testInputs {
				if n := bits.OnesCount(uint(known)); known>>input&1 == 0 {
					gain := tree.expected(0, x, known|1<<input, 1) - tree.expected(0, x, known, 1)
					want += gain * factorial[n] * factorial[testInputs-n-1] / factorial[testInputs]
				}
			}
			if math.Abs(got[input]-want) > 1e-9 {
				t.Fatalf("input %d of %v has the effect %v, want %v", input, x, got[input], want)
			}
		}
	}
}

func TestDamagedTreesAreRefused(t *testing.T) {
	for want, damage := range map[string]func(*Tree){
		"reached twice": func(t *Tree) { t.Nodes[0].Right = 0 },
		"reads input":   func(t *Tree) { t.Nodes[0].Input = testInputs },
		"has no value":  func(t *Tree) { t.Values = nil },
		"is no number":  func(t *Tree) { t.Values[0] = nan },
		"an output":     func(t *Tree) { t.Output = 1 },
		"deeper": func(t *Tree) {
			for range MaxDepth + 1 {
				left := t.Split(len(t.Nodes)-1, Node{}, nil)
				t.SetLeaf(left, 0)
				t.SetLeaf(left+1, 0)
			}
		},
	} {
		tree := randomTree(rand.New(rand.NewPCG(5, 6)), 4, 0, 1)
		damage(&tree)
		if err := (&Ensemble{Inputs: testInputs, Base: []float32{0}, Trees: []Tree{tree}}).Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParseTrees(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 8))
	f.Add(AppendTrees(nil, []Tree{randomTree(r, 6, 0, 1), randomTree(r, 3, 0, 2)}))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := ParseTrees(data)
		e := &Ensemble{Inputs: testInputs, Base: []float32{0, 0}, Trees: parsed}
		if err != nil || e.Check() != nil {
			return
		}
		if !bytes.Equal(AppendTrees(nil, parsed), data) {
			t.Error("the trees are written otherwise than they were read")
		}
		e.Score(40, func(dst []float32, _, _ int) { clear(dst) })
		e.Explain(make([]float64, testInputs), make([]float32, testInputs), 0)
	})
}
