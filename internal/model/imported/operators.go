package imported

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn"
)

type attributes = map[string]any

// get gives an attribute, or the zero value if it is absent or of another type.
func get[T any](a attributes, name string) T {
	v, _ := a[name].(T)
	return v
}

// operands are what a node is built from.
type operands struct {
	in         []*value
	attributes attributes
	words      map[string]int
}

// numbers gives the first of these attributes that is there, whatever its type.
func (o operands) numbers(names ...string) (numbers []float32) {
	for _, name := range names {
		var integers []int64
		var words []string
		switch a := o.attributes[name].(type) {
		case nil:
			continue
		case float32:
			return []float32{a}
		case []float32:
			return a
		case nn.Tensor:
			numbers, integers = a.Floats, a.Ints
		case int64:
			integers = []int64{a}
		case []int64:
			integers = a
		case string:
			words = []string{a}
		case []string:
			words = a
		}
		for _, n := range integers {
			numbers = append(numbers, float32(n))
		}
		for _, word := range words {
			numbers = append(numbers, float32(math.NaN()))
			if n, known := o.words[word]; known {
				numbers[len(numbers)-1] = float32(n)
			}
		}
		break
	}
	return numbers
}

// An operator builds the step of a node. With no kernel, the output is a constant or its first input.
type operator struct {
	// inputs is how many the kernel reads, or 0 for all.
	inputs int
	step   func(operands) (value, kernel, error)
}

var operators = map[string]operator{
	"Constant": {0, constant}, "Concat": {0, concat}, "FeatureVectorizer": {0, concat},
	"Identity": {1, same}, "Reshape": {1, same}, "Flatten": {1, same}, "Squeeze": {1, same}, "Unsqueeze": {1, same}, "ZipMap": {1, same},
	"Cast": {1, cast}, "Gather": {1, gather}, "ArrayFeatureExtractor": {1, gather}, "MatMul": {1, matMul},
	"Softmax": {1, byRow(softmax)}, "Normalizer": {1, normalizer},

	"Add":     elementwise(2, func(x [3]float32) float32 { return x[0] + x[1] }),
	"Sub":     elementwise(2, func(x [3]float32) float32 { return x[0] - x[1] }),
	"Mul":     elementwise(2, func(x [3]float32) float32 { return x[0] * x[1] }),
	"Div":     elementwise(2, func(x [3]float32) float32 { return x[0] / x[1] }),
	"Equal":   elementwise(2, func(x [3]float32) float32 { return float32(bit(x[0] == x[1])) }),
	"Where":   elementwise(3, func(x [3]float32) float32 { return x[1+bit(x[0] == 0)] }),
	"Neg":     elementwise(1, func(x [3]float32) float32 { return -x[0] }),
	"Relu":    elementwise(1, func(x [3]float32) float32 { return max(x[0], 0) }),
	"IsNaN":   elementwise(1, func(x [3]float32) float32 { return float32(bit(isNaN(x[0]))) }),
	"Sigmoid": elementwise(1, func(x [3]float32) float32 { return sigmoid(x[0]) }),
	"Tanh":    elementwise(1, func(x [3]float32) float32 { return float32(math.Tanh(float64(x[0]))) }),
	"Exp":     elementwise(1, func(x [3]float32) float32 { return float32(math.Exp(float64(x[0]))) }),
	"Log":     elementwise(1, func(x [3]float32) float32 { return float32(math.Log(float64(x[0]))) }),

	"Imputer": {1, imputer}, "Scaler": {1, scaler}, "Binarizer": {1, binarizer},
	"OneHotEncoder": {1, oneHotEncoder}, "LabelEncoder": {1, labelEncoder},
	"LinearRegressor": {1, linear}, "LinearClassifier": {1, linear},
	"TreeEnsembleRegressor": {1, treeEnsemble}, "TreeEnsembleClassifier": {1, treeEnsemble}, "TreeEnsemble": {1, treeEnsemble},
}

var errMisfit = errors.New("its attributes or inputs do not fit each other")

func isNaN(x float32) bool      { return math.IsNaN(float64(x)) }
func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }

func softmax(row []float32) {
	top := slices.Max(row)
	for i, z := range row {
		row[i] = float32(math.Exp(float64(z - top)))
	}
	divide(row, sumOf(row, 1))
}

func sumOf(row []float32, power float64) (sum float64) {
	for _, x := range row {
		sum += math.Pow(math.Abs(float64(x)), power)
	}
	return sum
}

func divide(row []float32, by float64) {
	for i := 0; by != 0 && i < len(row); i++ {
		row[i] = float32(float64(row[i]) / by)
	}
}

func same(o operands) (value, kernel, error) { return *o.in[0], nil, nil }

func constant(o operands) (value, kernel, error) {
	numbers := o.numbers("value", "value_float", "value_floats", "value_int", "value_ints")
	if len(numbers) == 0 || len(o.in) > 0 {
		return value{}, nil, errors.New("it holds no numbers")
	}
	return value{width: len(numbers), constant: numbers}, nil, nil
}

