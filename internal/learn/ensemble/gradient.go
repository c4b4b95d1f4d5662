package ensemble

import (
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/kernels"
)

// A share is one worker's examples, with their scores under the trees so far.
type share struct {
	*grower
	objectives
	classes, outputs int
	// scores and normalisers go by slab. A normaliser is the log of the sum in a row's softmax.
	scores, normalisers [][]float32
	mostWeight          float32
	// passes have been added to the scores.
	passes int64
	// watch is the first worker's, if rows are held out.
	watch *watch
	apart *apart
}

// lossUnit is what 1 stands for in a sum of losses.
const lossUnit = 1.0 / (1 << 20)

// pass grows a tree for each output. It also gives the loss before that, summed over about so many rows.
func (s *share) pass(seed uint64) (grown []trees.Tree, loss float64, err error) {
	if s.width > 0 {
		return s.passOfTargets(seed)
	}
	var losses atomic.Int64
	largest := make([]float32, len(s.slabs)+1)
	kernels.Parallel(len(s.slabs), func(i int) {
		loss, most := s.measure(i)
		losses.Add(int64(loss / lossUnit))
		largest[i] = most
	})
	mostG, mostH := s.mostWeight, s.mostWeight/4
	if s.classes == 0 {
		mostH = s.mostWeight
		if mostG, err = s.team.Max(slices.Max(largest)); err != nil {
			return nil, 0, err
		}
	}
	s.setUnits(mostG, mostH)
	for output := range s.outputs {
		s.seed = mix.Hash(seed, uint64(output))
		kernels.Parallel(len(s.slabs), func(i int) { s.putGradients(i, output) })
		tree, err := s.grow(output)
		if err != nil {
			return nil, 0, err
		}
		kernels.Parallel(len(s.slabs), func(i int) { s.addLeaves(i, s.scores[i], s.outputs) })
		grown = append(grown, tree)
	}
	s.passes++
	return grown, float64(losses.Load()) * lossUnit, nil
}

// setUnits takes the largest gradient and hessian that a row has.
func (s *share) setUnits(mostG, mostH float32) {
	const tiny = 1e-20
	s.gradientUnit, s.hessianUnit = (float64(mostG)+tiny)/mostGradient, (float64(mostH)+tiny)/mostHessian
}

// measure readies a slab for a pass. It gives its loss and, for a regression, its largest gradient.
func (s *share) measure(i int) (loss float64, largest float32) {
	slab, scores := &s.slabs[i], s.scores[i]
	switch s.classes {
	case 0:
		for row, target := range slab.targets {
			miss := scores[row] - target
			gradient := slab.weight(row) * miss
			if size := math.Float32frombits(math.Float32bits(gradient) &^ (1 << 31)); size > largest {
				largest = size
			}
			loss += float64(gradient * miss)
		}
	case 2:
		// The loss is only shown, so a part of a large slab stands for it.
		const mostRows = 2048
		rows := min(len(scores), mostRows)
		for row, z := range scores[:rows] {
			z *= 1 - 2*slab.targets[row]
			loss += float64(slab.weight(row)) * (float64(max(z, 0)) + math.Log1p(float64(exp(-max(z, -z)))))
		}
		loss *= float64(len(scores)) / float64(rows)
	default:
		for row, target := range slab.targets {
			logits := scores[row*s.outputs:][:s.outputs]
			top, total := logits[int(target)], float32(0)
			for _, z := range logits {
				if z > top {
					top = z
				}
			}
			for _, z := range logits {
				total += exp(z - top)
			}
			s.normalisers[i][row] = top + float32(math.Log(float64(total)))
			loss += float64(slab.weight(row) * (s.normalisers[i][row] - logits[int(target)]))
		}
	}
	return loss, largest
}

// putGradients writes each row's gradient and hessian. They are rounded up or down by a chance that
// depends on the row's position, so that their sums are fair. A row that the tree leaves out gets zeros.
func (s *share) putGradients(i, output int) {
	slab, scores := &s.slabs[i], s.scores[i]
	perG, perH := float32(1/s.gradientUnit), float32(1/s.hessianUnit)
	kept, seed := uint64(s.settings.rowShare*(1<<32)), s.seed+uint64(slab.first)
	classes, outputs, stride := s.classes, s.outputs, s.stride
	for row, target := range slab.targets {
		var g, h float32
		switch classes {
		case 0:
			g, h = scores[row]-target, 1
		case 2:
			p := 1 / (1 + exp(-scores[row]))
			g, h = p-target, p*(1-p)
		default:
			p := exp(scores[row*outputs+output] - s.normalisers[i][row])
			g, h = p-float32(bit(int(target) == output)), p*(1-p)
		}
		chance := scramble(seed + uint64(row))
		weight := slab.weight(row)
		both := rounded(g*weight*perG, h*weight*perH, chance)
		binary.LittleEndian.PutUint32(slab.cells[row*stride:row*stride+gradientBytes], both*uint32(bit(chance>>32 < kept)))
	}
}

// rounded packs a gradient and a hessian, which are in their units.
func rounded(g, h float32, chance uint64) uint32 {
	up := float32(int32(uint8(chance)))/256 + 1.0/512
	gradient, hessian := int32(float32(g)+up+math.MaxInt16)-math.MaxInt16, int32(float32(h)+up)
	return uint32(gradient)<<16 | uint32(max(hessian, 0))
}

// exp is quick, good to five digits, and the same on every processor.
func exp(x float32) float32 {
	const most, round = 80, 3 << 22
	if x < -most {
		x = -most
	} else if x > most {
		x = most
	}
	x = float32(x * math.Log2E)
	whole := float32(x+round) - round
	f := x - whole
	power := 1 + float32(f*(0.69312420+float32(f*(0.24022649+float32(f*(0.05590643+float32(f*0.00966637)))))))
	return math.Float32frombits(math.Float32bits(power) + uint32(int32(whole))<<23)
}
