package main

import (
	"fmt"
	"slices"
)

const (
	rowBytes  = 16 // the size of a row in the table: two ints
	lineBytes = 64
	// panelLead is how many bytes of a panel are requested ahead of their use.
	panelLead = 1024
)

// A word is what a tile's operands hold in 32 bits.
type word struct {
	tile, field string // the kernels' name, and their place in the routines
	wideOnly    bool
	integer     bool
	// multiplyAdd adds the products in each lane of a and b to sum.
	multiplyAdd func(a, b, sum vec)
}

func (g *gen) words() []word {
	return []word{
		{"tile", "tiles", false, false, func(a, b, sum vec) { g.fma(b, a, sum) }},
		{"bf16Tile", "bf16Tiles", true, false, g.dotBF16},
		{"shortTile", "shortTiles", false, true, func(a, b, sum vec) { g.VPADDD(g.apply(g.VPMADDWD, a, b), sum, sum) }},
		{"byteTile", "byteTiles", true, true, func(a, b, sum vec) { g.VPDPBUSD(b, a, sum) }},
	}
}

func (g *gen) tileKernels() {
	for _, w := range g.words() {
		if w.wideOnly && !g.wide() {
			continue
		}
		var list string
		for v, heights := range g.heights {
			list += "{"
			for _, height := range heights {
				t := &tileGen{gen: g, word: w, height: height, vectors: v + 1}
				name := fmt.Sprintf("%s%dx%d%s", w.tile, height, t.vectors*g.lanes, g.name)
				g.function(name, g.signature("tileKernel", "run"), g.flushing(t.emit))
				list += fmt.Sprintf("{%d, %s}, ", height, name)
			}
			list += "},\n"
		}
		g.fields = append(g.fields, field{w.field, "[][]tileKernel{\n" + list + "}"})
	}
}

// A tileGen emits one micro-kernel.
type tileGen struct {
	*gen
	word            word
	height, vectors int
	sums            [][]vec
}

func (t *tileGen) emit() {
	for range t.height {
		row := make([]vec, t.vectors)
		for v := range row {
			row[v] = t.vector()
		}
		t.sums = append(t.sums, row)
	}
	t.toBytes("t.bStride")
	t.SUBQ(imm((t.vectors-1)*t.lanes), t.arg("t.cols")) // now those of the last vector
	t.untilSpent(t.lengthOf("t.rows"), imm(2*t.height), func() {
		t.prefetchNext()
		if t.word.integer {
			t.clear()
			t.multiply()
			t.rescale()
			t.withEdge(t.addTerms)
		} else {
			t.withEdge(t.start)
			t.multiply()
		}
		t.withEdge(t.finish)
		t.ADDQ(imm(t.height*rowBytes), t.arg("t.rows"))
	})
}

// withEdge emits body with the mask of the last vector. AVX2 gets a second copy
// for whole vectors, because its masked stores are slow on AMD.
func (t *tileGen) withEdge(body func(mask register)) {
	masked := func() { body(t.firstLanes(t.arg("t.cols"))) }
	if t.wide() {
		masked()
		return
	}
	t.CMPQ(t.arg("t.cols"), imm(t.lanes))
	t.either(t.JE, func() { body(nil) }, masked)
}

func (t *tileGen) maskOf(vector int, edge register) register {
	if vector == t.vectors-1 {
		return edge
	}
	return nil
}

// eachRow visits the rows from first on of an operand that is laid out like c.
func (t *tileGen) eachRow(path string, first int, visit func(i int, at mem)) {
	base, table := t.copyOf(t.arg(path)), t.copyOf(t.arg("t.rows"))
	for i := range t.height {
		visit(i, element(base, t.copyOf(mem{Base: table, Disp: (first+i)*rowBytes + 8})))
	}
}

func (t *tileGen) eachSum(path string, edge register, visit func(sum vec, at mem, mask register)) {
	t.eachRow(path, 0, func(i int, at mem) {
		for v, sum := range t.sums[i] {
			visit(sum, at.Offset(v*t.vectorBytes()), t.maskOf(v, edge))
		}
	})
}

// prefetchNext requests what the next rows will read and write beside a and b.
func (t *tileGen) prefetchNext() {
	prefetch := func(path string) func() {
		return func() {
			t.eachRow(path, t.height, func(_ int, at mem) { t.prefetch(at, t.vectors*t.vectorBytes()) })
		}
	}
	prefetch("t.c")()
	t.ifGiven("t.ep.Gate", prefetch("t.ep.Gate"))
	t.ifGiven("t.ep.Add", func() {
		t.CMPQ(t.copyOf(t.arg("t.c")), t.arg("t.ep.Add"))
		t.unless(t.JE, prefetch("t.ep.Add"))
	})
}

func (t *tileGen) prefetch(at mem, bytes int) {
	for offset := 0; offset < bytes; offset += lineBytes {
		t.PREFETCHT0(at.Offset(offset))
	}
}

func (t *tileGen) clear() {
	for _, sum := range slices.Concat(t.sums...) {
		t.VXORPS(sum, sum, sum)
	}
}

