package trees

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"

	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/export"
)

// Kind is the value of [model.ScorerKey] for trees.
const Kind = "trees"

// The graph of model.onnx is for other runtimes. gradbeam reads the trees from the
// metadata, where sets are whole and each node has its cover.
const (
	treesKey = "gradbeam.trees"
	linkKey  = "gradbeam.link"
)

// Marshal implements [model.Scorer].
func (s *Scorer) Marshal() ([]byte, error) {
	metadata, err := model.NewMetadata(s.spec)
	if err != nil {
		return nil, err
	}
	metadata[model.ScorerKey], metadata[linkKey] = Kind, string(s.Link)
	metadata[treesKey] = base64.StdEncoding.EncodeToString(AppendTrees(appendFloats(nil, s.Base), s.Trees))
	metadata[model.ChecksumKey] = metadata.Checksum(linkKey, treesKey)
	return export.Trees(s.onnxAttributes(), s.Base, s.Link == Shares, s.spec, metadata)
}

// Read is the [model.Reader] of trees.
func Read(file model.File) (model.Scorer, error) {
	spec, err := file.Metadata.Verified(linkKey, treesKey)
	if err != nil {
		return nil, err
	}
	data, err := base64.StdEncoding.DecodeString(file.Metadata[treesKey])
	if err != nil {
		return nil, model.Damaged(err)
	}
	d := decoder{rest: data}
	e := &Ensemble{Inputs: len(spec.Fields()), Base: d.floats()}
	if e.Trees, err = ParseTrees(d.rest); err != nil {
		return nil, model.Damaged(err)
	}
	s, err := New(e, Link(file.Metadata[linkKey]), spec)
	if err != nil {
		return nil, model.Damaged(err)
	}
	return s, nil
}

var order = binary.LittleEndian

const nodeWords = 6

// AppendTrees appends the stored form of trees: little-endian words, with each list after its length.
// Two such forms, one after the other, are that of both lists of trees.
func AppendTrees(data []byte, trees []Tree) []byte {
	for _, t := range trees {
		data = appendWords(data, uint32(t.Output), uint32(t.Width), uint32(len(t.Nodes)))
		for _, n := range t.Nodes {
			data = appendWords(data, uint32(n.Input), math.Float32bits(n.Threshold), uint32(n.Left), uint32(n.Right),
				math.Float32bits(n.Cover), uint32(n.Set)<<1|uint32(bit(n.MissingLeft)))
		}
		data = appendWords(data, uint32(len(t.Sets)))
		for _, set := range t.Sets {
			data = appendWords(data, uint32(len(set)))
			for _, member := range set {
				data = appendWords(data, uint32(member))
			}
		}
		data = appendFloats(data, t.Values)
	}
	return data
}

func appendWords(data []byte, words ...uint32) []byte {
	for _, word := range words {
		data = order.AppendUint32(data, word)
	}
	return data
}

func appendFloats(data []byte, values []float32) []byte {
	data = appendWords(data, uint32(len(values)))
	for _, v := range values {
		data = appendWords(data, math.Float32bits(v))
	}
	return data
}

// ParseTrees is the inverse of AppendTrees. [Ensemble.Check] tells whether they are sound.
func ParseTrees(data []byte) (trees []Tree, err error) {
	d := decoder{rest: data}
	for len(d.rest) > 0 {
		t := Tree{Output: int(d.integer()), Width: int(d.integer()), Nodes: make([]Node, d.length(nodeWords))}
		for i := range t.Nodes {
			n := Node{Input: d.integer(), Threshold: d.float(), Left: d.integer(), Right: d.integer(), Cover: d.float(), Set: d.integer()}
			n.Set, n.MissingLeft = n.Set>>1, n.Set&1 == 1
			t.Nodes[i] = n
		}
		for range d.length(1) {
			set := make([]int32, d.length(1))
			for i := range set {
				set[i] = d.integer()
			}
			t.Sets = append(t.Sets, set)
		}
		t.Values = d.floats()
		trees = append(trees, t)
	}
	if d.short {
		return nil, errors.New("its trees are cut short")
	}
	return trees, nil
}

// A decoder gives zeros once it has run short.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) integer() int32 {
	if len(d.rest) < 4 {
		d.rest, d.short = nil, true
		return 0
	}
	word := order.Uint32(d.rest)
	d.rest = d.rest[4:]
	return int32(word)
}

func (d *decoder) float() float32 { return math.Float32frombits(uint32(d.integer())) }

// length reads that of a list whose items have so many words.
func (d *decoder) length(words int) int {
	n := int(d.integer())
	if n < 0 || n > len(d.rest)/(4*words) {
		d.rest, d.short = nil, true
		return 0
	}
	return n
}

func (d *decoder) floats() []float32 {
	values := make([]float32, d.length(1))
	for i := range values {
		values[i] = d.float()
	}
	return values
}
