package ops

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Resize (x, [scales], [sizes]) interpolates x to other sizes. It takes one of
// scales and sizes, with an entry for each of Axes. The fields are ONNX's
// attributes, with its values. It does not crop, so it has no input roi.
type Resize struct {
	Mode           string // nearest, linear or cubic
	Coordinates    string // coordinate_transformation_mode
	Rounding       string // nearest_mode
	Aspect         string // keep_aspect_ratio_policy
	Axes           []int  // nil for all
	CubicA         float32
	Antialias      bool
	ExcludeOutside bool
}

func init() { register(Resize{}) }

// Types implements graph.Op.
func (Resize) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f|fi", 'f') }

// Lower implements graph.Op. It resizes one axis after another.
func (op Resize) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x := in[0]
	for _, s := range op.stretches(b, in) {
		if !(s.scale > 0 && s.scale*float64(s.from) <= maxPicks) || s.from == 0 {
			plan.Failf("cannot resize axis %d of shape %v by %v", s.axis, x.Shape, s.scale)
		}
		switch {
		case s.scale == 1:
		case op.Coordinates == "align_corners" && math.Abs(s.scale*float64(s.from)-float64(s.to)) > 1e-3:
			// Implementations of ONNX disagree on whether that length is rounded.
			plan.Failf("align_corners is not supported with a scale of %v on a length of %d (give sizes)", float32(s.scale), s.from)
		case op.Mode == "nearest":
			x = pickAlong(b, x, s.axis, s.to, func(i int) int { return s.clamp(op.round(op.source(s, i))) })
		default:
			x = op.interpolate(b, x, s)
		}
	}
	return vars(x)
}

// A stretch is the change to one axis. Its length to is from*scale, rounded.
type stretch struct {
	axis, from, to int
	scale          float64
}

func (s stretch) clamp(i int) int { return min(max(i, 0), s.from-1) }

func (op Resize) stretches(b *plan.Builder, in []*plan.Var) []stretch {
	x, axes, given := in[0], op.Axes, optional(in, 1)
	if axes == nil {
		axes = identityPerm(x.Rank())
	}
	if given == nil || given.Size() == 0 {
		given = optional(in, 2)
	}
	if given == nil || given.Size() != len(axes) || len(axes) == 0 {
		plan.Failf("it needs a scale or a size for each of axes %v", axes)
	}
	axisSet(axes, x.Rank())
	values, list, scales := b.Value(given), make([]stretch, len(axes)), make([]float64, len(axes))
	for i, axis := range axes {
		s := stretch{axis: axisOf(axis, x.Rank())}
		if s.from = x.Shape[s.axis]; given.DType == tensor.Float32 {
			s.scale, s.to = float64(values.Floats[i]), int(values.Floats[i]*float32(s.from))
		} else {
			s.scale, s.to = float64(values.Ints[i])/float64(s.from), int(values.Ints[i])
		}
		list[i], scales[i] = s, s.scale
	}
	if given.DType == tensor.Int64 && op.Aspect != "stretch" {
		scale := either(op.Aspect == "not_larger", slices.Min(scales), slices.Max(scales))
		for i, s := range list {
			list[i].scale, list[i].to = scale, int(scale*float64(s.from)+0.5)
		}
	}
	return list
}

// source returns where position i of the result lies in the input.
func (op Resize) source(s stretch, i int) float64 {
	at, from, to := float64(i), float64(s.from), float64(s.to)
	switch {
	case op.Coordinates == "asymmetric":
		return at / s.scale
	case s.to == 1 && (op.Coordinates == "align_corners" || op.Coordinates == "pytorch_half_pixel"):
		return 0
	case op.Coordinates == "align_corners":
		return at * (from - 1) / (to - 1)
	case op.Coordinates == "half_pixel_symmetric":
		return (from-to/s.scale)/2 + (at+0.5)/s.scale - 0.5
	}
	return (at+0.5)/s.scale - 0.5
}

func (op Resize) round(at float64) int {
	switch op.Rounding {
	case "floor":
		return int(math.Floor(at))
	case "ceil":
		return int(math.Ceil(at))
	case "round_prefer_ceil":
		return int(math.Floor(at + 0.5))
	}
	return int(math.Ceil(at - 0.5))
}

// interpolate gathers the neighbours of each position, and takes their weighted sum.
func (op Resize) interpolate(b *plan.Builder, x *plan.Var, s stretch) *plan.Var {
	zoom := either(op.Antialias, min(s.scale, 1), 1) // antialiasing widens the filter
	reach := int(min(math.Ceil(either(op.Mode == "cubic", 2.0, 1)/zoom), maxPicks))
	taps := 2 * reach
	neighbour := func(k int) int { return int(math.Floor(op.source(s, k%s.to))) - reach + 1 + k/s.to }
	picked := pickAlong(b, x, s.axis, taps*s.to, func(k int) int { return s.clamp(neighbour(k)) })

	weights, totals := make([]float32, taps*s.to), make([]float32, s.to)
	for k := range weights {
		if j := neighbour(k); j == s.clamp(j) || !op.ExcludeOutside {
			weights[k] = float32(op.filter(math.Abs(float64(j)-op.source(s, k%s.to)) * zoom))
			totals[k%s.to] += weights[k]
		}
	}
	for k := range weights {
		weights[k] /= totals[k%s.to]
	}

	outer, inner := tensor.Size(x.Shape[:s.axis]), tensor.Size(x.Shape[s.axis+1:])
	terms := binary(b, Mul, b.Reshape(picked, outer, taps, s.to, inner), b.Reshape(b.Constant(tensor.Vector(weights...)), taps, s.to, 1))
	shape := slices.Clone(x.Shape)
	shape[s.axis] = s.to
	return b.Reshape(reduce(b, ReduceSum, terms, []int{outer, 1, s.to, inner}), shape...)
}

// filter returns the weight of a neighbour at distance d.
func (op Resize) filter(d float64) float64 {
	switch a := float64(op.CubicA); {
	case op.Mode == "linear":
		return max(1-d, 0)
	case d <= 1:
		return ((a+2)*d-(a+3))*d*d + 1
	case d < 2:
		return a * (((d-5)*d+8)*d - 4)
	}
	return 0
}
