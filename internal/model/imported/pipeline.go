package imported

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/nn"
)

const mlDomain = "ai.onnx.ml."

// tableOperators make an ONNX file a pipeline for this package, and no network.
var tableOperators = []string{
	"TreeEnsembleClassifier", "TreeEnsembleRegressor", "TreeEnsemble", "LinearClassifier", "LinearRegressor",
	"OneHotEncoder", "LabelEncoder", "Imputer",
}

// A pipeline is an ONNX graph that works on each row alone. So every value is a matrix with
// a row for each record, whatever its shape. A string is its number among the graph's words.
type pipeline struct {
	spec *features.Spec
	// fields has those of each input of the graph.
	fields [][]features.Field
	steps  []step
	output *value
	values int
	// words numbers the strings. A cell that is none of them is NaN.
	words map[string]int
}

// A value is what is known of a matrix before it is computed.
type value struct {
	slot, width int
	// constant is the one row of a value that is the same for every record.
	constant []float32
	isText   bool
	// logits is set for a classifier's scores that are no probabilities.
	logits bool
	// refuses is set if a NaN in it rejects the row, which trees would take for a missing value.
	refuses bool
}

// A step fills the matrix of out from those of in.
type step struct {
	in  []*value
	out *value
	run kernel
}

type kernel func(out []float32, in [][]float32)

// readPipeline gives nil for an ONNX file with no operator of tables.
func readPipeline(data []byte) (*Model, error) {
	if !bytes.Contains(data, []byte(strings.TrimSuffix(mlDomain, "."))) {
		return nil, nil
	}
	g, err := nn.UnmarshalONNXGraph(data)
	forTables := func(n nn.ONNXNode) bool {
		name, ok := strings.CutPrefix(n.Operator, mlDomain)
		return ok && slices.Contains(tableOperators, name)
	}
	if !slices.ContainsFunc(g.Nodes, forTables) {
		return nil, err
	}
	if len(g.Inputs) == 0 || len(g.Outputs) == 0 {
		return nil, errors.New("it has no input or no output")
	}
	p, values := &pipeline{words: map[string]int{}}, map[string]*value{}
	classes, answer := classesOf(g), g.Outputs[0].Name
	if classes != nil {
		answer = g.Outputs[min(1, len(g.Outputs)-1)].Name // the label follows from the probabilities
	}
	unnamed, err := p.declare(g, classes, values)
	if err != nil {
		return nil, err
	}
	for _, n := range needed(g.Nodes, answer) {
		if err := p.add(n, values); err != nil {
			return nil, fmt.Errorf("%s: %w", n.Operator, err)
		}
	}
	if p.output = values[answer]; p.output == nil || p.output.isText || p.output.width != max(len(classes), 1) || len(classes) == 1 {
		return nil, fmt.Errorf("its output %q is not one number, nor one for each of its %d classes", answer, len(classes))
	}
	return &Model{p, unnamed}, nil
}

func classesOf(g nn.ONNXGraph) (classes []string) {
	for _, n := range slices.Backward(g.Nodes) {
		a := n.Attributes
		for _, class := range slices.Concat(get[[]int64](a, "classlabels_int64s"), get[[]int64](a, "classlabels_ints")) {
			classes = append(classes, strconv.FormatInt(class, 10))
		}
		if classes = append(classes, get[[]string](a, "classlabels_strings")...); classes != nil {
			break
		}
	}
	return classes
}

// needed gives the nodes that an output depends on, in their order.
func needed(nodes []nn.ONNXNode, output string) (kept []nn.ONNXNode) {
	wanted := map[string]bool{output: true}
	for _, n := range slices.Backward(nodes) {
		if slices.ContainsFunc(n.Outputs, func(name string) bool { return wanted[name] }) {
			kept = append(kept, n)
			for _, name := range n.Inputs {
				wanted[name] = true
			}
		}
	}
	slices.Reverse(kept)
	return kept
}

// declare makes a column of each input, or of each number of a lone input that has several.
func (p *pipeline) declare(g nn.ONNXGraph, classes []string, values map[string]*value) (unnamed bool, err error) {
	words, missing := p.gatherWords(g)
	var columns []features.Column
	var inputOf []int
	for i, in := range g.Inputs {
		v := &value{slot: i, width: 1, isText: in.Type == nn.ONNXString}
		if len(in.Shape) == 2 {
			v.width = in.Shape[1]
		}
		c := numberColumn(in.Name)
		switch {
		case len(in.Shape) > 2 || v.width < 1 || v.width > mostColumns-len(inputOf) || v.isText && v.width > 1:
			return false, fmt.Errorf("its input %q has shape %v, and must be one string or a fixed count of numbers for each row", in.Name, in.Shape)
		case v.isText:
			c = features.Column{Name: in.Name, Type: features.TypeCategory, Vocabulary: words, Indicator: true}
		case v.width > 1:
			c.Type, c.Numbers = features.TypeVector, slices.Repeat(c.Numbers, v.width)
		}
		values[in.Name], columns, inputOf = v, append(columns, c), append(inputOf, slices.Repeat([]int{i}, v.width)...)
	}
	if unnamed = len(columns) == 1 && columns[0].Type == features.TypeVector; unnamed {
		columns = nil
		for _, name := range numbered("f", len(inputOf)) {
			columns = append(columns, numberColumn(name))
		}
	}
	p.words[missing] = len(words) // a missing cell comes after the vocabulary
	p.spec, p.values, p.fields = newSpec(columns, classes), len(g.Inputs), make([][]features.Field, len(g.Inputs))
	if missing != "" {
		p.spec.Missing = slices.Concat(p.spec.Missing, []string{missing}) // a cell may spell it out
	}
	for _, f := range p.spec.Fields() {
		input := min(f.Column, len(g.Inputs)-1)
		p.fields[input] = append(p.fields[input], f)
	}
	return unnamed, nil
}

