package main

import "slices"

func (g *gen) transforms() {
	emit := func(field string, matrix [][]float32) {
		g.routine(field, g.flushing(func() { g.transform(matrix) }))
	}
	emit("winogradInput", g.matrix("inputMatrix"))
	g.routine("winogradWeights", g.flushing(func() { g.transformSquare(g.matrix("weightMatrix")) }))
	emit("winogradOutput", g.matrix("outputMatrix"))
	emit("winogradOutputGrad", transposed(g.matrix("outputMatrix")))
	emit("winogradWeightGrad", transposed(g.matrix("weightMatrix")))
}

func transposed(matrix [][]float32) [][]float32 {
	columns := make([][]float32, len(matrix[0]))
	for _, row := range matrix {
		for j, x := range row {
			columns[j] = append(columns[j], x)
		}
	}
	return columns
}

// A comb addresses up to six vectors that lie gap bytes apart.
type comb struct{ gap, gap3, gap5 register }

func (g *gen) comb(path string) comb {
	c := comb{g.copyOf(g.arg(path)), g.GP64(), g.GP64()}
	g.LEAQ(mem{Base: c.gap, Index: c.gap, Scale: 2}, c.gap3)
	g.LEAQ(mem{Base: c.gap, Index: c.gap, Scale: 4}, c.gap5)
	return c
}

func (c comb) tooth(base register, i int) mem {
	return mem{
		Base:  base,
		Index: []register{nil, c.gap, c.gap, c.gap3, c.gap, c.gap5}[i],
		Scale: []uint8{0, 1, 2, 1, 4, 1}[i],
	}
}

func (g *gen) transform(matrix [][]float32) {
	g.toBytes("t.inGap", "t.outGap", "t.inStep", "t.outStep", "t.inLeap", "t.outLeap")
	factors := g.factorsOf(matrix)
	from, to := g.comb("t.inGap"), g.comb("t.outGap")
	g.untilSpent(g.arg("t.rounds"), imm(1), func() {
		inStart, outStart := g.copyOf(g.arg("t.in")), g.copyOf(g.arg("t.out"))
		g.untilSpent(g.copyOf(g.arg("t.count")), imm(1), func() {
			in, out := g.copyOf(inStart), g.copyOf(outStart)
			g.untilSpent(g.copyOf(g.arg("t.length")), imm(g.lanes), func() {
				column := make([]vec, len(matrix[0]))
				for j := range column {
					column[j] = g.load(from.tooth(in, j), nil)
				}
				for i, row := range matrix {
					g.store(to.tooth(out, i), g.combination(row, column, factors), nil)
				}
				g.ADDQ(imm(g.vectorBytes()), in)
				g.ADDQ(imm(g.vectorBytes()), out)
			})
			g.ADDQ(g.arg("t.inStep"), inStart)
			g.ADDQ(g.arg("t.outStep"), outStart)
		})
		g.ADDQ(g.copyOf(g.arg("t.inLeap")), g.arg("t.in"))
		g.ADDQ(g.copyOf(g.arg("t.outLeap")), g.arg("t.out"))
	})
}

// transformSquare multiplies by the matrix from both sides, with the half-way results in registers.
func (g *gen) transformSquare(matrix [][]float32) {
	g.toBytes("t.inGap", "t.outGap")
	factors, from, outGap, side := g.factorsOf(matrix), g.comb("t.inGap"), g.copyOf(g.arg("t.outGap")), len(matrix[0])
	g.untilSpent(g.arg("t.length"), imm(g.lanes), func() {
		rows, out := []register{g.copyOf(g.arg("t.in"))}, g.copyOf(g.arg("t.out"))
		for len(rows) < side {
			next := g.GP64()
			g.LEAQ(from.tooth(rows[len(rows)-1], side), next)
			rows = append(rows, next)
		}
		for _, left := range matrix {
			half := make([]vec, side)
			for col := range half {
				column := make([]vec, side)
				for i, row := range rows {
					if left[i] != 0 {
						column[i] = g.load(from.tooth(row, col), nil)
					}
				}
				half[col] = g.combination(left, column, factors)
			}
			for _, right := range matrix {
				g.store(mem{Base: out}, g.combination(right, half, factors), nil)
				g.ADDQ(outGap, out)
			}
		}
		g.ADDQ(imm(g.vectorBytes()), g.arg("t.in"))
		g.ADDQ(imm(g.vectorBytes()), g.arg("t.out"))
	})
}

// factorsOf has a vector for each size in the matrix but 0 and 1.
func (g *gen) factorsOf(matrix [][]float32) map[float32]vec {
	factors := map[float32]vec{}
	for _, x := range slices.Concat(matrix...) {
		if size := max(x, -x); size != 0 && size != 1 && factors[size] == nil {
			factors[size] = g.constant(size)
		}
	}
	return factors
}

// combination returns Σ row[j] * column[j].
func (g *gen) combination(row []float32, column []vec, factors map[float32]vec) vec {
	sum, first := g.vector(), slices.Index(row, 1)
	if first >= 0 {
		g.VMOVAPS(column[first], sum)
	} else {
		g.VXORPS(sum, sum, sum)
	}
	for j, x := range row {
		switch {
		case j == first || x == 0:
		case x == 1:
			g.VADDPS(column[j], sum, sum)
		case x == -1:
			g.VSUBPS(column[j], sum, sum)
		case x > 0:
			g.VFMADD231PS(column[j], factors[x], sum)
		default:
			g.VFNMADD231PS(column[j], factors[-x], sum)
		}
	}
	return sum
}
