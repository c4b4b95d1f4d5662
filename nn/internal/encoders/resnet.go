package encoders

import "github.com/gradbeam/gradbeam/nn/internal/graph"

func resNet(b *builder) (*graph.Value, func() *graph.Value) {
	b.only(b.config, "hidden_act", "relu")
	b.prefix = "resnet."
	const stem = "embedder.embedder"
	x := featureMap{Value: b.imageInput(stem + ".convolution")}
	x = b.stemPool(b.relu(b.convNorm(stem+".convolution", stem+".normalization", x, 2)))
	for s, stage := range b.numbered("encoder.stages", "layers.0.layer.0.convolution.weight") {
		for i, block := range b.numbered(stage+".layers", "layer.0.convolution.weight") {
			stride := 1
			if i == 0 && (s > 0 || b.flag("downsample_in_first_stage")) {
				stride = 2
			}
			x = b.resNetBlock(block, x, stride)
		}
	}
	return x.Value, b.pooledHead("classifier.1", x)
}

func (b *builder) resNetBlock(block string, x featureMap, stride int) featureMap {
	var names [][2]string
	for _, layer := range b.numbered(block+".layer", "convolution.weight") {
		names = append(names, [2]string{layer + ".convolution", layer + ".normalization"})
	}
	shortcut, strided := x, len(names)-2 // the first 3×3 convolution
	if b.has(block + ".shortcut.convolution.weight") {
		shortcut = b.convNorm(block+".shortcut.convolution", block+".shortcut.normalization", x, stride)
	}
	if b.flag("downsample_in_bottleneck") {
		strided = 0
	}
	return b.residual(x, shortcut, names, strided, stride)
}
