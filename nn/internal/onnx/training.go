package onnx

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
)

// signatureKey is the graph's metadata in which PyTorch's exporter says what each of a module's tensors is.
const signatureKey = "pkg.torch.export.ExportedProgram.graph_signature"

var signatureLine = regexp.MustCompile(`(PARAMETER|BUFFER|CONSTANT_TENSOR) target='([^']*)'`)

// largeTable is the size from which an embedding is stepped row by row, and not as its own program would.
const largeTable = 1 << 20

// ImportForTraining is Import for a network that is to learn as it would in the program that wrote it.
func ImportForTraining(data []byte, files onnxpb.FileReader) (Model, error) {
	return importWith(data, files, asTrained)
}

func asTrained(g onnxpb.Graph, files onnxpb.FileReader) onnxpb.Graph {
	for i := range g.Nodes {
		leaveModeOpen(&g.Nodes[i])
	}
	signature, described := onnxpb.Lookup(g.Metadata, signatureKey)
	learns, lost := map[string]bool{}, false
	for _, line := range signatureLine.FindAllStringSubmatch(signature, -1) {
		learns[line[2]] = line[1] == "PARAMETER"
		stored := slices.ContainsFunc(g.Initializers, func(t onnxpb.Tensor) bool { return t.Name == line[2] })
		lost = lost || !stored && !strings.HasSuffix(line[2], "num_batches_tracked")
	}
	// The exporter's optimiser leaves no Constant. Without it, a tensor is lost only if nothing reads it.
	optimised := !slices.ContainsFunc(g.Nodes, func(n onnxpb.Node) bool { return operatorName(n) == "Constant" })
	if !described {
		g = untie(g)
	} else if lost && optimised {
		g = unmerge(g, files, learns)
	}
	uses := usesIn(g)
	for i, t := range g.Initializers {
		_, stated := statedKind(t)
		if stated || t.Type != element.Float || len(uses[t.Name]) == 0 {
			continue
		}
		x, err := t.Decode(files)
		if err != nil {
			continue // importing reports it
		}
		kind, isParam := guessKind(x, uses[t.Name])
		isParameter, listed := learns[t.Name]
		isScalar := len(x.Shape) == 0 && !slices.Contains(uses[t.Name], asSetting)
		switch {
		case !isParam && isParameter && len(x.Floats) > 0: // such as an exponent that learns
			kind = graph.Dense
		case !isParam && (!isScalar || described && !listed || !described && madeUp.MatchString(t.Name)):
			continue
		case isOnlyStatistic(uses[t.Name]): // also of a layer that is applied twice
			kind = graph.Statistic
		case listed && !isParameter, described && !listed && isUniform(x.Floats):
			kind = graph.Frozen
		case kind == graph.Rows && len(x.Floats) < largeTable:
			kind = graph.Dense
		}
		g.Initializers[i].Metadata = append(t.Metadata, onnxpb.Entry{Key: kindKey, Value: kindNames[kind]})
	}
	return g
}

// madeUp matches the names that exporters give to constants, and to what they compute from weights.
var madeUp = regexp.MustCompile(`^val_\d+|::|/|[cC]onst|:\d+$`)

// IsMadeUp reports whether a tensor's name is its exporter's, and not its module's.
func IsMadeUp(name string) bool { return madeUp.MatchString(name) }

// leaveModeOpen has a node that was exported in training mode follow ours.
func leaveModeOpen(n *onnxpb.Node) {
	switch operatorName(*n) {
	case "Dropout":
		n.Inputs = n.Inputs[:min(len(n.Inputs), 2)]
	case "BatchNormalization":
		n.Outputs = n.Outputs[:min(len(n.Outputs), 1)]
		n.Attributes = slices.DeleteFunc(n.Attributes, func(a onnxpb.Attribute) bool { return a.Name == "training_mode" })
	}
}

// unmerge gives each further reader of a tensor of equal numbers its own. An optimiser
// makes one of all the biases that are still zero, and they must train apart.
func unmerge(g onnxpb.Graph, files onnxpb.FileReader, learns map[string]bool) onnxpb.Graph {
	uniform := map[string]onnxpb.Tensor{}
	for _, t := range g.Initializers {
		_, listed := learns[t.Name]
		if x, err := t.Decode(files); err == nil && listed && len(x.Shape) > 0 && isUniform(x.Floats) {
			uniform[t.Name] = t
		}
	}
	readers := map[string]int{}
	for _, n := range g.Nodes {
		for i, name := range n.Inputs {
			t, merged := uniform[name]
			if readers[name]++; merged && readers[name] > 1 {
				t.Name += "::" + strconv.Itoa(readers[name])
				n.Inputs[i], learns[t.Name], g.Initializers = t.Name, learns[name], append(g.Initializers, t)
			}
		}
	}
	return g
}

func isOnlyStatistic(uses []use) bool {
	return !slices.ContainsFunc(uses, func(u use) bool { return u != asStatistic })
}

func isUniform(values []float32) bool {
	return len(values) > 0 && slices.Min(values) == slices.Max(values)
}
