// Package trees is the scorer of decision trees: boosted ones, forests, and those of other programs.
//
// An [Ensemble] adds up the leaves that a row reaches. Trees of up to 256 leaves
// are sifted (sift.go): each split is put to hundreds of rows at once, as a
// comparison of bytes. Larger trees, and a few rows, are walked (walk.go).
package trees

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/model/metrics"
)

// Limits on a model, which keep a damaged file from taking all memory or stack.
const (
	MaxNodes   = 1 << 26
	MaxDepth   = 1 << 10
	MaxInputs  = 1 << 22
	MaxOutputs = 1 << 15
	// MaxCategory is the last of the whole numbers that a float32 can tell apart.
	MaxCategory = 1 << 24
)

// Leaf is the Input of a node that does not split.
const Leaf = -1

// A Node sends a row left if its input is at most Threshold or, given a Set, is a member of that.
type Node struct {
	Input     int32
	Threshold float32
	// Left and Right come after their parent. A leaf's Left is where its values begin.
	Left, Right int32
	// Cover is how much of the training data came this way.
	Cover float32
	// Set counts the tree's Sets from 1.
	Set int32
	// MissingLeft says where NaN goes.
	MissingLeft bool
}

// A Tree adds Width values to the scores from Output on. Its first node is the root.
type Tree struct {
	Output, Width int
	Nodes         []Node
	Sets          [][]int32 // each in rising order
	Values        []float32
}

// SetLeaf makes a node a leaf.
func (t *Tree) SetLeaf(node int, values ...float32) {
	t.Nodes[node] = Node{Input: Leaf, Left: int32(len(t.Values)), Cover: t.Nodes[node].Cover}
	t.Values = append(t.Values, values...)
}

// Split gives a node the test of split, with members if it is of a set, and two new children. It returns the left one.
func (t *Tree) Split(node int, split Node, members []int32) int {
	left := len(t.Nodes)
	split.Left, split.Right, split.Cover = int32(left), int32(left+1), t.Nodes[node].Cover
	if members != nil {
		t.Sets = append(t.Sets, slices.Compact(slices.Sorted(slices.Values(members))))
		split.Set = int32(len(t.Sets))
	}
	t.Nodes[node] = split
	t.Nodes = append(t.Nodes, Node{}, Node{})
	return left
}

// Scale multiplies the leaves' values.
func (t *Tree) Scale(factor float64) {
	for i, v := range t.Values {
		t.Values[i] = float32(float64(v) * factor)
	}
}

// child gives the node that x goes to from n.
func (t *Tree) child(n *Node, x float32) int32 {
	left := x <= n.Threshold
	if isMissing(x) {
		left = n.MissingLeft
	} else if n.Set > 0 {
		_, left = slices.BinarySearch(t.Sets[n.Set-1], categoryOf(x))
	}
	return n.Right + (n.Left-n.Right)*int32(bit(left))
}

func isMissing(x float32) bool { return math.Float32bits(x)<<1 > 0xff<<24 }

// categoryOf gives -1 for a number that is no category.
func categoryOf(x float32) int32 {
	if x >= 0 && x <= MaxCategory {
		return int32(x)
	}
	return -1
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// check refuses a tree that scoring could not follow.
func (t *Tree) check(inputs, outputs int) error {
	if len(t.Nodes) == 0 || t.Width < 1 || t.Output < 0 || t.Output+t.Width > outputs {
		return errors.New("it has no nodes, or adds to an output that the model lacks")
	}
	for _, set := range t.Sets {
		if !slices.IsSorted(set) || len(set) > 0 && (set[0] < 0 || set[len(set)-1] > MaxCategory) {
			return fmt.Errorf("it has a category that is not from 0 to %d", MaxCategory)
		}
	}
	depths := make([]int, len(t.Nodes))
	for i, n := range t.Nodes {
		switch {
		case i > 0 && depths[i] == 0:
			return fmt.Errorf("no node leads to node %d", i)
		case depths[i] > MaxDepth:
			return fmt.Errorf("it is deeper than the limit of %d", MaxDepth)
		case n.Input == Leaf && (n.Left < 0 || int(n.Left)+t.Width > len(t.Values)):
			return fmt.Errorf("leaf %d has no value", i)
		case n.Input == Leaf:
			continue
		case n.Input < 0 || int(n.Input) >= inputs:
			return fmt.Errorf("it reads input %d, and the model has %d", n.Input, inputs)
		case n.Set < 0 || int(n.Set) > len(t.Sets) || isMissing(n.Threshold):
			return fmt.Errorf("node %d has no usable test", i)
		}
		for _, child := range []int32{n.Left, n.Right} {
			if int(child) <= i || int(child) >= len(t.Nodes) || depths[child] != 0 {
				return fmt.Errorf("node %d leads to a node that is absent or reached twice", i)
			}
			depths[child] = depths[i] + 1
		}
	}
	if !metrics.Finite(t.Values) {
		return errors.New("a leaf's value is no number")
	}
	return nil
}

// An Ensemble is trees whose leaves are added to a base. It must not be changed once it has been used.
type Ensemble struct {
	Inputs int
	Base   []float32 // one for each output
	Trees  []Tree

	once    sync.Once
	program *program
}

// Check refuses an ensemble that is damaged or past the limits.
func (e *Ensemble) Check() error {
	switch {
	case e.Inputs < 1 || e.Inputs > MaxInputs || len(e.Base) < 1 || len(e.Base) > MaxOutputs:
		return fmt.Errorf("it has %d inputs and %d outputs, and the limits are 1 to %d and 1 to %d", e.Inputs, len(e.Base), MaxInputs, MaxOutputs)
	case e.Nodes() > MaxNodes:
		return fmt.Errorf("it has %d nodes, and the limit is %d", e.Nodes(), MaxNodes)
	case !metrics.Finite(e.Base):
		return errors.New("its base score is no number")
	}
	for i := range e.Trees {
		if err := e.Trees[i].check(e.Inputs, len(e.Base)); err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
	}
	return nil
}

// Nodes counts those of all trees.
func (e *Ensemble) Nodes() (n int) {
	for i := range e.Trees {
		n += len(e.Trees[i].Nodes)
	}
	return n
}