func concat(o operands) (out value, run kernel, err error) {
	for _, v := range o.in {
		out.width, out.isText = out.width+v.width, v.isText
	}
	if axis, given := o.attributes["axis"]; given && axis == int64(0) {
		err = errors.New("it joins rows")
	}
	return out, func(y []float32, in [][]float32) {
		for row := 0; len(y) > 0; row++ {
			for i, v := range o.in {
				y = y[copy(y, in[i][row*v.width:][:v.width]):]
			}
		}
	}, err
}

func gather(o operands) (value, kernel, error) {
	width, axis := o.in[0].width, o.attributes["axis"]
	if len(o.in) < 2 || o.in[1].constant == nil || o.in[0].constant != nil || axis == int64(0) {
		return value{}, nil, errors.New("it must pick fixed columns")
	}
	picked := o.in[1].constant
	if slices.ContainsFunc(picked, func(i float32) bool { return !(i >= float32(-width) && i < float32(width)) }) {
		return value{}, nil, errMisfit
	}
	return value{width: len(picked), isText: o.in[0].isText}, func(y []float32, in [][]float32) {
		for i := range y {
			y[i] = in[0][i/len(picked)*width+(int(picked[i%len(picked)])+width)%width]
		}
	}, nil
}

// elementwise repeats an input that is one wide.
func elementwise(inputs int, f func([3]float32) float32) operator {
	return operator{inputs, func(o operands) (out value, run kernel, err error) {
		operands := o.in[:inputs]
		for _, v := range operands {
			if v.width != 1 && out.width > 1 && v.width != out.width {
				return out, nil, errMisfit
			}
			out.width, out.isText = max(out.width, v.width), inputs == 3 && v.isText
		}
		return out, func(y []float32, in [][]float32) {
			var x [3]float32
			for i := range y {
				for k, v := range operands {
					x[k] = in[k][i/out.width*v.width+i%v.width]
				}
				y[i] = f(x)
			}
		}, nil
	}}
}

// byColumn applies f to each number, with its column. Each of lists must have one number, or one for each column.
func byColumn(o operands, f func(x float32, column int) float32, lists ...[]float32) (value, kernel, error) {
	width := o.in[0].width
	if slices.ContainsFunc(lists, func(list []float32) bool { return len(list) != 1 && len(list) != width }) {
		return value{}, nil, errMisfit
	}
	return value{width: width}, func(y []float32, in [][]float32) {
		for i, x := range in[0] {
			y[i] = f(x, i%width)
		}
	}, nil
}

func byRow(f func(row []float32)) func(operands) (value, kernel, error) {
	return func(o operands) (value, kernel, error) {
		return value{width: o.in[0].width}, func(y []float32, in [][]float32) {
			copy(y, in[0])
			for row := range slices.Chunk(y, o.in[0].width) {
				f(row)
			}
		}, nil
	}
}

func cast(o operands) (value, kernel, error) {
	to := nn.ONNXType(get[int64](o.attributes, "to"))
	switch {
	case o.in[0].isText != (to == nn.ONNXString):
		return value{}, nil, errors.New("it cannot go between strings and numbers")
	case to == nn.ONNXString || to == nn.ONNXFloat32 || to == nn.ONNXFloat64 || o.in[0].constant != nil:
		return same(o)
	case to == nn.ONNXBool:
		return byColumn(o, func(x float32, _ int) float32 { return float32(bit(x != 0)) })
	}
	return byColumn(o, func(x float32, _ int) float32 { return float32(math.Trunc(float64(x))) })
}

func imputer(o operands) (value, kernel, error) {
	fills, gap := o.numbers("imputed_value_floats", "imputed_value_int64s"), append(o.numbers("replaced_value_float", "replaced_value_int64"), 0)[0]
	return byColumn(o, func(x float32, column int) float32 {
		if x == gap || isNaN(x) {
			return fills[column%len(fills)]
		}
		return x
	}, fills)
}

func scaler(o operands) (value, kernel, error) {
	offset, scale := o.numbers("offset"), o.numbers("scale")
	return byColumn(o, func(x float32, i int) float32 { return (x - offset[i%len(offset)]) * scale[i%len(scale)] }, offset, scale)
}

func binarizer(o operands) (value, kernel, error) {
	threshold := get[float32](o.attributes, "threshold")
	return byColumn(o, func(x float32, _ int) float32 { return float32(bit(x > threshold)) })
}

func normalizer(o operands) (value, kernel, error) {
	norm := get[string](o.attributes, "norm")
	return byRow(func(row []float32) {
		switch norm {
		case "L1":
			divide(row, sumOf(row, 1))
		case "L2":
			divide(row, math.Sqrt(sumOf(row, 2)))
		default:
			divide(row, float64(slices.Max(row)))
		}
	})(o)
}

