package onnx

import (
	"maps"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
)

// ExportGraph returns the file for nodes as they are.
func ExportGraph(g onnxpb.Graph, metadata map[string]string) ([]byte, error) {
	g.Name = "model"
	opsets := []onnxpb.Opset{{Version: exportOpset}, {Domain: mlDomain, Version: mlOpset}}
	file := &onnxpb.Model{IRVersion: irVersion, Producer: "gradbeam", Opsets: opsets, Graph: g}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		file.Metadata = append(file.Metadata, onnxpb.Entry{Key: key, Value: metadata[key]})
	}
	return onnxpb.Marshal(file)
}
