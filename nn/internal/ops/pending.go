package ops

import "github.com/gradbeam/gradbeam/nn/internal/plan"

func (Unary) Lower(*plan.Builder, []*plan.Var) []*plan.Var { plan.Failf("not written yet"); return nil }
func (Binary) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Where) Lower(*plan.Builder, []*plan.Var) []*plan.Var { plan.Failf("not written yet"); return nil }
func (Cast) Lower(*plan.Builder, []*plan.Var) []*plan.Var  { plan.Failf("not written yet"); return nil }
func (MatMul) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Conv) Lower(*plan.Builder, []*plan.Var) []*plan.Var { plan.Failf("not written yet"); return nil }
func (MaxPool) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (AveragePool) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (GlobalAveragePool) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (BatchNorm) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (LayerNorm) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Softmax) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Dropout) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Reduce) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Shape) Lower(*plan.Builder, []*plan.Var) []*plan.Var { plan.Failf("not written yet"); return nil }
func (Range) Lower(*plan.Builder, []*plan.Var) []*plan.Var { plan.Failf("not written yet"); return nil }
func (Identity) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Reshape) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Flatten) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Squeeze) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Unsqueeze) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Transpose) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Slice) Lower(*plan.Builder, []*plan.Var) []*plan.Var { plan.Failf("not written yet"); return nil }
func (Expand) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Gather) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
func (Concat) Lower(*plan.Builder, []*plan.Var) []*plan.Var {
	plan.Failf("not written yet")
	return nil
}