// rescale turns sums of levels into floats.
func (t *tileGen) rescale() {
	scales, colSums, colSteps := t.copyOf(t.arg("t.scales")), t.copyOf(t.arg("t.colSums")), t.copyOf(t.arg("t.colSteps"))
	for i, row := range t.sums {
		scale := mem{Base: scales, Disp: i * scaleBytes}
		zero, step := t.broadcast(scale.Offset(zeroField)), t.broadcast(scale.Offset(stepField))
		for v, sum := range row {
			t.VFNMADD231PS(mem{Base: colSums, Disp: v * t.vectorBytes()}, zero, t.toFloats(sum))
			t.VMULPS(step, sum, sum)
			t.VMULPS(mem{Base: colSteps, Disp: v * t.vectorBytes()}, sum, sum)
		}
	}
	t.ADDQ(imm(t.height*scaleBytes), t.arg("t.scales"))
}

// addTerms adds ep's Bias and Add to sums that could not start from them.
func (t *tileGen) addTerms(edge register) {
	t.ifGiven("t.ep.Bias", func() {
		base := t.copyOf(t.arg("t.ep.Bias"))
		for v := range t.vectors {
			bias := t.load(mem{Base: base, Disp: v * t.vectorBytes()}, t.maskOf(v, edge))
			for _, row := range t.sums {
				t.VADDPS(bias, row[v], row[v])
			}
		}
	})
	t.addResidual(edge)
}

func (t *tileGen) start(edge register) {
	for _, sum := range t.sums[0] {
		t.VXORPS(sum, sum, sum)
	}
	t.ifGiven("t.ep.Bias", func() {
		bias := t.copyOf(t.arg("t.ep.Bias"))
		for v, sum := range t.sums[0] {
			t.loadInto(sum, mem{Base: bias, Disp: v * t.vectorBytes()}, t.maskOf(v, edge))
		}
	})
	for _, row := range t.sums[1:] {
		for v, sum := range row {
			t.VMOVAPS(t.sums[0][v], sum)
		}
	}
	t.addResidual(edge)
}

func (t *tileGen) addResidual(edge register) {
	t.ifGiven("t.ep.Add", func() {
		t.eachSum("t.ep.Add", edge, func(sum vec, at mem, mask register) { t.VADDPS(t.operandAt(at, mask), sum, sum) })
	})
}

func (t *tileGen) finish(edge register) {
	zero := t.zero()
	t.ifSet("t.ep.ReLU", func() {
		for _, row := range t.sums {
			for _, sum := range row {
				t.VMAXPS(sum, zero, sum)
			}
		}
	})
	t.ifGiven("t.ep.Gate", func() {
		t.eachSum("t.ep.Gate", edge, func(sum vec, at mem, mask register) {
			by := t.load(at, mask)
			if t.wide() {
				t.gate(sum, by, zero)
			} else { // no register is left for a separate mask
				t.VCMPPS(notLessEq, zero, by, by)
				t.keep(sum, by)
			}
		})
	})
	t.eachSum("t.c", edge, func(sum vec, at mem, mask register) { t.store(at, sum, mask) })
}

// multiply adds all segments to the sums.
func (t *tileGen) multiply() {
	rows, table := make([]register, t.height), t.copyOf(t.arg("t.rows"))
	for i := range rows {
		rows[i] = t.addressOf("t.a", t.copyOf(mem{Base: table, Disp: i * rowBytes}))
	}
	b, segment := t.copyOf(t.arg("t.b")), t.copyOf(t.arg("t.segments"))
	t.times(t.lengthOf("t.segments"), func() {
		index, left := t.copyOf(mem{Base: segment}), t.copyOf(t.arg("t.length"))
		t.ADDQ(imm(8), segment)
		t.contiguousSteps(rows, index, b, left)
		t.TESTQ(left, left)
		t.unless(t.JE, func() {
			t.untilSpent(left, imm(1), func() {
				t.step(rows, index, 0, mem{Base: b})
				t.ADDQ(t.arg("t.aStep"), index)
				t.ADDQ(t.arg("t.bStride"), b)
			})
		})
	})
}

// contiguousSteps takes most steps unrolled, if both operands are contiguous.
func (t *tileGen) contiguousSteps(rows []register, index, b, left register) {
	steps, width, skip := t.integer("unrolled"), t.vectors*t.vectorBytes(), t.newLabel("strided")
	t.CMPQ(t.arg("t.aStep"), imm(1))
	t.JNE(skip)
	t.CMPQ(t.arg("t.bStride"), imm(width))
	t.JNE(skip)
	ahead := t.copyOf(t.arg("t.ahead"))
	t.whileAtLeast(left, steps, func() {
		for p := range steps {
			at := mem{Base: b, Disp: p * width}
			t.step(rows, index, p, at)
			if at.Disp%lineBytes == 0 {
				t.prefetch(at.Offset(panelLead), width)
			}
		}
		t.PREFETCHT1(mem{Base: ahead})
		t.ADDQ(t.arg("t.aheadStep"), ahead)
		t.ADDQ(imm(steps), index)
		t.ADDQ(imm(steps*width), b)
	})
	t.MOVQ(ahead, t.arg("t.ahead"))
	t.place(skip)
}

// step adds the outer product of a column of a and a row of b.
func (t *tileGen) step(rows []register, index register, p int, b mem) {
	panel := make([]vec, t.vectors)
	for v := range panel {
		panel[v] = t.load(b.Offset(v*t.vectorBytes()), nil)
	}
	for i, row := range rows {
		a := t.broadcast(element(row, index).Offset(4 * p))
		for v, sum := range t.sums[i] {
			t.word.multiplyAdd(a, panel[v], sum)
		}
	}
}
