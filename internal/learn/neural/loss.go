package neural

import (
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/nn"
)

func lossOf(start *network.Scorer) nn.Loss {
	if !start.Spec().IsPlain() {
		return start.Spec().Loss()
	}
	loss := nn.Loss{Kind: nn.CrossEntropy, ClassWeights: start.ClassWeights()}
	switch len(start.Spec().Label.Classes) {
	case 0:
		loss.Kind = nn.Squared
	case 2:
		loss.Kind = nn.BinaryCrossEntropy
	}
	return loss
}
