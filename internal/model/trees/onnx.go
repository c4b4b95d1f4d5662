package trees

// onnxTrees collects the attributes of ONNX's TreeEnsembleRegressor.
type onnxTrees struct {
	trees, nodes, inputs, yes, no, missing []int64
	modes                                  []string
	values                                 []float32
	leafTrees, leafNodes, leafOutputs      []int64
	leafValues                             []float32
}

func (e *Ensemble) onnxAttributes() map[string]any {
	var o onnxTrees
	for i := range e.Trees {
		o.addTree(int64(i), &e.Trees[i])
	}
	if len(e.Trees) == 0 {
		o.addTree(0, &Tree{Width: 1, Nodes: []Node{{Input: Leaf}}, Values: []float32{0}})
	}
	return map[string]any{
		"n_targets":     len(e.Base),
		"nodes_treeids": o.trees, "nodes_nodeids": o.nodes, "nodes_featureids": o.inputs, "nodes_modes": o.modes,
		"nodes_values": o.values, "nodes_truenodeids": o.yes, "nodes_falsenodeids": o.no, "nodes_missing_value_tracks_true": o.missing,
		"target_treeids": o.leafTrees, "target_nodeids": o.leafNodes, "target_ids": o.leafOutputs, "target_weights": o.leafValues,
	}
}

// addTree writes a set as a chain of tests for equality, which all lead to the one left child.
func (o *onnxTrees) addTree(tree int64, t *Tree) {
	ids := make([]int64, len(t.Nodes)+1)
	for i, n := range t.Nodes {
		ids[i+1] = ids[i] + 1
		if n.Set > 0 {
			ids[i+1] = ids[i] + int64(len(t.Sets[n.Set-1]))
		}
	}
	for i, n := range t.Nodes {
		add := func(id int64, mode string, value float32, yes, no int64) {
			o.trees, o.nodes, o.inputs = append(o.trees, tree), append(o.nodes, id), append(o.inputs, int64(max(n.Input, 0)))
			o.modes, o.values = append(o.modes, mode), append(o.values, value)
			o.yes, o.no, o.missing = append(o.yes, yes), append(o.no, no), append(o.missing, int64(bit(n.MissingLeft)))
		}
		switch {
		case n.Input == Leaf:
			add(ids[i], "LEAF", 0, 0, 0)
			o.addLeaf(tree, ids[i], t.Output, t.Values[n.Left:][:t.Width])
		case n.Set == 0:
			add(ids[i], "BRANCH_LEQ", n.Threshold, ids[n.Left], ids[n.Right])
		default:
			for k, member := range t.Sets[n.Set-1] {
				no := ids[i] + int64(k) + 1
				if no == ids[i+1] {
					no = ids[n.Right]
				}
				add(ids[i]+int64(k), "BRANCH_EQ", float32(member), ids[n.Left], no)
			}
		}
	}
}

func (o *onnxTrees) addLeaf(tree, node int64, output int, values []float32) {
	for i, v := range values {
		if v != 0 || len(values) == 1 {
			o.leafTrees, o.leafNodes = append(o.leafTrees, tree), append(o.leafNodes, node)
			o.leafOutputs, o.leafValues = append(o.leafOutputs, int64(output+i)), append(o.leafValues, v)
		}
	}
}