// gatherWords numbers the strings that the graph knows. It gives them as cells spell them, and the one that stands for a missing cell.
func (p *pipeline) gatherWords(g nn.ONNXGraph) (spelled []string, missing string) {
	var all []string
	for _, n := range g.Nodes {
		for _, name := range []string{"cats_strings", "keys_strings", "values_strings"} {
			all = append(all, get[[]string](n.Attributes, name)...)
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	// An imputer looks for the empty string. An encoder that met gaps knows them by Python's words.
	gaps := []string{"", "nan", "None"}
	if i := slices.IndexFunc(gaps, func(word string) bool { return slices.Contains(all, word) }); i >= 0 {
		missing = gaps[i]
	}
	all = slices.DeleteFunc(all, func(word string) bool { return word == missing })
	for i, word := range all {
		p.words[word] = i
	}
	return categoryColumn("", all).Vocabulary, missing
}

// mostWidth bounds a value, and with it the memory of a few rows.
const mostWidth = 1 << 20

func (p *pipeline) add(n nn.ONNXNode, values map[string]*value) error {
	build, known := operators[strings.TrimPrefix(n.Operator, mlDomain)]
	if !known {
		return errors.New("this operator is not supported beside trees, linear models or encoders")
	}
	o := operands{attributes: n.Attributes, words: p.words}
	for _, name := range n.Inputs {
		if values[name] == nil {
			return fmt.Errorf("it reads %q, which no node before it gives as numbers", name)
		}
		o.in = append(o.in, values[name])
	}
	if len(o.in) < build.inputs {
		return fmt.Errorf("it has %d inputs, and needs %d", len(o.in), build.inputs)
	}
	out, run, err := build.step(o)
	switch {
	case err != nil:
		return err
	case out.width < 1 || out.width > mostWidth && out.constant == nil:
		return fmt.Errorf("it gives %d numbers for each row, and the limits are 1 to %d", out.width, mostWidth)
	case run != nil:
		out.slot, p.values = p.values, p.values+1
		p.steps = append(p.steps, step{o.in[:cmp.Or(build.inputs, len(o.in))], &out, run})
	}
	// A classifier's first output is its label, which is left undefined.
	values[n.Outputs[len(n.Outputs)-1]] = &out
	return nil
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (p *pipeline) Spec() *features.Spec { return p.spec }

func (p *pipeline) Marshal() ([]byte, error) {
	return nil, errors.New("another program's model cannot be saved as gradbeam's")
}

func (p *pipeline) FLOPs() int64 { return 100 * p.numbers() }

// numbers is how many are computed for a row.
func (p *pipeline) numbers() (n int64) {
	for _, s := range p.steps {
		n += int64(s.out.width)
	}
	return n
}

func (p *pipeline) Rows() int { return int(min(max(1<<22/(1+p.numbers()), 1), 512)) }

func (p *pipeline) Score(records [][]byte, visit func(i int, scores []float32)) error {
	matrices, most := make([][]float32, p.values), p.Rows()
	for first := 0; first < len(records); first += most {
		part := records[first:min(first+most, len(records))]
		for i, row := range slices.Collect(slices.Chunk(p.run(matrices, part), p.output.width)) {
			visit(first+i, p.scores(slices.Clone(row)))
		}
	}
	return nil
}

func (p *pipeline) run(matrices [][]float32, records [][]byte) []float32 {
	rows := len(records)
	fresh := func(slot, width int) []float32 {
		matrices[slot] = append(matrices[slot][:0], make([]float32, rows*width)...)
		return matrices[slot]
	}
	matrix := func(v *value) []float32 {
		if v.constant != nil {
			return slices.Repeat(v.constant, rows)
		}
		return matrices[v.slot]
	}
	column := make([]float32, rows)
	for input, fields := range p.fields {
		x := fresh(input, len(fields))
		for k, f := range fields {
			f.Read(column, records)
			for row, number := range column {
				x[row*len(fields)+k] = number
			}
		}
	}
	for _, s := range p.steps {
		var in [][]float32
		for _, v := range s.in {
			in = append(in, matrix(v))
		}
		s.run(fresh(s.out.slot, s.out.width), in)
	}
	output := matrix(p.output)
	p.markRefused(output, matrices)
	return output
}

// markRefused makes NaN of the output for each row that a step has refused.
func (p *pipeline) markRefused(output []float32, matrices [][]float32) {
	for _, s := range p.steps {
		if !s.out.refuses {
			continue
		}
		for i, x := range matrices[s.out.slot] {
			if isNaN(x) {
				output[i/s.out.width*p.output.width] = x
			}
		}
	}
}

// scores turns a row of the output into those of a [model.Scorer].
func (p *pipeline) scores(row []float32) []float32 {
	switch {
	case len(row) > 1 && !p.output.logits:
		return trees.Shares.Scores(row)
	case len(row) == 2:
		return append(row[:0], (row[1]-row[0])/2)
	}
	return row
}
