package imported

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/nn"
)

// onnxNodes is the splits of any of ONNX's three operators of trees, with each child as its place in these lists.
// Leaf i is ^i.
type onnxNodes struct {
	inputs, yes, no, missingYes []int64
	modes                       []string
	thresholds                  []float32
	members                     map[int64][]float32
	roots                       []int64
	// leaves has the outputs that each adds to, and what.
	leaves [][]addend
}

type addend struct {
	output int64
	value  float32
}

var onnxModes = []string{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER"}

func treeEnsemble(o operands) (value, kernel, error) {
	a := o.attributes
	nodes := onnxNodes{
		inputs: get[[]int64](a, "nodes_featureids"), yes: slices.Clone(get[[]int64](a, "nodes_truenodeids")),
		no: slices.Clone(get[[]int64](a, "nodes_falsenodeids")), missingYes: get[[]int64](a, "nodes_missing_value_tracks_true"),
		thresholds: o.numbers("nodes_values", "nodes_values_as_tensor", "nodes_splits"),
	}
	read := nodes.readListed
	if a["tree_roots"] != nil {
		read = nodes.readRooted
	}
	if err := read(o); err != nil {
		return value{}, nil, err
	}
	outputs, base := cmp.Or(o.classes(), int(get[int64](a, "n_targets"))), o.numbers("base_values", "base_values_as_tensor")
	used, positive := map[int64]bool{}, true
	for _, added := range slices.Concat(nodes.leaves...) {
		used[added.output], positive = true, positive && added.value >= 0
	}
	// Of two classes, one may have all the weights, which then count for the second.
	single := o.classes() == 2 && len(used) == 1
	if single {
		outputs, base = 1, base[len(base)/2*bit(used[1]):]
	}
	if outputs < 1 || outputs > trees.MaxOutputs {
		return value{}, nil, fmt.Errorf("it has %d outputs, and the limits are 1 to %d", outputs, trees.MaxOutputs)
	}
	e := &trees.Ensemble{Inputs: o.in[0].width, Base: make([]float32, outputs)}
	copy(e.Base, base)
	if err := cmp.Or(nodes.build(e, single), aggregate(e, a["aggregate_function"]), e.Check()); err != nil {
		return value{}, nil, err
	}
	return finish(o, outputs, positive, func(y []float32, in [][]float32) {
		copy(y, e.Score(len(y)/outputs, func(dst []float32, input, first int) {
			for row := range dst {
				dst[row] = in[0][(first+row)*e.Inputs+input]
			}
		}))
	})
}

func aggregate(e *trees.Ensemble, function any) error {
	switch function {
	case nil, "SUM", int64(1):
	case "AVERAGE", int64(0):
		for i := range e.Trees {
			e.Trees[i].Scale(1 / float64(len(e.Trees)))
		}
	default:
		return fmt.Errorf("its aggregate_function %v is not supported", function)
	}
	return nil
}

func (n *onnxNodes) sameLengths(others ...int) bool {
	lengths := append(others, len(n.inputs), len(n.yes), len(n.no), len(n.modes), len(n.thresholds), cmp.Or(len(n.missingYes), len(n.yes)))
	return slices.Min(lengths) == slices.Max(lengths)
}

// readListed reads the older operators, in which leaves are nodes too and all go by their tree and number.
func (n *onnxNodes) readListed(o operands) error {
	a, prefix := o.attributes, "target_"
	if o.classes() > 0 {
		prefix = "class_"
	}
	n.modes = get[[]string](a, "nodes_modes")
	treeOf, ids := get[[]int64](a, "nodes_treeids"), get[[]int64](a, "nodes_nodeids")
	leafTrees, leafIDs, outputs := get[[]int64](a, prefix+"treeids"), get[[]int64](a, prefix+"nodeids"), get[[]int64](a, prefix+"ids")
	weights := o.numbers(prefix+"weights", prefix+"weights_as_tensor")
	if !n.sameLengths(len(treeOf), len(ids)) || len(leafTrees) != len(weights) || len(leafIDs) != len(weights) || len(outputs) != len(weights) {
		return errMisfit
	}
	places := make(map[[2]int64]int64, len(ids))
	for i, id := range ids {
		place := int64(i)
		if n.modes[i] == "LEAF" {
			place, n.leaves = ^int64(len(n.leaves)), append(n.leaves, nil)
		}
		if places[[2]int64{treeOf[i], id}] = place; i == 0 || treeOf[i] != treeOf[i-1] {
			n.roots = append(n.roots, place)
		}
	}
	find := func(tree, id int64) int64 {
		if place, found := places[[2]int64{tree, id}]; found {
			return place
		}
		return math.MaxInt32
	}
	for i, tree := range treeOf {
		n.yes[i], n.no[i] = find(tree, n.yes[i]), find(tree, n.no[i])
	}
	for i, weight := range weights {
		leaf := ^find(leafTrees[i], leafIDs[i])
		if leaf < 0 {
			return errors.New("it has a weight for a node that is no leaf")
		}
		n.leaves[leaf] = append(n.leaves[leaf], addend{outputs[i], weight})
	}
	return nil
}

// readRooted reads TreeEnsemble, whose splits and leaves are lists of their own.
func (n *onnxNodes) readRooted(o operands) error {
	a := o.attributes
	yesIsLeaf, noIsLeaf := get[[]int64](a, "nodes_trueleafs"), get[[]int64](a, "nodes_falseleafs")
	outputs, weights, members := get[[]int64](a, "leaf_targetids"), o.numbers("leaf_weights"), o.numbers("membership_values")
	n.roots, n.members = get[[]int64](a, "tree_roots"), map[int64][]float32{}
	for i, mode := range get[nn.Tensor](a, "nodes_modes").Ints {
		if outside(mode, onnxModes) {
			return errMisfit
		}
		if n.modes = append(n.modes, onnxModes[mode]); n.modes[i] == "BRANCH_MEMBER" {
			end := slices.IndexFunc(members, isNaN)
			if end < 0 {
				end = len(members)
			}
			n.members[int64(i)], members = members[:end], members[min(end+1, len(members)):]
		}
	}
	if !n.sameLengths(len(yesIsLeaf), len(noIsLeaf)) || len(outputs) != len(weights) {
		return errMisfit
	}
	for i := range n.yes {
		n.yes[i], n.no[i] = n.yes[i]^-yesIsLeaf[i], n.no[i]^-noIsLeaf[i]
	}
	for i, weight := range weights {
		n.leaves = append(n.leaves, []addend{{outputs[i], weight}})
	}
	return nil
}

// build adds the trees to e. With single, all weights are for its one output.
func (n *onnxNodes) build(e *trees.Ensemble, single bool) error {
	// A leaf may be shared, and a split may not: budget bounds the work on a damaged file.
	budget, values := 2*(len(n.yes)+len(n.roots)), 0
	for i, root := range n.roots {
		// Each leaf first holds its own number, since the tree's outputs are not known until all are seen.
		var leaves [][]addend
		t, err := rebuild(0, 1, root, func(id int64) (node, error) {
			if budget--; budget < 0 {
				return node{}, errors.New("it is in several trees")
			}
			if id >= 0 {
				return n.split(id)
			}
			if outside(^id, n.leaves) {
				return node{}, errNoSuchNode
			}
			leaves = append(leaves, n.leaves[^id])
			return node{values: []float32{0}}, nil
		})
		if err == nil {
			err = fillLeaves(&t, leaves, len(e.Base), single, trees.MaxNodes*4-values)
		}
		if err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
		e.Trees, values = append(e.Trees, t), values+len(t.Values)
	}
	return nil
}

// fillLeaves gives a tree's leaves, in their order, their values for the outputs that any of them has.
func fillLeaves(t *trees.Tree, leaves [][]addend, outputs int, single bool, mostValues int) error {
	first, last := int64(outputs-1), int64(0)
	for _, added := range slices.Concat(leaves...) {
		if !single && (added.output < 0 || added.output >= int64(outputs)) {
			return fmt.Errorf("it adds to output %d of %d", added.output, outputs)
		}
		first, last = min(first, added.output), max(last, added.output)
	}
	if single || last < first {
		first, last = 0, 0
	}
	t.Output, t.Width = int(first), int(last-first+1)
	if len(leaves)*t.Width > mostValues {
		return errors.New("the leaves have more values than the limit")
	}
	t.Values = make([]float32, len(leaves)*t.Width)
	for i, n := range t.Nodes {
		if n.Input != trees.Leaf {
			continue
		}
		t.Nodes[i].Left *= int32(t.Width)
		for _, added := range leaves[n.Left] {
			t.Values[int(t.Nodes[i].Left)+int(min(added.output, last)-first)*bit(!single)] += added.value
		}
	}
	return nil
}

func (n *onnxNodes) split(id int64) (s node, err error) {
	if outside(id, n.yes) {
		return s, errNoSuchNode
	}
	mode, t := n.modes[id], n.thresholds[id]
	missingYes := n.missingYes != nil && n.missingYes[id] != 0 || mode == "BRANCH_NEQ"
	s = node{test: trees.Node{Input: narrow(n.inputs[id]), Threshold: t, MissingLeft: missingYes}, left: n.yes[id], right: n.no[id]}
	members := n.members[id]
	switch mode {
	case "BRANCH_LEQ", "BRANCH_GT", "BRANCH_MEMBER":
	case "BRANCH_LT", "BRANCH_GTE":
		s.test.Threshold = below(t)
	case "BRANCH_NEQ":
		members = []float32{t}
	case "BRANCH_EQ":
		// Converters write a set as a chain of these, which all lead to one node.
		members = []float32{t}
		for at := s.right; !outside(at, n.yes) && n.modes[at] == mode && n.inputs[at] == n.inputs[id] && n.yes[at] == s.left; at = s.right {
			members, s.right, n.modes[at] = append(members, n.thresholds[at]), n.no[at], "reached twice"
			s.test.MissingLeft = s.test.MissingLeft || n.missingYes != nil && n.missingYes[at] != 0
		}
	default:
		return s, fmt.Errorf("its mode is %q", mode)
	}
	for _, member := range members {
		if !(member >= 0 && member <= trees.MaxCategory) || member != float32(int32(member)) {
			return s, fmt.Errorf("it tests for %v, and a category must be a whole number from 0 to %d", member, trees.MaxCategory)
		}
		s.members, s.test.Threshold = append(s.members, int32(member)), 0
	}
	if mode == "BRANCH_GT" || mode == "BRANCH_GTE" || mode == "BRANCH_NEQ" {
		s.left, s.right, s.test.MissingLeft = s.right, s.left, !s.test.MissingLeft
	}
	return s, nil
}
