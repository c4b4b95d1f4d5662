package main

import "fmt"

// The fields of a slideBlock, in bytes.
const (
	blockIn     = 0
	blockOut    = 8
	blockInside = 16
	blockBytes  = 40
)

// slideKernels emits them, and lists them as a field of the routines.
func (g *gen) slideKernels() {
	var list string
	for _, shape := range []slideGen{{taps: 3}, {taps: 5}, {taps: 7}, {taps: 3, grouped: true}} {
		for _, stride := range []int{1, 2} {
			for _, pixels := range []int{8, 7} {
				s := slideGen{g, shape.taps, stride, pixels, shape.grouped}
				g.function(s.name(), g.signature("slideKernel", "run"), g.flushing(s.emit))
				list += fmt.Sprintf("{%d, %d, %d, %t, %s},\n", s.taps, stride, pixels, s.grouped, s.name())
			}
		}
	}
	g.fields = append(g.fields, field{"slides", "[]slideKernel{\n" + list + "}"})
}

// A slideGen emits one kernel. It loads each input once for all the pixels that it reaches.
type slideGen struct {
	*gen
	taps, stride, pixels int
	grouped              bool
}

func (s slideGen) name() string {
	kind := "slide"
	if s.grouped {
		kind = "slideGroups"
	}
	return fmt.Sprintf("%s%dby%dx%d%s", kind, s.taps, s.stride, s.pixels, s.isa.name)
}

func (s slideGen) emit() {
	s.toBytes("s.channels", "s.inRowGap", "s.weightGap")
	block, pixelGap := mem{Base: s.copyOf(s.arg("s.blocks"))}, s.copyOf(s.arg("s.channels"))
	s.untilSpent(s.lengthOf("s.blocks"), imm(1), func() {
		inside := s.edgeMasks(block)
		weights, left := s.copyOf(s.arg("s.weights")), s.copyOf(pixelGap)
		s.untilSpent(left, imm(s.vectorBytes()), func() {
			channel := s.copyOf(pixelGap) // in bytes; at least a vector from the end
			s.SUBQ(s.larger(left, imm(s.vectorBytes())), channel)
			at := func(path string, index mem) register {
				address := s.addressOf(path, s.copyOf(index))
				s.ADDQ(channel, address)
				return address
			}
			sums := s.start(channel)
			s.window(sums, at("s.in", block.Offset(blockIn)), s.copyOf(weights), pixelGap, inside)
			s.finish(sums, at("s.out", block.Offset(blockOut)), pixelGap)
			s.ADDQ(s.arg("s.weightGap"), weights)
		})
		s.ADDQ(imm(blockBytes), block.Base)
	})
}

// edgeMasks returns a function that gives the mask of a column, or nil if that is always inside.
func (s slideGen) edgeMasks(block mem) func(col int) register {
	edge := s.taps / 2
	flag := func(i int) mem { return block.Offset(blockInside + 4*i) }
	mask := func(i int) register { return s.broadcast(flag(i)) } // AVX2 has no registers to keep them in
	if s.wide() {
		kept := make([]register, 2*edge)
		for i := range kept {
			kept[i] = s.K()
			s.KMOVW(flag(i), kept[i])
		}
		mask = func(i int) register { return kept[i] }
	}
	return func(col int) register {
		if col < edge {
			return mask(col)
		}
		if fromEnd := s.columns() - col; fromEnd <= edge {
			return mask(2*edge - fromEnd)
		}
		return nil
	}
}

// columns returns how many a block reads.
func (s slideGen) columns() int { return (s.pixels-1)*s.stride + s.taps }

func (s slideGen) start(channel register) []vec {
	sums := []vec{s.zero()}
	s.ifGiven("s.bias", func() {
		s.loadInto(sums[0], mem{Base: s.copyOf(s.arg("s.bias")), Index: channel, Scale: 1}, nil)
	})
	for len(sums) < s.pixels {
		sum := s.vector()
		s.VMOVAPS(sums[0], sum)
		sums = append(sums, sum)
	}
	return sums
}

func (s slideGen) window(sums []vec, row, weights, pixelGap register, inside func(int) register) {
	s.times(s.arg("s.tapRows"), func() {
		if s.grouped {
			turn := s.copyOf(s.arg("s.turns"))
			s.untilSpent(s.copyOf(s.lengthOf("s.turns")), imm(s.lanes), func() {
				s.row(sums, s.copyOf(row), weights, pixelGap, inside, s.load(mem{Base: turn}, nil))
				s.ADDQ(imm(s.vectorBytes()), turn)
			})
		} else {
			s.row(sums, s.copyOf(row), weights, pixelGap, inside, nil)
		}
		s.ADDQ(s.arg("s.inRowGap"), row)
	})
}

// row adds one row of taps to the sums, and moves weights past it.
func (s slideGen) row(sums []vec, in, weights, pixelGap register, inside func(int) register, turn vec) {
	taps := make([]vec, s.taps)
	for i := range taps {
		taps[i] = s.load(mem{Base: weights, Disp: i * s.vectorBytes()}, nil)
	}
	s.ADDQ(imm(s.taps*s.vectorBytes()), weights)
	s.eachPixel(in, pixelGap, s.columns(), func(col int, at mem) {
		x := s.load(at, inside(col))
		if turn != nil {
			x = s.apply(s.VPERMPS, turn, x)
		}
		for pixel, sum := range sums {
			if tap := col - pixel*s.stride; tap >= 0 && tap < s.taps {
				s.fma(taps[tap], x, sum)
			}
		}
	})
}

func (s slideGen) finish(sums []vec, out, pixelGap register) {
	s.ifSet("s.relu", func() {
		zero := s.zero()
		for _, sum := range sums {
			s.VMAXPS(sum, zero, sum)
		}
	})
	s.eachPixel(out, pixelGap, s.pixels, func(pixel int, at mem) { s.store(at, sums[pixel], nil) })
}

// eachPixel visits count addresses that are gap apart, and changes base.
func (s slideGen) eachPixel(base, gap register, count int, visit func(i int, at mem)) {
	for i := range count {
		if i%2 == 1 {
			visit(i, mem{Base: base, Index: gap, Scale: 1})
			continue
		}
		if i > 0 {
			s.LEAQ(mem{Base: base, Index: gap, Scale: 2}, base)
		}
		visit(i, mem{Base: base})
	}
}
