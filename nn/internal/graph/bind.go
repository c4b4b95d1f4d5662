package graph

import "github.com/gradbeam/gradbeam/nn/internal/plan"

var roles = [...]plan.Role{Dense: plan.Trained, Rows: plan.TrainedByRow, Statistic: plan.Statistic, Frozen: plan.Untrained}

// Bind is the first pass of every plan. It lowers each node to kernel calls for
// the shapes of the builder's inputs, computing shape arithmetic on the way.
func (g *Graph) Bind(b *plan.Builder) { b.SetOutputs(g.Lower(b, g.Outputs...)) }

// Lower lowers all nodes, and returns the variables that hold the wanted values.
func (g *Graph) Lower(b *plan.Builder, wanted ...*Value) []*plan.Var {
	return varsOf(b, g.LowerAll(b), wanted)
}

// LowerAll lowers all nodes, and returns the variable of each value.
func (g *Graph) LowerAll(b *plan.Builder) map[*Value]*plan.Var {
	bound := map[*Value]*plan.Var{}
	for i, v := range g.Inputs {
		bound[v] = b.Input(i, v.DType)
	}
	for _, v := range g.Params {
		bound[v] = b.Weight(v.Param.Offset, v.Param.Shape, roles[v.Param.Kind])
	}
	g.lowerNodes(b, bound)
	b.SetOrigin("")
	return bound
}

// Call lowers a graph that has no parameters, such as the body of a loop, on the
// variables in, and returns its outputs.
func (g *Graph) Call(b *plan.Builder, in []*plan.Var) []*plan.Var {
	bound := map[*Value]*plan.Var{}
	for i, v := range g.Inputs {
		bound[v] = in[i]
	}
	g.lowerNodes(b, bound)
	return varsOf(b, bound, g.Outputs)
}

func (g *Graph) lowerNodes(b *plan.Builder, bound map[*Value]*plan.Var) {
	for _, n := range g.Nodes {
		b.SetOrigin(n.String())
		for i, v := range n.Op.Lower(b, varsOf(b, bound, n.Inputs)) {
			bound[n.Outputs[i]] = v
		}
	}
}

func varsOf(b *plan.Builder, bound map[*Value]*plan.Var, values []*Value) []*plan.Var {
	vars := make([]*plan.Var, len(values))
	for i, v := range values {
		if v != nil && bound[v] == nil {
			if v.Const == nil {
				plan.Failf("value %q is not in the graph", v.Name)
			}
			bound[v] = b.Constant(*v.Const)
		}
		vars[i] = bound[v]
	}
	return vars
}
