package onnxpb

import "google.golang.org/protobuf/encoding/protowire"

// An Edit replaces some of a graph's nodes and outputs, by position, and adds metadata.
type Edit struct {
	Nodes    map[int]Node
	Outputs  map[int]ValueInfo
	Metadata []Entry
}

// Apply edits an encoded model. Unlike [Marshal], it keeps the fields that this package does not read.
func (e Edit) Apply(model []byte) ([]byte, error) {
	var d decoder
	var edited message
	for f := range d.fields(model) {
		if f.number == 7 {
			edited.nested(7, e.applyToGraph(&d, f.bytes()))
		} else {
			edited.copy(f)
		}
	}
	repeat(&edited, 14, e.Metadata, encodeEntry)
	return edited.joined(), d.err
}

func (e Edit) applyToGraph(d *decoder, graph []byte) (edited message) {
	seen := map[protowire.Number]int{}
	for f := range d.fields(graph) {
		at := seen[f.number]
		seen[f.number]++
		if node, ok := e.Nodes[at]; ok && f.number == 1 {
			edited.nested(1, encodeNode(node))
		} else if output, ok := e.Outputs[at]; ok && f.number == 12 {
			edited.nested(12, encodeValueInfo(output))
		} else {
			edited.copy(f)
		}
	}
	return edited
}

func (b *message) copy(f field) {
	b.open = append(protowire.AppendTag(b.open, f.number, f.kind), f.payload...)
}
