package export

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// answers turns a model's results into the columns that predict writes. There is one result, or one for each target.
func (g *graph) answers(results []string, spec *features.Spec, classWeights []float32) (outputs []nn.ONNXValue) {
	first := 0
	for i, label := range spec.Targets() {
		a := answer{graph: g, Label: label}
		if len(spec.Labelled()) > 1 && label.Task != features.Unlabelled {
			a.suffix = "_" + label.Name
		}
		switch {
		case label.Hidden:
			continue
		case len(results) > 1 || spec.IsKept():
			a.scores = g.node("Flatten", attributes{"axis": 1}, g.cast(results[i], nn.ONNXFloat32))
		case len(spec.More) > 0:
			a.scores = g.pick(results[0], count(first, label.Scores()))
		default:
			a.scores = results[0]
		}
		outputs, first = append(outputs, a.outputs(classWeights)...), first+label.Scores()
	}
	return outputs
}

// An answer is one target's part of the graph.
type answer struct {
	*graph
	*features.Label
	scores, suffix string
}

func (a answer) outputs(classWeights []float32) []nn.ONNXValue {
	switch {
	case a.Task == features.Unlabelled:
		return []nn.ONNXValue{a.shaped(a.Name, a.scores, nn.ONNXFloat32)}
	case a.Task == features.Multilabel:
		return []nn.ONNXValue{a.output("probabilities"+a.suffix, a.apply("Sigmoid", a.scores), nn.ONNXFloat32, len(a.Classes))}
	case a.Task == features.Regress:
		return a.numbers()
	case a.Shape != nil:
		return a.classArray()
	}
	return a.classes(classWeights)
}

// shaped gives an output with a value for each place in the label's shape.
func (a answer) shaped(name, matrix string, elements nn.ONNXType) nn.ONNXValue {
	if a.Shape == nil {
		return a.output(name+a.suffix, a.along("Squeeze", matrix), elements)
	}
	return a.output(name+a.suffix, a.reshape(matrix, a.Shape...), elements, a.Shape...)
}

// value is [features.Label.Value].
func (a answer) value(scores string) string {
	scaled := term{a.graph, a.cast(scores, nn.ONNXFloat64)}
	if a.Output != "" {
		return scaled.name
	}
	return scaled.by("Mul", a.Scale).by("Add", a.Mean).name
}

func (a answer) numbers() []nn.ONNXValue {
	var quantiles, prediction string
	point, n := a.scores, len(a.Quantiles)
	if n > 0 {
		sorted := nn.ONNXNode{Operator: "TopK", Outputs: []string{a.unique("sorted"), a.unique("order")}, Attributes: attributes{"largest": 0}}
		sorted.Inputs = []string{a.pick(a.scores, count(a.Scores()-n, n)), a.ints([]int64{int64(n)})}
		a.nodes = append(a.nodes, sorted)
		quantiles, point = a.value(sorted.Outputs[0]), a.pick(a.scores, []int64{0})
	}
	switch a.Loss {
	case job.Quantile:
		prediction = a.pick(quantiles, count(a.Median(), 1))
	case job.Poisson:
		prediction = term{a.graph, a.apply("Exp", a.cast(point, nn.ONNXFloat64))}.by("Mul", a.Rate()).name
	default:
		prediction = a.value(point)
	}
	outputs := []nn.ONNXValue{a.shaped("prediction", prediction, nn.ONNXFloat64)}
	if n > 0 {
		outputs = append(outputs, a.output("quantiles"+a.suffix, quantiles, nn.ONNXFloat64, n))
	}
	return outputs
}

func (a answer) classArray() []nn.ONNXValue {
	logits, classes := a.reshape(a.scores, a.ScoresEach(), a.Size()), len(a.Classes)
	if a.ClassesLast {
		logits = a.node("Transpose", attributes{"perm": []int64{0, 2, 1}}, a.reshape(a.scores, a.Size(), classes))
	}
	class, shown, _ := a.decide(logits)
	return []nn.ONNXValue{a.shaped("prediction", class, nn.ONNXInt64), a.shaped("probability", shown, nn.ONNXFloat32)}
}

func (a answer) classes(classWeights []float32) []nn.ONNXValue {
	logits, classes := a.scores, len(a.Classes)
	if len(classWeights) > 0 {
		// Training with a weight on a class multiplied its odds by that weight.
		offsets := make([]float32, classes)
		for i, w := range classWeights {
			offsets[i] = float32(math.Log(float64(w)))
		}
		if classes == 2 {
			offsets = []float32{offsets[1] - offsets[0]}
		}
		logits = a.apply("Sub", logits, a.floats(offsets))
	}
	class, shown, all := a.decide(logits)
	name := a.node("ai.onnx.ml.LabelEncoder", attributes{"keys_int64s": count(0, classes), "values_strings": a.Classes}, class)
	return []nn.ONNXValue{
		a.output("prediction"+a.suffix, name, nn.ONNXString),
		a.output("probability"+a.suffix, shown, nn.ONNXFloat32),
		a.output("probabilities"+a.suffix, all, nn.ONNXFloat32, classes),
	}
}

// decide takes logits whose second axis is the class.
func (a answer) decide(logits string) (class, shown, all string) {
	if a.ScoresEach() == 1 {
		logits = a.concat(a.apply("Sub", logits, logits), logits) // The other class's logit is 0.
	}
	all = a.node("Softmax", attributes{"axis": 1}, logits)
	if len(a.Classes) == 2 {
		shown = a.along("Squeeze", a.pick(all, []int64{1}))
		return a.cast(a.apply("GreaterOrEqual", shown, a.float(0.5)), nn.ONNXInt64), shown, all
	}
	return a.node("ArgMax", attributes{"axis": 1, "keepdims": 0}, logits), a.along("Squeeze", a.along("ReduceMax", all)), all
}

func (g *graph) output(name, x string, elements nn.ONNXType, row ...int) nn.ONNXValue {
	name = g.unique(name)
	g.nodes = append(g.nodes, nn.ONNXNode{Operator: "Identity", Inputs: []string{x}, Outputs: []string{name}})
	return nn.ONNXValue{Name: name, Type: elements, Shape: slices.Concat([]int{-1}, row)}
}