// placesOf finds keys, NaN among them.
func placesOf(keys []float32) func(float32) (int, bool) {
	places, gap := map[float32]int{}, slices.IndexFunc(keys, isNaN)
	for i, key := range keys {
		places[key] = i
	}
	return func(x float32) (int, bool) {
		if isNaN(x) {
			return gap, gap >= 0
		}
		i, found := places[x]
		return i, found
	}
}

// oneHotEncoder gives NaN, and so rejects the row, for an unknown category that the model is to refuse.
func oneHotEncoder(o operands) (value, kernel, error) {
	categories, strict := o.numbers("cats_strings", "cats_int64s"), o.attributes["zeros"] == int64(0)
	placeOf := placesOf(categories)
	return value{width: o.in[0].width * len(categories), refuses: strict}, func(y []float32, in [][]float32) {
		for i, x := range in[0] {
			if place, known := placeOf(x); known {
				y[i*len(categories)+place] = 1
			} else if strict {
				y[i*len(categories)] = float32(math.NaN())
			}
		}
	}, nil
}

func labelEncoder(o operands) (value, kernel, error) {
	keys := o.numbers("keys_strings", "keys_int64s", "keys_floats", "keys_tensor")
	values := o.numbers("values_strings", "values_int64s", "values_floats", "values_tensor")
	if len(keys) != len(values) || len(keys) == 0 {
		return value{}, nil, errMisfit
	}
	toText := o.attributes["values_strings"] != nil
	otherwise := append(o.numbers("default_int64", "default_tensor"), -1)[0]
	if toText {
		otherwise = append(o.numbers("default_string"), float32(math.NaN()))[0]
	} else if o.attributes["values_floats"] != nil {
		otherwise = get[float32](o.attributes, "default_float")
	}
	placeOf := placesOf(keys)
	out, run, err := byColumn(o, func(x float32, _ int) float32 {
		if place, known := placeOf(x); known {
			return values[place]
		}
		return otherwise
	})
	out.isText = toText
	return out, run, err
}

func matMul(o operands) (value, kernel, error) {
	if len(o.in) < 2 || o.in[1].constant == nil || o.in[1].width%o.in[0].width != 0 {
		return value{}, nil, errors.New("it must multiply by a fixed matrix")
	}
	k := o.in[0].width
	n := o.in[1].width / k
	return value{width: n}, product(k, n, kernels.Matrix{Data: o.in[1].constant, Stride: n}, nil), nil
}

// product multiplies rows of k numbers by a k×n matrix.
func product(k, n int, matrix kernels.Matrix, bias []float32) kernel {
	packed := kernels.Float32.PackMatrix(k, n, matrix)
	return func(y []float32, in [][]float32) {
		kernels.GemmPacked(len(y)/n, kernels.Matrix{Data: in[0], Stride: k}, packed, y, n, kernels.Epilogue{Bias: bias})
	}
}

func linear(o operands) (value, kernel, error) {
	weights, bias, k := o.numbers("coefficients"), o.numbers("intercepts"), o.in[0].width
	n := len(weights) / k
	if n == 0 || n*k != len(weights) || bias != nil && len(bias) != n {
		return value{}, nil, errMisfit
	}
	return finish(o, n, false, product(k, n, kernels.Matrix{Data: weights, Stride: k, Trans: true}, bias))
}

// classes counts those of a classifier.
func (o operands) classes() int {
	return len(o.numbers("classlabels_strings", "classlabels_int64s", "classlabels_ints"))
}

// finish applies a model's post_transform to the sums that run gives, which with shares are probabilities already.
// One sum for two classes is the second's.
func finish(o operands, sums int, shares bool, run kernel) (value, kernel, error) {
	transform := cmp.Or(get[string](o.attributes, "post_transform"), "NONE")
	if number, ok := o.attributes["post_transform"].(int64); ok {
		transform = map[int64]string{0: "NONE", 1: "SOFTMAX", 2: "LOGISTIC"}[number]
	}
	if !slices.Contains([]string{"NONE", "SOFTMAX", "LOGISTIC"}, transform) {
		return value{}, nil, fmt.Errorf("its post_transform %v is not supported", o.attributes["post_transform"])
	}
	width, shares := max(sums, min(o.classes(), 2)), shares && transform == "NONE"
	return value{width: width, logits: transform == "NONE" && !shares}, func(y []float32, in [][]float32) {
		rows := len(y) / width
		run(y[:rows*sums], in)
		for row := rows - 1; sums < width && row >= 0; row-- {
			y[2*row], y[2*row+1] = float32(bit(shares))-y[row], y[row]
		}
		for row := range slices.Chunk(y, width) {
			for i := 0; transform == "LOGISTIC" && i < width; i++ {
				row[i] = sigmoid(row[i])
			}
			if transform == "SOFTMAX" {
				softmax(row)
			}
		}
	}, nil
}
