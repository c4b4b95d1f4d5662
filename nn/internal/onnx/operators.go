package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// operators is every operator that can be imported. docs/onnx.md has the same
// list, and a test compares the two.
var operators = map[string]lowering{
	// Functions of one element: lower_unary.go.
	"Abs":             unary(ops.Abs),
	"Cast":            lowerCast,
	"CastLike":        lowerCastLike,
	"Ceil":            unary(ops.Ceil),
	"Celu":            lowerCelu,
	"Clip":            lowerClip,
	"Cos":             unary(ops.Cos),
	"Cosh":            lowerCosh,
	"Elu":             leaky(ops.Elu, 1),
	"Erf":             unary(ops.Erf),
	"Exp":             unary(ops.Exp),
	"Floor":           unary(ops.Floor),
	"Gelu":            lowerGelu,
	"HardSigmoid":     lowerHardSigmoid,
	"HardSwish":       unary(ops.HardSwish),
	"IsInf":           lowerIsInf,
	"IsNaN":           unary(ops.IsNaN),
	"LeakyRelu":       leaky(ops.LeakyRelu, 0.01),
	"Log":             unary(ops.Log),
	"Mish":            lowerMish,
	"Neg":             unary(ops.Neg),
	"Not":             unary(ops.Not),
	"Reciprocal":      unary(ops.Reciprocal),
	"Relu":            lowerRelu,
	"Round":           unary(ops.Round),
	"Selu":            lowerSelu,
	"Shrink":          lowerShrink,
	"Sigmoid":         unary(ops.Sigmoid),
	"Sign":            unary(ops.Sign),
	"Sin":             unary(ops.Sin),
	"Softplus":        unary(ops.Softplus),
	"Softsign":        lowerSoftsign,
	"Sqrt":            unary(ops.Sqrt),
	"Swish":           lowerSwish,
	"Tan":             lowerTan,
	"Tanh":            unary(ops.Tanh),
	"ThresholdedRelu": lowerThresholdedRelu,

	// Functions of several elements: lower_binary.go.
	"Add":            binary(ops.Add),
	"And":            binary(ops.And),
	"Div":            binary(ops.Div),
	"Equal":          binary(ops.Equal),
	"Greater":        binary(ops.Greater),
	"GreaterOrEqual": binary(ops.GreaterOrEqual),
	"Less":           binary(ops.Less),
	"LessOrEqual":    binary(ops.LessOrEqual),
	"Max":            variadic(ops.Max),
	"Mean":           lowerMean,
	"Min":            variadic(ops.Min),
	"Mod":            lowerMod,
	"Mul":            lowerMul,
	"Or":             binary(ops.Or),
	"PRelu":          lowerPRelu,
	"Pow":            lowerPow,
	"Sub":            binary(ops.Sub),
	"Sum":            variadic(ops.Add),
	"Where":          direct(ops.Where{}),
	"Xor":            binary(ops.Xor),

	// Reductions: lower_reduce.go.
	"ArgMax":          arg(ops.ReduceMax),
	"ArgMin":          arg(ops.ReduceMin),
	"CumSum":          lowerCumSum,
	"Hardmax":         lowerHardmax,
	"LogSoftmax":      softmax(true),
	"ReduceL1":        lowerReduceL1,
	"ReduceL2":        lowerReduceL2,
	"ReduceLogSum":    lowerReduceLogSum,
	"ReduceLogSumExp": lowerReduceLogSumExp,
	"ReduceMax":       reduction(ops.ReduceMax),
	"ReduceMean":      reduction(ops.ReduceMean),
	"ReduceMin":       reduction(ops.ReduceMin),
	"ReduceProd":      reduction(ops.ReduceProd),
	"ReduceSum":       reduction(ops.ReduceSum),
	"ReduceSumSquare": lowerReduceSumSquare,
	"Softmax":         softmax(false),

	// Layers: lower_layers.go.
	"AveragePool":       lowerAveragePool,
	"Conv":              lowerConv,
	"ConvTranspose":     lowerConvTranspose,
	"Dropout":           lowerDropout,
	"Einsum":            lowerEinsum,
	"Gemm":              lowerGemm,
	"GlobalAveragePool": direct(ops.GlobalAveragePool{}),
	"GlobalMaxPool":     lowerGlobalMaxPool,
	"MatMul":            direct(ops.MatMul{}),
	"MaxPool":           lowerMaxPool,

	// Normalisation: lower_norm.go.
	"BatchNormalization":    lowerBatchNorm,
	"GroupNormalization":    lowerGroupNorm,
	"InstanceNormalization": lowerInstanceNorm,
	"LayerNormalization":    lowerLayerNorm,
	"LpNormalization":       lowerLpNorm,
	"RMSNormalization":      lowerRMSNorm,

	// Making tensors: lower_create.go.
	"Constant":        lowerConstant,
	"ConstantOfShape": lowerConstantOfShape,
	"OneHot":          lowerOneHot,
	"Range":           lowerRange,
	"Shape":           lowerShape,
	"Size":            lowerSize,

	// Moving elements: lower_move.go.
	"Concat":       lowerConcat,
	"DepthToSpace": lowerDepthToSpace,
	"Expand":       direct(ops.Expand{}),
	"Flatten":      lowerFlatten,
	"Identity":     lowerIdentity,
	"Reshape":      lowerReshape,
	"Slice":        lowerSlice,
	"SpaceToDepth": lowerSpaceToDepth,
	"Split":        lowerSplit,
	"Squeeze":      withAxes(ops.Squeeze{}),
	"Tile":         lowerTile,
	"Transpose":    lowerTranspose,
	"Trilu":        lowerTrilu,
	"Unsqueeze":    withAxes(ops.Unsqueeze{}),

	// Picking elements by position: lower_index.go.
	"Gather":          lowerGather,
	"GatherElements":  lowerGatherElements,
	"GatherND":        lowerGatherND,
	"Pad":             lowerPad,
	"Resize":          lowerResize,
	"ScatterElements": lowerScatterElements,
	"ScatterND":       lowerScatterND,
	"TopK":            lowerTopK,

	// lower_loss.go.
	"NegativeLogLikelihoodLoss": lowerNegativeLogLikelihood,
	"SoftmaxCrossEntropyLoss":   lowerCrossEntropy,

	// lower_recurrent.go.
	"GRU":  recurrent(ops.GRU, "Sigmoid", "Tanh"),
	"LSTM": recurrent(ops.LSTM, "Sigmoid", "Tanh", "Tanh"),
	"RNN":  recurrent(ops.RNN, "Tanh"),

	// lower_quantized.go.
	"ConvInteger":           lowerConvInteger,
	"DequantizeLinear":      lowerDequantize,
	"DynamicQuantizeLinear": lowerDynamicQuantize,
	"MatMulInteger":         lowerMatMulInteger,
	"QLinearConv":           lowerQLinearConv,
	"QLinearMatMul":         lowerQLinearMatMul,
	"QuantizeLinear":        lowerQuantize,

	// lower_attention.go.
	"Attention": lowerAttention,

	// What scikit-learn's converter puts around a network: lower_ml.go.
	"ai.onnx.ml.ArrayFeatureExtractor": lowerArrayFeatureExtractor,
	"ai.onnx.ml.Scaler":                lowerScaler,
}

// direct lowers an operator that is a core op without attributes.
func direct(op graph.Op) lowering {
	return func(n *node) *graph.Value { return n.apply(op, n.inputs...) }
}

func unary(fn ops.UnaryFn) lowering { return direct(ops.Unary{Fn: fn}) }

func binary(fn ops.BinaryFn) lowering { return direct(ops.Binary{Fn: fn}) }
