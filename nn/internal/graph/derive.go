package graph

import "slices"

// Fork returns a graph with the same values and nodes but no outputs, to which
// more can be added without changing g.
func (g *Graph) Fork() *Graph {
	return &Graph{Inputs: slices.Clone(g.Inputs), Params: slices.Clone(g.Params), Nodes: slices.Clone(g.Nodes)}
}

// Prune removes the nodes that no output depends on.
func (g *Graph) Prune() {
	live := map[*Node]bool{}
	keep := func(values []*Value) {
		for _, v := range values {
			if v != nil {
				live[v.Node] = true
			}
		}
	}
	keep(g.Outputs)
	for _, n := range slices.Backward(g.Nodes) {
		if live[n] {
			keep(n.Inputs)
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *Node) bool { return !live[n] })
}

// Copies maps values of one graph to their counterparts in another.
type Copies map[*Value]*Value

// Of returns the counterparts of values. Constants are their own.
func (c Copies) Of(values []*Value) []*Value {
	copies := slices.Clone(values)
	for i, v := range values {
		if c[v] != nil {
			copies[i] = c[v]
		}
	}
	return copies
}

// CopyNode adds a node like n that reads in, and records its results in copies.
func (g *Graph) CopyNode(n *Node, in []*Value, copies Copies) {
	node := &Node{Name: n.Name, Op: n.Op, Inputs: in}
	for _, v := range n.Outputs {
		result := *v
		result.Node, copies[v] = node, &result
		node.Outputs = append(node.Outputs, &result)
	}
	g.Nodes = append(g.Nodes, node)
}

// Named returns every value that has a name, under each of its names.
func (g *Graph) Named() map[string]*Value {
	values := slices.Concat(g.Params, g.Inputs)
	for _, n := range g.Nodes {
		values = append(values, n.Outputs...)
	}
	named := map[string]*Value{}
	for _, v := range append(values, g.Outputs...) {
		for _, name := range v.Aliases {
			named[name] = v
		}
		named[v.Name] = v
	}
	delete(named, "")
	return named
}
