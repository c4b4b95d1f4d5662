package trees

import "slices"

// A feature is an input on the path from the root, as in Lundberg, Erion and Lee's TreeSHAP.
type feature struct {
	input int32
	// absent is the share of the training data that comes this way, and present is 1 if the row does.
	absent, present float64
	// weight is that of the subsets with as many members as this feature's place in the path.
	weight float64
}

// An explainer adds up the exact Shapley values of one row.
type explainer struct {
	tree    *Tree
	x       []float32
	value   int // which of a leaf's values
	effects []float64
	// paths has the path of each node under way, one after another.
	paths []feature
}

// Explain adds to effects, by input, how far each moves one output of the row x from the mean over the training data.
func (e *Ensemble) Explain(effects []float64, x []float32, output int) {
	s := explainer{x: x, effects: effects}
	for i := range e.Trees {
		s.tree = &e.Trees[i]
		if s.value = output - s.tree.Output; s.value >= 0 && s.value < s.tree.Width {
			s.visit(0, nil, feature{input: Leaf, absent: 1, present: 1})
		}
	}
}

func (s *explainer) visit(node int32, parent []feature, last feature) {
	if last.absent == 0 && last.present == 0 {
		return
	}
	start := len(s.paths)
	s.paths = append(append(s.paths, parent...), last)
	path := s.paths[start:]
	extend(path)
	if n := &s.tree.Nodes[node]; n.Input == Leaf {
		value := float64(s.tree.Values[int(n.Left)+s.value])
		for i, f := range path[1:] {
			s.effects[f.input] += unwind(path, i+1, false) * (f.present - f.absent) * value
		}
	} else {
		s.split(n, path)
	}
	s.paths = s.paths[:start]
}

func (s *explainer) split(n *Node, path []feature) {
	earlier := feature{absent: 1, present: 1}
	if i := slices.IndexFunc(path, func(f feature) bool { return f.input == n.Input }); i >= 0 {
		earlier = path[i]
		unwind(path, i, true)
		path = path[:len(path)-1]
	}
	taken := s.tree.child(n, s.x[n.Input])
	other := n.Left + n.Right - taken
	share := 0.5
	if a, b := float64(s.tree.Nodes[taken].Cover), float64(s.tree.Nodes[other].Cover); a+b > 0 {
		share = a / (a + b)
	}
	s.visit(taken, path, feature{input: n.Input, absent: earlier.absent * share, present: earlier.present})
	s.visit(other, path, feature{input: n.Input, absent: earlier.absent * (1 - share)})
}

// extend counts the path's last feature into the weights.
func extend(path []feature) {
	last := len(path) - 1
	added, each := path[last], 1/float64(len(path))
	path[last].weight = float64(bit(last == 0))
	for i := last - 1; i >= 0; i-- {
		path[i+1].weight += added.present * path[i].weight * float64(i+1) * each
		path[i].weight *= added.absent * float64(last-i) * each
	}
}

// unwind gives the sum of the weights as they would be without one feature, and with remove takes it out.
func unwind(path []feature, at int, remove bool) (sum float64) {
	last, gone, length := len(path)-1, path[at], float64(len(path))
	carried := path[last].weight
	for i := last - 1; i >= 0; i-- {
		var weight float64
		if gone.present != 0 {
			weight = carried * (length / float64(i+1))
			carried = path[i].weight - weight*(gone.absent*float64(last-i)/length)
		} else {
			weight = path[i].weight * length / (gone.absent * float64(last-i))
		}
		if sum += weight; remove {
			path[i].weight = weight
		}
	}
	for i := at; remove && i < last; i++ {
		path[i].input, path[i].absent, path[i].present = path[i+1].input, path[i+1].absent, path[i+1].present
	}
	return sum
}
