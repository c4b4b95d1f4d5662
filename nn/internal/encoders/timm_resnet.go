package encoders

import (
	"fmt"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// timmResNet reads the variant from the tensors: the stem, the blocks, their groups and their shortcuts.
func timmResNet(b *builder) (*graph.Value, func() *graph.Value) {
	b.only(b.config, "global_pool", "avg")
	b.only(b.section("model_args"), "output_stride", 32.0)
	x := b.stemPool(b.timmStem())
	for stage := 1; stage <= 4; stage++ {
		for i, block := range b.numbered(fmt.Sprint("layer", stage), "conv1.weight") {
			stride := 1
			if i == 0 && stage > 1 {
				stride = 2
			}
			names := [][2]string{{block + ".conv1", block + ".bn1"}, {block + ".conv2", block + ".bn2"}}
			if b.has(block + ".conv3.weight") {
				names = append(names, [2]string{block + ".conv3", block + ".bn3"})
			}
			x = b.residual(x, b.timmShortcut(block+".downsample", x, stride), names, len(names)-2, stride)
		}
	}
	return x.Value, b.pooledHead("fc", x)
}

func (b *builder) timmStem() featureMap {
	if b.has("conv1.weight") {
		return b.relu(b.convNorm("conv1", "bn1", featureMap{Value: b.imageInput("conv1")}, 2))
	}
	x := b.relu(b.convNorm("conv1.0", "conv1.1", featureMap{Value: b.imageInput("conv1.0")}, 2))
	x = b.relu(b.convNorm("conv1.3", "conv1.4", x, 1))
	return b.relu(b.convNorm("conv1.6", "bn1", x, 1))
}

func (b *builder) timmShortcut(name string, x featureMap, stride int) featureMap {
	switch {
	case b.has(name + ".0.weight"):
		return b.convNorm(name+".0", name+".1", x, stride)
	case !b.has(name + ".1.weight"):
		return x
	case stride > 1:
		x.Value = b.Apply(ops.AveragePool{Kernel: []int{2, 2}, Window: square(stride, 0), Ceil: true}, x.Value)
	}
	return b.convNorm(name+".1", name+".2", x, 1)
}
