// Package imported reads other programs' models of tables: XGBoost's JSON and UBJSON, LightGBM's text,
// and the ONNX files of scikit-learn's pipelines. Each becomes a [model.Scorer] whose raw features are
// the columns that the file names, and all trees run on package trees.
package imported

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/trees"
)

// A Model is another program's, as a scorer.
type Model struct {
	model.Scorer
	// Unnamed is set if the file names no columns. The Spec then has numbers that go by position.
	Unnamed bool
}

// A format is one of those that Read knows.
type format struct {
	name string
	read func([]byte) (*Model, error)
}

// boosterFormat gives nil for a file that is neither XGBoost's nor LightGBM's.
func boosterFormat(data []byte) *format {
	start := bytes.TrimLeft(data[:min(len(data), 64)], " \t\r\n")
	switch line, _, _ := bytes.Cut(start, []byte("\n")); {
	case string(bytes.TrimSpace(line)) == "tree":
		return &format{"LightGBM's text", readLightGBM}
	case bytes.HasPrefix(start, []byte("{")):
		return &format{"XGBoost's JSON or UBJSON", readXGBoost}
	case bytes.HasPrefix(start, []byte("binf")):
		return &format{"XGBoost's old binary format", func([]byte) (*Model, error) {
			return nil, errors.New("it cannot be read: load it there, and save it as .json or .ubj")
		}}
	}
	return nil
}

// IsBooster reports whether a file begins as XGBoost's or LightGBM's do.
func IsBooster(data []byte) bool { return boosterFormat(data) != nil }

// Read gives nil for a file that is none of these.
func Read(data []byte) (*Model, error) {
	f := cmp.Or(boosterFormat(data), &format{"ONNX", readPipeline})
	m, err := f.read(data)
	if err != nil {
		return nil, fmt.Errorf("as %s: %w", f.name, err)
	}
	return m, nil
}

// newSpec is for a regression if there are no classes.
func newSpec(columns []features.Column, classes []string) *features.Spec {
	label := features.Label{Task: features.Classify, Classes: classes}
	if len(classes) == 0 {
		label = features.Label{Task: features.Regress, Scale: 1}
	}
	return &features.Spec{Label: label, Columns: columns, Missing: features.UsualMissing, Raw: true}
}

// numberColumn also takes booleans, which the other programs train on as 0 and 1.
func numberColumn(name string) features.Column {
	return features.Column{Name: name, Type: features.TypeNumber, Truths: true, Numbers: []features.Scaling{anyNumber}}
}

// anyNumber says nothing of a column's range.
var anyNumber = features.Scaling{Low: -math.MaxFloat32, High: math.MaxFloat32, Scale: 1}

// categoryColumn takes the categories in the order of their codes.
func categoryColumn(name string, categories []string) features.Column {
	c := features.Column{Name: name, Type: features.TypeCategory}
	known := make(map[string]bool, len(categories))
	for _, category := range categories {
		known[category] = true
	}
	for _, category := range categories {
		// As a rule 1.0 is 1, but not where the model tells them apart.
		if key := cellparse.Key(strings.TrimSpace(category)); !known[key] {
			category = key
		}
		c.Vocabulary = append(c.Vocabulary, category)
	}
	return c
}

// numbered gives n names that differ by their number.
func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, prefix+strconv.Itoa(i))
	}
	return names
}

// mostColumns is far above any real table's, and keeps a damaged count from taking all memory.
const mostColumns = 1 << 18

// A booster is what XGBoost's and LightGBM's files come to. Its trees read the columns by their place.
type booster struct {
	columns       []features.Column
	unnamed       bool
	classes       int
	link          trees.Link
	ensemble      trees.Ensemble
	zeroIsMissing map[int32]bool // by column
}

func (b *booster) model() (*Model, error) {
	e, spec := &b.ensemble, newSpec(b.columns, numbered("", b.classes))
	e.Inputs = len(b.columns)
	if err := e.Check(); err != nil {
		return nil, err
	}
	if b.classes == 2 && len(e.Base) == 2 {
		asLogOdds(e)
	}
	// A record has its numbers before its categories.
	inputOf, zeroIsMissing := make([]int32, e.Inputs), make([]bool, e.Inputs)
	for input, field := range spec.Fields() {
		inputOf[field.Column], zeroIsMissing[input] = int32(input), b.zeroIsMissing[int32(field.Column)]
	}
	for _, t := range e.Trees {
		for i, n := range t.Nodes {
			if n.Input != trees.Leaf {
				t.Nodes[i].Input = inputOf[n.Input]
			}
		}
	}
	scorer, err := trees.New(e, b.link, spec)
	if err == nil && len(b.zeroIsMissing) > 0 {
		scorer.ZeroIsMissing = zeroIsMissing
	}
	return &Model{scorer, b.unnamed}, err
}

// asLogOdds turns a softmax over two classes into one score: the second's less the first's.
func asLogOdds(e *trees.Ensemble) {
	e.Base = []float32{e.Base[1] - e.Base[0]}
	for i := range e.Trees {
		t := &e.Trees[i]
		if t.Output == 0 {
			t.Scale(-1)
		}
		t.Output = 0
	}
}

// A node is one of another program's tree, where children may lie anywhere.
type node struct {
	// test has the Input, Threshold and MissingLeft of a split, and any node's Cover.
	test        trees.Node
	members     []int32
	left, right int64
	// values is set for a leaf.
	values []float32
}

// rebuild follows a tree from its root, and refuses one that comes to a node twice.
func rebuild(output, width int, root int64, at func(id int64) (node, error)) (trees.Tree, error) {
	t := trees.Tree{Output: output, Width: width, Nodes: make([]trees.Node, 1)}
	ids, seen := []int64{root}, map[int64]bool{}
	for i := 0; i < len(ids); i++ {
		if seen[ids[i]] {
			return t, fmt.Errorf("node %d is reached twice, so it is no tree", ids[i])
		}
		seen[ids[i]] = true
		n, err := at(ids[i])
		if err != nil {
			return t, fmt.Errorf("node %d: %w", ids[i], err)
		}
		t.Nodes[i].Cover = n.test.Cover
		switch {
		case n.values != nil:
			t.SetLeaf(i, n.values...)
		case n.test.Input < 0:
			return t, fmt.Errorf("node %d reads input %d", ids[i], n.test.Input)
		default:
			t.Split(i, n.test, n.members)
			ids = append(ids, n.left, n.right)
		}
	}
	return t, nil
}

var errNoSuchNode = errors.New("it is absent")

// narrow keeps a number that is too large for an int32 out of any range that is checked later.
func narrow(n int64) int32 { return int32(min(max(n, -2), math.MaxInt32)) }

// below gives the threshold t for which x <= t means x < limit.
func below(limit float32) float32 { return math.Nextafter32(limit, float32(math.Inf(-1))) }

func outside[T any](i int64, list []T) bool { return i < 0 || i >= int64(len(list)) }
